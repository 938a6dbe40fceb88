"""A sheet's columns while their roles are being found. They go by their positions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from bayesgrade_xl.errors import listed
from bayesgrade_xl.gradebook.model import About, Column, Doubt, Role
from bayesgrade_xl.gradebook.plain_sheet.columns.scores import SheetScores
from bayesgrade_xl.gradebook.plain_sheet.heading_words import series_of
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.gradebook.recipes import Derivation
from bayesgrade_xl.policy.roles import IGNORE

_LARGEST_CURVE = 0.05


class Judged:
    """If the columns are not the whole sheet, a total's parts may be among the others."""

    def __init__(self, table: Table, columns: Sequence[Column], is_whole_sheet: bool) -> None:
        self.table, self.is_whole_sheet = table, is_whole_sheet
        self.columns = {each.position: each for each in columns}
        self.scores = SheetScores(table.grid, table.sample, columns, table.notation)
        self.retakes: set[int] = set()
        self.derivations: dict[int, Derivation] = {}
        self._in_series = Counter(series_of(each.name) for each in columns)

    @property
    def has_points(self) -> bool:
        """Whether the sheet states points for any column."""
        return not self.is_whole_sheet or any(each.points for each in self.columns.values())

    def leave_out(self, at: int, evidence: str) -> None:
        self.columns[at] = self.columns[at]._replace(role=Role.SUMMARY, evidence=evidence)

    def ask(self, at: int, role: str, evidence: str, about: About = "total") -> None:
        """Put a column in doubt, with the likeliest answer."""
        guess = Role.OPTIONAL if role == IGNORE else self.columns[at].role
        self.columns[at] = self.columns[at]._replace(role=guess, doubt=Doubt(role, evidence, about))

    def take_for_item(self, at: int, points: float | None) -> None:
        self.columns[at] = self.columns[at]._replace(role=Role.ASSIGNMENT, points=points)
        self.scores.points[at] = points or self.scores.points[at]

    def open(self) -> list[int]:
        """Return the columns on which there is no verdict yet."""
        pairs = self.columns.items()
        return [at for at, each in pairs if each.role is not Role.SUMMARY and not each.doubt]

    def work(self, but: int = -1) -> list[int]:
        """Return the columns with scores that so far seem to be work for everyone."""
        return [
            at
            for at, each in self.columns.items()
            if at != but and at not in self.retakes and self.scores.has_numbers(at)
            if each.role is not Role.SUMMARY and not (each.doubt and each.doubt.role == IGNORE)
        ]

    def names(self, positions: Sequence[int]) -> str:
        return listed([self.columns[at].name for at in positions], 4)

    def numbers(self, at: int) -> list[float]:
        own = self.scores.of[at]
        return list(own[~np.isnan(own)].tolist())

    def is_in_series(self, at: int) -> bool:
        """Say whether a column is one of several like `Quiz 1` and `Quiz 2`."""
        own = series_of(self.columns[at].name)
        return bool(own) and self._in_series[own] > 1

    def is_added_up(self, at: int) -> bool:
        """Say whether a computed column takes this one in, among others."""
        return any(at in each.parts and len(each.parts) > 1 for each in self.derivations.values())

    def is_within(self, at: int, parts: Sequence[int]) -> bool:
        """Say whether nearly every student's figure lies between their worst and best part."""
        own, shares = self.scores.of[at], np.nan_to_num(self.scores.shares(parts))
        has_number = ~np.isnan(own)
        if not has_number.any() or not parts:
            return True
        low, high = shares.min(axis=1) - _LARGEST_CURVE, shares.max(axis=1) + _LARGEST_CURVE
        own = own / self.scores.points[at]
        return bool(((low < own) & (own < high))[has_number].mean() >= 0.8)

    def goes_with(self, at: int, parts: Sequence[int]) -> bool:
        """Say whether a column is as close to the mean of its parts as a weighted mean would be."""
        own, shares = self.scores.of[at], np.nan_to_num(self.scores.shares(parts))
        has_number = ~np.isnan(own)
        if not has_number.any():
            return True
        gaps = np.abs(own / self.scores.points[at] - shares.mean(axis=1))[has_number]
        scatter = np.abs(shares - shares.mean(axis=1, keepdims=True))[has_number]
        return bool(gaps.mean() <= 0.75 * scatter.mean() + 0.005)
