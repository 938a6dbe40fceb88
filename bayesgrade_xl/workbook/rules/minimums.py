"""Minimums: a score under the minimum on an item or a category caps the letter."""

from collections.abc import Sequence

from bayesgrade_xl.rules.minimums import Minimum, Minimums
from bayesgrade_xl.workbook.formulas import number
from bayesgrade_xl.workbook.rules.average import Mark, Totals
from bayesgrade_xl.workbook.rules.letters import as_shown
from bayesgrade_xl.workbook.working import Working

RULE = Minimums


def best_letter_allowed(
    working: Working, marks: dict[int, Mark], settled: dict[int, str], totals: Sequence[Totals]
) -> str:
    """Return how many letters the student is barred from by the minimums that they are under.

    A minimum waits until some of its work is `settled`.
    """
    plan, settings, steps, _ = working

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
