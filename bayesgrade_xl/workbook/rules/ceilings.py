"""Ceilings: the most that any one score can count as."""

from bayesgrade_xl.rules.ceilings import Ceilings
from bayesgrade_xl.workbook.formulas import number
from bayesgrade_xl.workbook.rules.average import Mark, Row
from bayesgrade_xl.workbook.working import Working

RULE = Ceilings


def apply(working: Working, rule: Ceilings, row: Row, marks: dict[int, Mark]) -> None:
    for at in rule.items:
        highest = f"{number(working.plan.items[at].ceiling or 0)}*{working.settings.points[at]}"
        marks[at] = Mark(f"MIN({marks[at].earned},{highest})", marks[at].counted)
