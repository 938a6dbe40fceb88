"""Compares a row's numbers with the students', to recognise a statistic or the points possible."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from bayesgrade_xl.gradebook.notation import Notation
from bayesgrade_xl.spreadsheet.grid import Grid

Statistic = Callable[..., Any]

_COMMON: tuple[Statistic, ...] = (max, min, np.std, partial(np.std, ddof=1))
# A student may well have the best score in every column, but never the mean of every column.
_UNMISTAKABLE: tuple[Statistic, ...] = (np.mean, sum)
_RARE: tuple[Statistic, ...] = (len, np.median, np.ptp, np.var, partial(np.var, ddof=1))
ALL_STATISTICS = _UNMISTAKABLE + _COMMON + _RARE

_ROUNDED_TO_TENTHS, _ROUNDED_TO_WHOLE = 0.051, 0.5
_MOST_COLUMNS = 8


class Compared(NamedTuple):
    """One cell of the row in question, beside the students' numbers in its column."""

    own: float
    theirs: list[float]
    rounding: float
    """How far the cell may be from the number that it shows."""


class SheetNumbers:
    """The numbers of one sheet. `identity` are the columns that hold no scores."""

    def __init__(self, grid: Grid, notation: Notation, identity: Collection[int]) -> None:
        self._rows, self._number, self._identity = grid.rows, notation.number, identity
        self._columns: dict[int, list[float | None]] = {}

    def scores(self, row: int) -> Iterator[tuple[int, float]]:
        """Yield each of a row's scores, with its column."""
        for column, text in enumerate(self._rows[row]):
            if column not in self._identity and (number := self._number(text)) is not None:
                yield column, number

    def count(self, row: int) -> int:
        """Count a row's scores."""
        return len(list(self.scores(row)))

    def column(self, column: int, rows: Sequence[int]) -> list[float]:
        """Return the numbers that some rows have in a column."""
        if column not in self._columns:
            self._columns[column] = [self._number(row[column]) for row in self._rows]
        numbers = self._columns[column]
        return [number for row in rows if (number := numbers[row]) is not None]

    def compare(self, row: int, students: Sequence[int]) -> list[Compared]:
        """Set a row's first few scores beside the students'."""
        texts = self._rows[row]
        return [
            Compared(
                own,
                self.column(column, students),
                _ROUNDED_TO_TENTHS if re.search("[.,]", texts[column]) else _ROUNDED_TO_WHOLE,
            )
            for column, own in islice(self.scores(row), _MOST_COLUMNS)
        ]


def gives_all(statistic: Statistic, cells: Sequence[Compared]) -> bool:
    """Say whether a statistic of the students' numbers gives every one of the cells."""
    telling = [cell for cell in cells if len(cell.theirs) > 1]
    fits = (abs(statistic(cell.theirs) - cell.own) <= cell.rounding for cell in telling)
    return bool(telling) and all(fits)


def is_statistic(cells: Sequence[Compared], is_labelled: bool) -> bool:
    """Say whether the cells are a statistic. Less is needed if the row is labelled like one."""
    varied = [
        cell._replace(rounding=_ROUNDED_TO_TENTHS) for cell in cells if len(set(cell.theirs)) > 1
    ]
    statistics = _UNMISTAKABLE + (_COMMON if is_labelled else ())
    is_enough = len(varied) >= (1 if is_labelled else 2)
    return is_enough and any(gives_all(each, varied) for each in statistics)


def share_above(cells: Sequence[Compared]) -> float:
    """Return the share of the students' scores that are higher than the row's."""
    higher = [score > cell.own for cell in cells for score in cell.theirs]
    return sum(higher) / max(len(higher), 1)


def could_be_points(cells: Sequence[Compared]) -> bool:
    """Say whether the cells could be points possible, which only a little extra credit exceeds."""
    return bool(cells) and share_above(cells) <= 0.05
