"""The Plan: which items count, how much, and under which rules and model."""

import datetime
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.plan.timeline import time_order
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.model import Prior
from bayesgrade_xl.policy.rules import Curve, Late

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
    curve: Curve | None = None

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
    """Indexes into Plan.items, in the file's order."""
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


class Weighting(NamedTuple):
    """One set of category weights, as percentages."""

    name: str
    weights: tuple[float, ...]


class LatePenalty(NamedTuple):
    """A late rule and its items, in the order in which slip days are spent on them."""

    rule: Late
    items: tuple[int, ...]
    undated: frozenset[int]
    """The items whose place in that order is not known."""


class Replacement(NamedTuple):
    """The item `by` stands in for a lower score on one, or each, of `items`."""

    items: tuple[int, ...]
    by: int
    which: Literal["one", "all"]


class LetterCap(NamedTuple):
    """A percentage under `score`, on the item or in the category, caps the letter."""

    item: int | None
    category: int | None
    score: float
    letter: int
    """An index into Plan.letters."""


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything that decides a grade, apart from the scores.

    Settings that need no binding, such as the estimator, are read from `policy`.
    """

    policy: Policy
    course: str
    items: tuple[Item, ...]
    """The gradebook's items in file order, then the expected ones."""
    categories: tuple[Category, ...]
    weightings: tuple[Weighting, ...]
    """The categories' own weights first. Empty in a total-points course."""
    late_penalties: tuple[LatePenalty, ...]
    replacements: tuple[Replacement, ...]
    letter_caps: tuple[LetterCap, ...]
    warnings: tuple[str, ...]

    @cached_property
    def letters(self) -> tuple[str, ...]:
        """The letters, best first."""
        return tuple(self.policy.letters)

    @cached_property
    def overrides(self) -> tuple[str, ...]:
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
        return np.array([item.column is not None for item in self.items], dtype=bool)

    @cached_property
    def bears_on_grade(self) -> Flags:
        """Which items have a score that can change a grade or a letter."""
        bears = self._weighed_or_judged.copy()
        bears[[each.by for each in self.replacements]] = True
        return bears

    @cached_property
    def is_owed(self) -> Flags:
        """Which items are missing work when they are left blank."""
        is_required = [
            item.category is not None and not item.extra_credit and item.points > 0
            for item in self.items
        ]
        is_owed: Flags = self._weighed_or_judged & np.array(is_required, dtype=bool)
        return is_owed

    @cached_property
    def _weighed_or_judged(self) -> Flags:
        matters = np.zeros(len(self.items), dtype=bool)
        for number, members in enumerate(self.counting_order):
            has_weight = not self.weightings or any(way.weights[number] for way in self.weightings)
            matters[members] = has_weight or any(cap.category == number for cap in self.letter_caps)
        matters[[cap.item for cap in self.letter_caps if cap.item is not None]] = True
        return matters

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

    def subject_of(self, cap: LetterCap) -> str:
        """Return the name of the item or category that a minimum is set on."""
        return (
            self.categories[cap.category or 0] if cap.item is None else self.items[cap.item]
        ).name
