"""Tells a student's row from a statistic, a note or the points possible, by its numbers and id.

A row with an id is a student, whatever it is called. But not every number under the heading ID is
an id: a row of averages may average the ids too, and a table of weights may stand in that column.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np

from bayesgrade_xl.gradebook.entries import NO_VALUE, Notation, is_failure, tidy
from bayesgrade_xl.gradebook.plain_sheet.labels import is_likely_a_name, kind_of, may_be_a_name
from bayesgrade_xl.spreadsheet.grid import Grid

Statistic = Callable[..., Any]
Verdict = Literal["student", "no id", "unclear"]

_COMMON: tuple[Statistic, ...] = (max, min, np.std, partial(np.std, ddof=1))
# A student may well have the best score in every column, but never the mean of every column.
_UNMISTAKABLE: tuple[Statistic, ...] = (np.mean, sum)
_RARE: tuple[Statistic, ...] = (len, np.median, np.ptp, np.var, partial(np.var, ddof=1))

_ROUNDED_TO_TENTHS, _ROUNDED_TO_WHOLE = 0.051, 0.5
_MOST_COLUMNS = 8
_NEVER_AN_ID = r".*[%=<>():].*|\d+[.,]\d*[1-9]\d*"
_SCORE_BAND = r"\d{1,3} ?[-–] ?\d{1,3}|\d{1,3} ?\+|\d+ ?(?:pts|points|marks)\.?"
_WHOLE_NUMBER = r"(\d{1,18})(?:[.,]0+)?"
_MOST_POINTS = 1000


class Compared(NamedTuple):
    """One cell of the row in question, beside the students' numbers in its column."""

    own: float
    theirs: list[float]
    rounding: float
    """How far the cell may be from the number that it shows."""


class SheetNumbers:
    """The numbers of one sheet. `identity` are the columns that hold no scores."""

    def __init__(self, grid: Grid, notation: Notation, identity: Collection[int]) -> None:
        self.rows, self._number, self._identity = grid.rows, notation.number, identity
        self._columns: dict[int, list[float | None]] = {}

    def scores(self, row: int) -> Iterator[tuple[int, float]]:
        """Yield each of a row's scores, with its column."""
        for column, text in enumerate(self.rows[row]):
            if column not in self._identity and (number := self._number(text)) is not None:
                yield column, number

    def count(self, row: int) -> int:
        return len(list(self.scores(row)))

    def column(self, column: int, rows: Sequence[int]) -> list[float]:
        if column not in self._columns:
            self._columns[column] = [self._number(row[column]) for row in self.rows]
        numbers = self._columns[column]
        return [number for row in rows if (number := numbers[row]) is not None]

    def compare(self, row: int, students: Sequence[int]) -> list[Compared]:
        """Set a row's first few scores beside the students'."""
        cells = []
        for column, own in islice(self.scores(row), _MOST_COLUMNS):
            has_decimals = re.search("[.,]", self.rows[row][column])
            rounding = _ROUNDED_TO_TENTHS if has_decimals else _ROUNDED_TO_WHOLE
            cells.append(Compared(own, self.column(column, students), rounding))
        return cells

    def is_statistic(self, row: int, students: Sequence[int], is_labelled: bool = False) -> bool:
        """Say whether a row is a statistic. Less is needed if it is labelled like one."""
        varied = [cell for cell in self.compare(row, students) if len(set(cell.theirs)) > 1]
        varied = [cell._replace(rounding=_ROUNDED_TO_TENTHS) for cell in varied]
        statistics = _UNMISTAKABLE + (_COMMON if is_labelled else ())
        is_enough = len(varied) >= (1 if is_labelled else 2)
        return is_enough and any(_gives_all(each, varied) for each in statistics)

    def share_above(self, row: int, students: Sequence[int]) -> float:
        """Return the share of the students' scores that are higher than the row's."""
        higher = [score > cell.own for cell in self.compare(row, students) for score in cell.theirs]
        return sum(higher) / max(len(higher), 1)

    def could_be_points(self, row: int, students: Sequence[int]) -> bool:
        """Say whether a row could be points possible, which only a little extra credit exceeds."""
        return self.count(row) > 0 and self.share_above(row, students) <= 0.05


def _gives_all(statistic: Statistic, cells: Sequence[Compared]) -> bool:
    """Say whether a statistic of the students' numbers gives every one of the cells."""
    telling = [cell for cell in cells if len(cell.theirs) > 1]
    fits = (abs(statistic(cell.theirs) - cell.own) <= cell.rounding for cell in telling)
    return bool(telling) and all(fits)


