"""Floors: the least that a score, or just a blank, can count as."""

from bayesgrade_xl.rules.floors import Floors
from bayesgrade_xl.workbook.formulas import number
from bayesgrade_xl.workbook.rules.average import Mark, Row
from bayesgrade_xl.workbook.working import Working

RULE = Floors


def apply(working: Working, rule: Floors, row: Row, marks: dict[int, Mark]) -> None:
    """A blank that does not count yet is lifted too, which changes nothing."""
    for at in rule.items:
        item, (earned, counted) = working.plan.items[at], marks[at]
        lifted = f"MAX({earned},{number(item.missing_floor or 0)}*{working.settings.points[at]})"
        if item.floor is None:
            lifted = f"IF(ISNUMBER({row.scores[at]}),{earned},{lifted})"
        marks[at] = Mark(lifted, counted)
