"""A course's items and categories: which of them count, and how much."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.course.timeline import time_order
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.model import Prior

_REGISTRARS_MARKS = ("I", "INC", "IP", "W", "P", "NP", "S", "U", "CR", "NC", "NG", "AU")


class Item(NamedTuple):
    """One piece of work."""

    name: str
    heading: str
    points: float
    column: int | None
    """Its index in Gradebook.columns; None for an expected item that has no column yet."""
    category: int | None
    """None for a retake, which only ever stands in for another score."""
    scale: float = 1.0
    """What one of its points is worth in its category, under `within`. At 0 it is not graded."""
    extra_credit: bool = False
    never_drop: bool = False
    blanks: Literal["auto", "zero", "skip"] = "auto"
    is_closed: bool = False
    """The policy lists it under `closed`, so it is over whatever the scores suggest."""
    is_promised: bool = False
    """It has no column, and the policy singles it out, so the course cannot end without it."""
    due: datetime.date | None = None
    has_minimum: bool = False
    stands_in: bool = False
    """Its score can replace another."""
    floor: float | None = None
    """The least share of its points that a score counts as."""
    missing_floor: float | None = None
    """The same for a blank."""

    @property
    def is_graded(self) -> bool:
        """Whether its score enters a category."""
        return self.category is not None and self.scale > 0

    @property
    def possible(self) -> float:
        """What it adds to its category's points possible."""
        return self.points * self.scale if self.is_graded and not self.extra_credit else 0.0


class Category(NamedTuple):
    """A group of items with one ability behind them."""

    name: str
    items: tuple[int, ...]
    """Indexes into Course.items, in the file's order."""
    weight: float | None
    """A percentage; None in a total-points course."""
    prior: Prior
    sigma: float
    drop_lowest: int
    drop_highest: int
    keep_best: int | None
    within: Literal["points", "equal", "map"]
    on_top: bool
    """It is all extra credit: it is added to the grade, and has no posterior."""
    kind: Literal["coursework", "exam"]
    expected: int | None
    full_credit: float | None = None
    at_most: float | None = None


class Weighting(NamedTuple):
    """One set of category weights, as percentages."""

    name: str
    weights: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Course:
    """A policy's categories and items. Arrays have an entry for each item.

    Settings that need no binding, such as the estimator, are read from `policy`.
    """

    policy: Policy
    title: str
    items: tuple[Item, ...]
    """The gradebook's items in file order, then the expected ones."""
    categories: tuple[Category, ...]
    weightings: tuple[Weighting, ...]
    """The categories' own weights first. Empty in a total-points course."""

    @cached_property
    def letters(self) -> tuple[str, ...]:
        """The letters, best first."""
        return tuple(self.policy.letters)

    @cached_property
    def letters_and_marks(self) -> tuple[str, ...]:
        """What an instructor can set a letter to: the letters, then marks such as Incomplete."""
        return tuple(dict.fromkeys([*self.letters, *_REGISTRARS_MARKS]))

    @cached_property
    def cutoffs(self) -> Floats:
        """The lowest score of each letter."""
        return np.array(list(self.policy.letters.values()))

    @cached_property
    def points(self) -> Floats:
        """Each item's points."""
        return np.array([item.points for item in self.items], dtype=float)

    @cached_property
    def scale(self) -> Floats:
        """What one point of each item is worth in its category; 0 if it is not graded."""
        return np.array([item.scale * item.is_graded for item in self.items], dtype=float)

    @cached_property
    def possible(self) -> Floats:
        """What each item adds to its category's points possible."""
        return np.array([item.possible for item in self.items], dtype=float)

    @cached_property
    def has_column(self) -> Flags:
        """Which items are in the gradebook already."""
        return self._flags(item.column is not None for item in self.items)

    @cached_property
    def is_required(self) -> Flags:
        """Which items are set for everyone. A blank on extra credit or a retake is never a 0."""
        return self._flags(
            item.category is not None and not item.extra_credit for item in self.items
        )

    @cached_property
    def bears_on_grade(self) -> Flags:
        """Which items have a score that can change a grade or a letter."""
        return self._flags(self._matters(item) or item.stands_in for item in self.items)

    @cached_property
    def is_owed(self) -> Flags:
        """Which items are missing work when they are left blank."""
        return self.is_required & self._flags(
            self._matters(item) and item.points > 0 for item in self.items
        )

    @cached_property
    def counting_order(self) -> tuple[list[int], ...]:
        """Each category's graded items, in an order that does not depend on the file's."""

        def key(index: int) -> tuple[float, str, str]:
            item = self.items[index]
            return -item.possible, item.name, item.heading

        return tuple(
            sorted((index for index in category.items if self.items[index].is_graded), key=key)
            for category in self.categories
        )

    @cached_property
    def time_order(self) -> tuple[int, ...]:
        """The items from the start of term to its end."""
        return time_order(
            [item.category for item in self.items],
            [item.due for item in self.items],
            int(self.has_column.sum()),
            [number for number, each in enumerate(self.categories) if each.kind == "exam"],
        )

    def keeps_own_points(self, category: int) -> bool:
        """Say whether a category weighs by its items' points although `within` reweighs them."""
        return not self.weightings and self.categories[category].within != "points"

    def category_of(self, item: int) -> Category:
        """Return the category of an item that has one."""
        return self.categories[self.items[item].category or 0]

    def _matters(self, item: Item) -> bool:
        weights = [way.weights[item.category or 0] for way in self.weightings]
        return item.has_minimum or (item.is_graded and (not weights or any(weights)))

    @staticmethod
    def _flags(values: Iterable[bool]) -> Flags:
        return np.fromiter(values, dtype=bool)
