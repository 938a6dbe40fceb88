"""Reads the totals that an LMS put in its export."""

import re
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import Sheet

HALF_CENT = 0.005 + 1e-9

# Each is compiled only for its own LMS, as every run of `grade` comes this way.
_CANVAS = r"(?:(.*?) )??(Unposted )?(Current|Final) (Score|Points|Grade)(?: \((?!\d+\)$).*\))?"
_MOODLE = r"(.*) total \((Real|Percentage)\)"
_BRIGHTSPACE = r"(?:(.*) Subtotal|Calculated Final Grade) (Numerator|Denominator)"
_BLACKBOARD = r"(Total|Weighted Total|Overall Grade) \[Total Pts: up to .* (Score|Percentage)\].*"


class Total(NamedTuple):
    """The columns that hold the total of a group, or of the course."""

    current: int | None = None
    """With blanks left out. It is the only one, outside Canvas."""
    final: int | None = None
    """With blanks as 0."""
    out_of: int | None = None
    may_be_points: bool = False
    """The LMS does not say whether it is a percentage."""


class LmsTotals(NamedTuple):
    """The total columns of one export."""

    sheet: Sheet
    course: Total
    groups: dict[str, Total]
    by_points: bool = False
    """The export shows that the groups have no weights."""
    letters: int | None = None
    """The column of the letters for the current score."""

    @property
    def lms(self) -> str:
        """The LMS's name."""
        return self.sheet.layout.lms

    @property
    def slack(self) -> float:
        """How far an unrounded percentage may lie from the LMS's and still be the same."""
        return HALF_CENT if self.lms == "Canvas" else 2 * HALF_CENT

    def texts(self, column: int | None) -> list[str]:
        """Return each student's cell, which is empty for one who is not in this file."""
        rows = self.sheet.grid.rows
        return ["" if column is None or row < 0 else rows[row][column] for row in self.sheet.rows]

    def numbers(self, column: int | None) -> Floats:
        """Return each student's number, or NaN."""
        texts = self.texts(column)
        entries = (read_entry(text, self.sheet.decimal_mark) for text in set(texts))
        amounts = {each.text: each.amount for each in entries if each.state is State.SCORED}
        return np.array([amounts.get(text, np.nan) for text in texts])

    def read(self, total: Total) -> tuple[Floats, Floats]:
        """Return each student's current and final figure."""
        current = self.numbers(total.current)
        if total.out_of is not None:
            out_of = self.numbers(total.out_of)
            current = 100 * current / np.where(out_of > 0, out_of, np.nan)
        return current, self.numbers(total.final)

    def lacking(self, gradebook: Gradebook) -> Flags:
        """Students by columns: the cells that are blank in this file, whatever others hold."""
        lacking = np.zeros(gradebook.cells.shape, dtype=bool)
        for index, position in positions_in(gradebook, self.sheet).items():
            if gradebook.columns[index].also:
                lacking[:, index] = [text.strip() in ("", "-") for text in self.texts(position)]
        return lacking

    def agree(self, ours: Floats, theirs: Floats) -> Flags:
        """Say where our unrounded figure is the LMS's, or both have none."""
        return (np.abs(ours - theirs) <= self.slack) | (np.isnan(ours) & np.isnan(theirs))


def positions_in(gradebook: Gradebook, sheet: Sheet) -> dict[int, int]:
    """Return the position of each of the gradebook's columns that one of its files has."""
    return {
        index: position
        for index, column in enumerate(gradebook.columns)
        for number, position in ((column.sheet, column.position), *column.also)
        if gradebook.sheets[number] is sheet
    }


def find_totals(gradebook: Gradebook) -> LmsTotals | None:
    """Return the total columns of the first file that has any."""
    for sheet in gradebook.sheets:
        if finder := _FINDERS.get(sheet.layout.lms):
            header = [" ".join(text.split()) for text in sheet.grid.rows[sheet.layout.header_row]]
            totals = finder(sheet, header)
            if totals.groups or totals.course != Total():
                return totals
    return None


def _canvas(sheet: Sheet, header: list[str]) -> LmsTotals:
    found = []
    for at, text in enumerate(header):
        if match := re.fullmatch(_CANVAS, text):
            group, repeats = match[1] or "", header[:at].count(text)
            group += f" {repeats + 1}" if group and repeats else ""
            found.append((bool(match[2]), at, group, match[3], match[4]))
    totals = {group: Total() for _, _, group, _, kind in found if kind == "Score"}
    letters = None
    # The plain columns treat unposted scores as blank, so the Unposted ones replace them.
    for _, at, group, when, kind in sorted(found):
        if kind == "Score" and when == "Current":
            totals[group] = totals[group]._replace(current=at)
        elif kind == "Score":
            totals[group] = totals[group]._replace(final=at)
        elif (group, when, kind) == ("", "Current", "Grade"):
            letters = at
    by_points = any(kind == "Points" for *_, kind in found)
    return LmsTotals(sheet, totals.pop("", Total()), totals, by_points, letters)


def _moodle(sheet: Sheet, header: list[str]) -> LmsTotals:
    totals: dict[str, Total] = {}
    for at, text in enumerate(header):
        if (match := re.fullmatch(_MOODLE, text)) and (
            match[1] not in totals or match[2] != "Real"
        ):
            totals[match[1]] = Total(at, may_be_points=match[2] == "Real")
    return LmsTotals(sheet, totals.pop("Course", Total()), totals)


def _brightspace(sheet: Sheet, header: list[str]) -> LmsTotals:
    found = {
        (match[1] or "", match[2]): at
        for at, text in enumerate(header)
        if (match := re.fullmatch(_BRIGHTSPACE, text))
    }
    totals = {
        group: Total(at, out_of=found[group, "Denominator"])
        for (group, part), at in found.items()
        if part == "Numerator" and (group, "Denominator") in found
    }
    by_points = not any("Weight:" in text for text in header)
    return LmsTotals(sheet, totals.pop("", Total()), totals, by_points)


def _blackboard(sheet: Sheet, header: list[str]) -> LmsTotals:
    found = [
        (match[1] != "Total", at, match[2] == "Score")
        for at, text in enumerate(header)
        if (match := re.fullmatch(_BLACKBOARD, text))
    ]
    totals = LmsTotals(sheet, Total(), {})
    # A course has a Weighted Total from the start, which is empty until it is set up.
    for _, at, is_score in sorted(found, reverse=True):
        if not np.isnan(totals.numbers(at)).all():
            return totals._replace(course=Total(at, may_be_points=is_score))
    return totals


_FINDERS = {
    "Canvas": _canvas,
    "Moodle": _moodle,
    "Brightspace": _brightspace,
    "Blackboard": _blackboard,
}
