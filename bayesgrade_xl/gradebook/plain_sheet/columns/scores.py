"""A sheet's columns as numbers, for the arithmetic that shows what each column is."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook.entries import Notation, as_fraction, rounding_of
from bayesgrade_xl.gradebook.model import Column, State
from bayesgrade_xl.gradebook.points import likely_points
from bayesgrade_xl.gradebook.recipes import Recipe
from bayesgrade_xl.spreadsheet.grid import Grid


class SheetScores:
    """Some students' numbers in some columns, by position. A percentage is put into points."""

    def __init__(
        self, grid: Grid, rows: Sequence[int], columns: Sequence[Column], notation: Notation
    ) -> None:
        self.size = len(rows)
        self.of: dict[int, Floats] = {}
        """NaN where a cell holds no number."""
        self.points: dict[int, float] = {}
        """As stated, or else the likeliest."""
        self.rounding: dict[int, float] = {}
        """How far a number may lie from the one that it was rounded from."""
        self.unit: dict[int, float] = {}
        """What one point is in a formula, to which 80% is 0.8."""

        @cache
        def read(text: str) -> tuple[float, bool]:
            entry = notation.read(text)
            fraction = entry.state is State.UNREADABLE and as_fraction(text, notation)
            amount = fraction[0] if fraction else np.nan
            return entry.amount if entry.state is State.SCORED else amount, entry.is_percent

        for column in columns:
            at = column.position
            cells = np.array([read(grid.rows[row][at]) for row in rows], dtype=float).reshape(-1, 2)
            amounts, is_percent = cells[:, 0], cells[:, 1] > 0
            share = (column.points or 100) / 100
            self.of[at] = np.where(is_percent, amounts * share, amounts)
            in_percent = 2 * is_percent.sum() > (~np.isnan(amounts)).sum()
            best = float(np.nan_to_num(amounts).max(initial=0))
            hinted = column.hinted_points if (column.hinted_points or 0) >= best else None
            likely = 100 if in_percent else hinted or likely_points(best)
            self.points[at] = column.points or likely
            self.rounding[at] = rounding_of(amounts) * (share if in_percent else 1)
            self.unit[at] = 0.01 / share if in_percent else 1.0
        self._with_numbers = {at for at, each in self.of.items() if not np.isnan(each).all()}

    def replace_by_retake(self, original: int, retake: int, in_proportion: bool) -> None:
        """Give an item each student's better score, as the sheet's totals will have."""
        scale = self.points[original] / self.points[retake] if in_proportion else 1
        self.of[original] = np.fmax(self.of[original], scale * self.of[retake])

    def has_numbers(self, column: int) -> bool:
        return column in self._with_numbers

    def is_percent(self, column: int) -> bool:
        return self.unit[column] != 1

    def matrix(self, columns: Sequence[int]) -> Floats:
        """Return students by columns."""
        return np.array([self.of[at] for at in columns]).reshape(len(columns), self.size).T

    def shares(self, columns: Sequence[int]) -> Floats:
        """Return students by columns, as shares of the points."""
        return np.divide(self.matrix(columns), [self.points[at] for at in columns], dtype=float)

    def under(self, recipe: Recipe) -> Floats:
        """Return what a recipe gives each student, with blanks as 0."""

        def terms(columns: Sequence[int]) -> Floats:
            factors: Floats = np.array([recipe.factors[at] for at in columns])
            return np.nan_to_num(self.matrix(columns)) * factors

        total: Floats = terms(list(recipe.factors)).sum(axis=1) + recipe.constant
        for columns, count in recipe.drops.items():
            total -= np.sort(terms(columns), axis=1)[:, :count].sum(axis=1)
        return total
