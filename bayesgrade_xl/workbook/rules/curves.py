"""Curves: the same change to every marked score on an item."""

from bayesgrade_xl.policy.rules import Curve, Score
from bayesgrade_xl.rules.curves import Curves
from bayesgrade_xl.workbook.formulas import number
from bayesgrade_xl.workbook.rules.average import Mark, Row
from bayesgrade_xl.workbook.working import Working

RULE = Curves


def apply(working: Working, rule: Curves, row: Row, marks: dict[int, Mark]) -> None:
    for item, curve in rule.by_item.items():
        earned, counted = marks[item]
        score = working.steps.step(f"{working.plan.items[item].name}: before its curve", earned)
        curved = _curved(score, curve, working.settings.points[item])
        marks[item] = Mark(f"IF(ISNUMBER({row.scores[item]}),{curved},{score})", counted)


def _curved(score: str, curve: Curve, points: str) -> str:
    def in_points(typed: Score) -> str:
        return f"{number(typed.amount)}*{points}/100" if typed.is_percent else number(typed.amount)

    lifted = f"MAX({score}*{number(curve.multiply)}+{in_points(curve.add)},MIN({score},0))"
    return f"MIN({lifted},MAX({score},{in_points(curve.up_to)}))" if curve.up_to else lifted
