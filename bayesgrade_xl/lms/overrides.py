"""The course grades that were overridden in an LMS."""

import re
from typing import NamedTuple

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import Sheet, State
from bayesgrade_xl.lms.columns import headings_of, texts_in
from bayesgrade_xl.names import fold


class Override(NamedTuple):
    """One student's course grade, as it was set in the LMS."""

    student: int
    score: float
    letter: str = ""
    """The LMS's letter for it, if the export has letters."""


class OverrideColumns(NamedTuple):
    """The positions of the overridden percentages, and of their letters."""

    score: int
    letter: int | None


def override_column(sheet: Sheet, title: str) -> int | None:
    """Find the course's column or, in an export of one grading period, that period's."""
    items = {each.position for each in sheet.layout.columns if each.points}
    periods = {
        at: match[1]
        for at, text in enumerate(headings_of(sheet))
        if at not in items and (match := re.fullmatch(rf"{fold(title)}( \(.*\))?", fold(text)))
    }
    of_course = [at for at, period in periods.items() if not period]
    return next(iter(of_course or (periods if len(periods) == 1 else ())), None)


def override_numbers(sheet: Sheet, title: str) -> dict[int, float]:
    """Return the number of each student who has one under a title. Any other text is refused."""
    column, numbers = override_column(sheet, title), {}
    for student, text in enumerate(texts_in(sheet, column)):
        if text:
            # An LMS may write these with a dot, whatever mark the rest of the file has.
            entry = read_entry(text, "," if "," in text else ".")
            if entry.state is not State.SCORED:
                place = sheet.grid.place(sheet.rows[student], column)
                problem = f"The {title} '{text[:60]}' is not a number."
                raise GradebookError.at(place, problem, "Correct it, or export the file again.")
            numbers[student] = entry.amount
    return numbers
