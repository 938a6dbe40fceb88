"""Goes through the kinds of evidence about a sheet's columns, the strongest first.

A formula decides first, then arithmetic that holds for the class, then a few plain headings. Any
other word of a heading only raises a question.
"""

from collections.abc import Sequence
from typing import NamedTuple

from bayesgrade_xl.gradebook.model import Column, OwnTotal, Role
from bayesgrade_xl.gradebook.plain_sheet.columns import by_derivation, by_numbers, course_total
from bayesgrade_xl.gradebook.plain_sheet.columns.by_heading import by_heading
from bayesgrade_xl.gradebook.plain_sheet.columns.computed import find_derivations
from bayesgrade_xl.gradebook.plain_sheet.columns.judged import Judged
from bayesgrade_xl.gradebook.plain_sheet.columns.optional_work import optional_work
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.gradebook.recipes import Derivation
from bayesgrade_xl.policy.roles import original_of


class Findings(NamedTuple):
    """A sheet's columns with their roles, and how it computes some of them."""

    columns: list[Column]
    derivations: dict[int, Derivation]
    total: OwnTotal | None


def find_roles(table: Table, columns: Sequence[Column], is_whole_sheet: bool = True) -> Findings:
    """Judge each column. If they are not the whole sheet, a total's parts may be elsewhere."""
    if not columns:
        return Findings([], {}, None)
    sheet = Judged(table, columns, is_whole_sheet)
    by_numbers.leave_out_facts(sheet)
    remaining = [each for each in sheet.columns.values() if each.role is not Role.SUMMARY]
    _take_in_retakes(sheet, remaining)
    sheet.derivations = find_derivations(table, remaining, sheet.scores, sheet.retakes)
    by_derivation.judge(sheet)
    for at in sheet.open():
        by_heading(sheet, at)
    by_numbers.ask_about_codes(sheet)
    total = course_total.find(sheet)
    if total:
        course_total.ask_about_its_parts(sheet, total.position)
    by_numbers.ask_about_points(sheet)
    return Findings(list(sheet.columns.values()), sheet.derivations, total)


def _take_in_retakes(sheet: Judged, columns: list[Column]) -> None:
    """Let each retake stand in for its original, as it will in the sheet's own totals."""
    by_name = {each.name: each for each in columns}
    for at, doubt in optional_work(sheet.table, columns).items():
        if original := by_name.get(original_of(doubt.role)):
            in_proportion = bool(original.points and sheet.columns[at].points)
            sheet.scores.replace_by_retake(original.position, at, in_proportion)
            sheet.retakes.add(at)
