"""Tells a sheet's own totals, averages and letters from the work that they sum up."""

import re
from collections.abc import Sequence

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook.layouts.table import Table
from bayesgrade_xl.gradebook.model import Column, Role
from bayesgrade_xl.names import fold

_SUMS = {"total", "totals", "subtotal", "sum", "average", "avg", "mean", "gesamt", "summe"}
_SUMS |= {"durchschnitt", "moyenne", "promedio"}
_WHOLES = _SUMS | {"overall", "letter", "rank", "gpa", "weighted", "cumulative"}
_MEASURES = {
    "grade",
    "score",
    "points",
    "pts",
    "mark",
    "marks",
    "percent",
    "percentage",
    "pct",
    "%",
}
_SCOPES = {"final", "current", "course", "term", "semester", "unposted", "override", "running"}
_FILLERS = {"grand", "class", "earned", "possible", "of", "out", "in", "to", "date", "so", "far"}
_WORD = re.compile(r"[^\W\d_]+|%")
_LMS_TOTAL = re.compile(r"(?:^| )(?:unposted (?:current|final)|current) (?:score|points|grade)$")


def is_course_total(name: str) -> bool:
    """Say whether a heading, such as `Total` or `Final Grade`, can only sum up the course."""
    words = _WORD.findall(fold(name))
    if not words or not set(words) <= _WHOLES | _MEASURES | _SCOPES | _FILLERS:
        return False
    if set(words) & _WHOLES:
        return not re.fullmatch(r"letter ?\d+", fold(name))
    if re.search(r"\d", re.sub(r"\(.*\)|/.*", "", name)):
        return False  # Grade 1, Grade 2
    is_scoped = bool(set(words) & _SCOPES) and bool(set(words) & _MEASURES)
    return is_scoped or words in (["grade"], ["percent"], ["percentage"], ["%"], ["pct"])


def with_totals_marked(table: Table, columns: Sequence[Column]) -> list[Column]:
    """Return the columns, with the role SUMMARY for each that sums up others."""
    marked: list[Column] = []
    names = {fold(column.name) for column in columns}
    for column in columns:
        name = fold(column.name)
        is_total = column.role is not Role.SUMMARY and (
            bool(_LMS_TOTAL.search(name))
            or name.replace(" final ", " current ") in names - {name}
            or _is_sum(table, column, marked)
            or _is_named_total(table, column, columns)
        )
        marked.append(column._replace(role=Role.SUMMARY) if is_total else column)
    return marked


def _is_named_total(table: Table, column: Column, columns: Sequence[Column]) -> bool:
    words = _WORD.findall(fold(column.name))
    core = [word for word in words if word not in _MEASURES]
    if is_course_total(column.name):
        # `Final Score` with its own points, beside `Midterm Score`, is an exam.
        twin = fold(column.name).replace("final", "midterm")
        return core != ["final"] or not any(fold(each.name) == twin for each in columns)
    stem = [word for word in core if word not in _SUMS]
    others = [each for each in columns if each is not column]
    if core and words[-1] in ("%", "percent", "pct") and len(stem) == len(core):
        whole = re.sub(r"\W*(?:%|percent|pct)\W*$", "", fold(column.name))
        return any(fold(each.name) == whole or _is_part(whole, each) for each in others)
    if not stem or not (core[-1] in _SUMS or (core[0] in _SUMS and len(stem) == 1)):
        return False
    if column.points is not None and not any(_is_part(stem[0], each) for each in others):
        problem = f"'{column.name}' looks like a total, so it counts only if a category names it."
        table.warnings.append(Problem(table.grid.place(table.header.row, column.position), problem))
    return True


def _is_part(whole: str, column: Column) -> bool:
    """Say whether a column belongs under a name, as `HW 2` does under `homework`."""
    if re.search(r"\d", whole) or not re.search(
        r"\d", column.name + ((column.group and "0") or "")
    ):
        return False
    first = next(iter(_WORD.findall(fold(column.name))), " ")
    letters = iter(whole)
    is_short_for = first[0] == whole[:1] and all(letter in letters for letter in first)
    return is_short_for or first.startswith(whole[:4]) or fold(column.group or "") == whole


def _is_sum(table: Table, column: Column, before: Sequence[Column]) -> bool:
    """Say whether a column, whatever its name, adds up all the items to its left."""
    parts = [each for each in before if each.role is Role.ASSIGNMENT]
    if len(parts) < 2 or column.points != sum(each.points or 0 for each in parts):
        return False
    rows = [table.grid.rows[at] for at in table.rows.students[:20]]
    sums = [sum(table.number(row[each.position]) or 0 for each in parts) for row in rows]
    own = [table.number(row[column.position]) or 0 for row in rows]
    return len(set(own)) > 3 and all(abs(a - b) < 0.011 for a, b in zip(own, sums, strict=True))
