"""Rounds grades as they are shown, and gives them letters."""

from collections.abc import Mapping, Sequence

from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules.letters import FLOAT_SLACK
from bayesgrade_xl.rules.minimums import Minimum, Minimums
from bayesgrade_xl.workbook.formulas import Steps, number
from bayesgrade_xl.workbook.policy_sheet import Settings
from bayesgrade_xl.workbook.tally import Mark, Totals


def as_shown(fraction: str, decimals: int) -> str:
    """Return a fraction as a percentage, rounded half up."""
    scale = 10**decimals
    return f"INT((100*{fraction}+{number(FLOAT_SLACK)})*{scale}+0.5)/{scale}"


def letter_of(settings: Settings, shown: str, best_allowed: str) -> str:
    """Return the letter of a grade as it is shown."""
    above = f"MIN(SUMPRODUCT(1*({settings.cutoffs}>{shown})),ROWS({settings.cutoffs})-1)"
    return f"INDEX({settings.letters},1+MAX({above},{best_allowed}))"


def best_letter_allowed(
    steps: Steps,
    plan: Plan,
    settings: Settings,
    marks: Mapping[int, Mark],
    settled: Mapping[int, str],
    totals: Sequence[Totals],
) -> str:
    """Return how many letters the student is barred from by the minimums that they are under.

    A minimum waits until some of its work is `settled`.
    """

    def barred(cap: Minimum) -> str:
        if cap.category is not None:
            top, possible, *_ = totals[cap.category]
            members = [at for at in cap.items if plan.possible[at]]
            flags = steps.steps("Settled", ["0", *(settled[at] for at in members)])
            bottom = f"({possible}*MAX({flags}))"
        else:
            [item] = cap.items
            flag = steps.step("Settled", settled[item])
            top, bottom = marks[item].earned, f"({settings.points[item]}*{flag})"
        percent = as_shown(f"({top}/{bottom})", plan.policy.round)
        return f"IF({bottom}>0,{cap.letter}*({percent}<{number(cap.score)}),0)"

    if not (rule := plan.rule(Minimums)):
        return "0"
    return f"MAX({steps.steps('Letters barred', [barred(cap) for cap in rule.minimums])})"
