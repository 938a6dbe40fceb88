"""Curves: the same change to every marked score on an item."""

from bayesgrade_xl.policy.rules import Score
from bayesgrade_xl.rules.curves import Curves
from bayesgrade_xl.workbook.formulas import number
from bayesgrade_xl.workbook.working import Working

RULE = Curves


def curved(working: Working, item: int, score: str) -> str:
    rule, points = working.plan.rule(Curves), working.settings.points[item]
    if not (rule and (curve := rule.by_item.get(item))):
        return score

    def in_points(typed: Score) -> str:
        return f"{number(typed.amount)}*{points}/100" if typed.is_percent else number(typed.amount)

    lifted = f"MAX({score}*{number(curve.multiply)}+{in_points(curve.add)},MIN({score},0))"
    return f"MIN({lifted},MAX({score},{in_points(curve.up_to)}))" if curve.up_to else lifted
