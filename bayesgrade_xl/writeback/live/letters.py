"""Rounds grades as they are shown, and gives them letters."""

from collections.abc import Mapping, Sequence

from bayesgrade_xl.grading.letters import FLOAT_SLACK
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.plan.model import LetterCap
from bayesgrade_xl.writeback.live.formulas import Steps, number
from bayesgrade_xl.writeback.live.policy_sheet import Settings
from bayesgrade_xl.writeback.live.tally import Mark, Totals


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

    def barred(cap: LetterCap) -> str:
        if cap.item is None:
            top, possible, *_ = totals[cap.category or 0]
            members = [at for at in plan.counting_order[cap.category or 0] if plan.possible[at]]
            flags = steps.steps("Settled", ["0", *(settled[at] for at in members)])
            bottom = f"({possible}*MAX({flags}))"
        else:
            flag = steps.step("Settled", settled[cap.item])
            top, bottom = marks[cap.item].earned, f"({settings.points[cap.item]}*{flag})"
        percent = as_shown(f"({top}/{bottom})", plan.policy.round)
        return f"IF({bottom}>0,{cap.letter}*({percent}<{number(cap.score)}),0)"

    if not plan.letter_caps:
        return "0"
    return f"MAX({steps.steps('Letters barred', [barred(cap) for cap in plan.letter_caps])})"
