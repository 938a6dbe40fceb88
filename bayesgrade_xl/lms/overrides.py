"""Reads the course grades that were overridden in the LMS."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import Sheet, State
from bayesgrade_xl.names import fold

SAME_GRADE = 0.005 + 1e-9
"""An LMS keeps two decimals, so percentages this close are the same one."""


class Override(NamedTuple):
    """One student's course grade, as it was set in the LMS."""

    student: int
    score: float
    letter: str = ""
    """The LMS's letter for it, if the export has letters."""


def read_overrides(sheet: Sheet) -> list[Override]:
    """Return the overrides in one of a gradebook's files."""
    reader = {"Canvas": _in_canvas, "Brightspace": _in_brightspace}.get(sheet.layout.lms)
    return list(reader(sheet)) if reader else []


def has_status(sheet: Sheet) -> list[bool]:
    """Say which students have a status in Canvas, such as Incomplete, in place of a grade."""
    return [bool(text) for text in _texts(sheet, override_column(sheet, "Override Status"))]


def _in_canvas(sheet: Sheet) -> Iterator[Override]:
    letters = _texts(sheet, override_column(sheet, "Override Grade"))
    for student, score in _numbers(sheet, "Override Score").items():
        yield Override(student, score, letters[student])


def _in_brightspace(sheet: Sheet) -> Iterator[Override]:
    adjusted = _percentages(sheet, "Adjusted Final Grade")
    calculated = _percentages(sheet, "Calculated Final Grade") if adjusted else {}
    for student, score in adjusted.items():
        # Brightspace can copy the calculated grade across, which decides nothing.
        if student not in calculated or abs(score - calculated[student]) > 2 * SAME_GRADE:
            yield Override(student, score)


def _percentages(sheet: Sheet, title: str) -> dict[int, float]:
    out_of = _numbers(sheet, f"{title} Denominator")
    return {
        student: 100 * points / out_of[student]
        for student, points in _numbers(sheet, f"{title} Numerator").items()
        if out_of.get(student)
    }


def _numbers(sheet: Sheet, title: str) -> dict[int, float]:
    column, numbers = override_column(sheet, title), {}
    for student, text in enumerate(_texts(sheet, column)):
        if column is not None and text:
            # Canvas writes these with a dot, whatever mark the rest of the file has.
            entry = read_entry(text, "," if "," in text else ".")
            if entry.state is not State.SCORED:
                place = sheet.grid.place(sheet.rows[student], column)
                problem = f"The {title} '{text[:60]}' is not a number."
                raise GradebookError.at(place, problem, "Correct it, or export the file again.")
            numbers[student] = entry.amount
    return numbers


def override_column(sheet: Sheet, title: str) -> int | None:
    """Find the course's column or, in an export of one grading period, that period's."""
    items = {each.position for each in sheet.layout.columns if each.points}
    found = {
        at: match[1]
        for at, text in enumerate(sheet.grid.rows[sheet.layout.header_row])
        if at not in items and (match := re.fullmatch(rf"{fold(title)}( \(.*\))?", fold(text)))
    }
    of_course = [at for at, period in found.items() if not period]
    return next(iter(of_course or (found if len(found) == 1 else ())), None)


def _texts(sheet: Sheet, column: int | None) -> list[str]:
    rows = sheet.grid.rows
    return ["" if column is None or row < 0 else rows[row][column].strip() for row in sheet.rows]