class RowIds:
    """The id cells of one sheet, beside those of the rows that are surely students'."""

    def __init__(self, numbers: SheetNumbers, ids: Sequence[int], students: Sequence[int]) -> None:
        self._numbers, self._ids, self._students = numbers, ids, set(students)
        self._usual_shapes = {
            at: {_shape(self._text(row, at)) for row in students} - {""} for at in ids
        }

    def judge(self, labels: dict[int, str], has_points: bool) -> dict[int, Verdict]:
        """Return what the id cells show of each labelled row that has any, from the top."""
        with_ids = {row for row in labels if self._id_columns(row)}
        verdicts: dict[int, Verdict] = {}
        for row in sorted(with_ids):
            with_ids.remove(row)
            is_first = not has_points and all(row < each for each in self._students)
            if not (is_first and self._gives_points(row, labels[row], with_ids)):
                verdicts[row] = self._verdict(row, labels[row], with_ids)
                if verdicts[row] == "student":
                    self._students.add(row)
        return verdicts

    def _text(self, row: int, column: int) -> str:
        text = tidy(self._numbers.rows[row][column])
        return "" if text in NO_VALUE or is_failure(text) else text

    def _id_columns(self, row: int) -> list[int]:
        return [at for at in self._ids if _could_be_id(self._text(row, at), self._usual_shapes[at])]

    def _whole_number(self, row: int, column: int) -> int | None:
        found = re.fullmatch(_WHOLE_NUMBER, self._text(row, column))
        return int(found[1]) if found else None

    def _gives_points(self, row: int, label: str, later: set[int]) -> bool:
        """Recognise points possible with a 0 for an id, or with the points of an item called ID."""
        if kind_of(label) not in ("points", "maximum"):
            return False
        others = sorted(self._students | later)
        for column in self._id_columns(row):
            own, theirs = self._whole_number(row, column), self._numbers.column(column, others)
            if own is None or not (own == 0 or max(theirs, default=0) <= own <= _MOST_POINTS):
                return False
        return bool(self._compare(row, others)) and self._numbers.could_be_points(row, others)

    def _verdict(self, row: int, label: str, later: set[int]) -> Verdict:
        """Decide on one row. `later` are the labelled rows with ids that are still undecided."""
        column, *others = self._id_columns(row)
        own = self._whole_number(row, column)
        if own is None or any(self._whole_number(row, at) is None for at in others):
            return "student"  # no formula gives a login or an address
        everyone = sorted(self._students | later)
        is_amid = bool(everyone) and everyone[0] < row < everyone[-1]
        ids = self._numbers.column(column, everyone)
        is_statistic_label = kind_of(label) == "statistic" and not may_be_a_name(label)
        if own not in ids and np.ptp([own, *ids]) == len(ids):
            # The ids are consecutive with this one. The only such total is 3, after 1 and 2.
            cells = self._compare(row, everyone)
            is_sum = is_statistic_label and own == sum(ids) and _gives_all(sum, cells)
            return "no id" if is_sum else "student"
        is_unusual = _shape(str(own)) not in self._usual_shapes[column]
        is_unclear = False
        above = sorted((each for each in self._students if each < row), reverse=True)
        section = [each for k, each in enumerate(above) if each == above[0] - k]
        # A statistic may cover the class, or only the section just above it.
        for group in (sorted(self._students), everyone, section[::-1]):
            theirs = self._numbers.column(column, group)
            statistics = (*_UNMISTAKABLE, *_COMMON, *_RARE) if len(theirs) > 1 else ()
            fitting = [each for each in statistics if abs(each(theirs) - own) <= 0.5]
            cells = self._compare(row, group)
            if any(_gives_all(each, cells) for each in fitting):
                return "no id"
            if is_statistic_label and cells and not is_amid:
                is_id_computed = np.mean in fitting or sum in fitting or (fitting and is_unusual)
                has_means = len(group) > 2 and self._numbers.is_statistic(row, group)
                is_unclear |= bool(is_id_computed or has_means)
        if is_unclear:
            return "unclear"
        return "no id" if self._is_note(row, label, own, ids, is_unusual) else "student"

    def _is_note(self, row: int, label: str, own: int, ids: list[float], is_unusual: bool) -> bool:
        """Recognise a line such as `Homework, 40` or `A, 90`, whose number stands under the ids."""
        if own > _MOST_POINTS or is_likely_a_name(label) or not self._students:
            return False
        if any(map(self._numbers.count, (row, *(each for each in self._students if each > row)))):
            return False
        is_like_the_ids = own - 1 in ids or own + 1 in ids or (own > 100 and not is_unusual)
        return row - 1 not in self._students or own in ids or not is_like_the_ids

    def _compare(self, row: int, students: Sequence[int]) -> list[Compared]:
        return [cell for cell in self._numbers.compare(row, students) if cell.theirs]


def _could_be_id(text: str, usual_shapes: set[str]) -> bool:
    if "@" in text or not text:
        return bool(text)
    if (kind_of(text) and not may_be_a_name(text)) or re.fullmatch(_NEVER_AN_ID, text):
        return False
    if _shape(text) in usual_shapes:
        return True
    if any(map(str.isdecimal, text)):
        return not re.fullmatch(_SCORE_BAND, text)
    # A bare word is an id among logins, but not among numbers or addresses.
    return text.isalpha() and all(each[0] == "a" and "@" not in each for each in usual_shapes)


def _shape(text: str) -> str:
    """Return `a-999` for `AB-123`."""
    return re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", text))
