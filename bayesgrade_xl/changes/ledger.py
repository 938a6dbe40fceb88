"""Keeps each student's causes, and rounds them so that they add up exactly."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.changes.model import Cause, Kind

NEGLIGIBLE = 1e-7
"""A smaller change is only float error."""

Said = tuple[Kind, str | None, str]
"""A cause without its size."""


class Ledger:
    """Each step from the old grade to the new is charged to one cause."""

    def __init__(self, grades: Floats) -> None:
        self.grades = grades.copy()
        self.causes: list[list[Cause]] = [[] for _ in grades]

    def charge(
        self,
        grades: Floats,
        said: Said | Callable[[int], Said],
        rows: Ints | None = None,
        is_news: Flags | bool = False,
    ) -> None:
        """Move everyone, or some rows, to new grades. `said` is given a position among them.

        A step that changes nothing is left out, unless it `is_news` all the same. One that
        leaves no grade at all changes nothing, and the next step that has a grade makes up for it.
        """
        rows = np.arange(len(self.grades)) if rows is None else rows
        changes = np.nan_to_num(grades - self.grades[rows])
        changes[np.abs(changes) < NEGLIGIBLE] = 0
        self.grades[rows] += changes
        for at in np.flatnonzero((changes != 0) | is_news).tolist():
            words = said(at) if callable(said) else said
            self.causes[rows[at]].append(Cause(*words, changes.item(at)))


def apportioned(amounts: Sequence[float], total: int) -> list[int]:
    """Round amounts up or down so that they add up to a whole number near their sum.

    Those that are nearest to the next number go up. An amount of 0 stays 0, unless all are.
    """
    whole = [math.floor(each + NEGLIGIBLE) for each in amounts]
    open_ = [at for at, each in enumerate(amounts) if each] or list(range(len(amounts)))
    if not open_:
        return whole
    open_.sort(key=lambda at: whole[at] - amounts[at])
    for_all, left_over = divmod(total - sum(whole), len(open_))
    for place, at in enumerate(open_):
        whole[at] += for_all + (place < left_over)
    return whole


def signed(units: int, decimals: int) -> str:
    """Return 125 hundredths as '+1.25'."""
    return f"{units / 10**decimals:{'+' if units else ''}.{decimals}f}"
