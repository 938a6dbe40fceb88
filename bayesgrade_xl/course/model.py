"""A course's items and categories: which of them count, and how much."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.course.structure import Group, Track, Weighting
from bayesgrade_xl.course.timeline import time_order
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.categories import CategoryPolicy, Prior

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
    is_unnamed: bool = False
    """It is only one of a number that are expected, so its name is made up."""
    due: datetime.date | None = None
    has_minimum: bool = False
    stands_in: bool = False
    """Its score can replace another."""
    floor: float | None = None
    """The least share of its points that a score counts as."""
    missing_floor: float | None = None
    """The same for a blank."""
    ceiling: float | None = None
    """The greatest share of its points that a score counts as."""
    term: int | None = None
    """An index into Course.terms. Only a retake can do without one, if there are terms."""
    on_sheet: tuple[str, str] | None = None
    """As in its Column: the term whose sheet it is on, and its name there."""

    @property
    def is_graded(self) -> bool:
        """Whether its score enters a category."""
        return self.category is not None and self.scale > 0

    @property
    def possible(self) -> float:
        """What it adds to its category's points possible."""
        return self.points * self.scale if self.is_graded and not self.extra_credit else 0.0


class Category(NamedTuple):
    """Items with one ability behind them: a leaf of the tree. Under `terms`, within one term."""

    name: str
    """No other has it. Under `terms` it starts with the term's: `Q1 Homework`."""
    items: tuple[int, ...]
    """Indexes into Course.items, in the file's order."""
    weight: float | None
    """Its percentage of its term, or of the course, as in Weighting; None if points decide."""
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
    """For the whole course."""
    full_credit: float | None = None
    at_most: float | None = None
    title: str = ""
    """Its name in the policy, as in its Group: `Homework`."""
    term: int | None = None
    """An index into Course.terms."""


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
    tree: Group
    """The whole course. Its parts are the terms or, without any, the top-level categories."""
    tracks: tuple[Track, ...]
    """The course's own weights and letters, and then the policy's `tracks`."""
    term: int | None = field(default=None, kw_only=True)
    """The one term that is being reported, as an index into `terms`; None for the whole course.

    The other terms' items and categories are still here, since rules such as slip days reach
    across terms. They have no share in the grade.
    """

    @property
    def terms(self) -> tuple[Group, ...]:
        """The policy's terms, in their order."""
        return self.tree.parts if self.policy.terms else ()

    @property
    def term_name(self) -> str:
        """The name of the one term that is being reported; empty for the whole course."""
        return "" if self.term is None else self.terms[self.term].name

    @property
    def reported(self) -> tuple[Group, ...]:
        """What the grade is made of: every term, or one, or the whole tree if there are none.

        The parts of each are top-level categories.
        """
        return (
            self.terms[self.term : self.term + 1]
            if self.term is not None
            else self.terms or (self.tree,)
        )

    @property
    def empty_terms(self) -> list[str]:
        """The terms in the grade that have no items, not even expected ones."""
        return [term.name for term in self.reported if term.weight and not term.parts]

    @cached_property
    def reported_categories(self) -> list[int]:
        """The categories that the grade is made of."""
        return [number for term in self.reported for number in term.categories]

    @cached_property
    def is_reported(self) -> Flags:
        """Which items belong to the grade that is reported. A retake in no term belongs to all."""
        return self._flags(
            self.term is None or item.term in (self.term, None) for item in self.items
        )

    @cached_property
    def is_due_by_end(self) -> Flags:
        """Which items are in the reported term or an earlier one. `final` closes these."""
        last = len(self.terms) if self.term is None else self.term
        return self._flags((item.term or 0) <= last for item in self.items)

    @cached_property
    def letters(self) -> tuple[str, ...]:
        """The course's own letters, best first. A track may have others."""
        return tuple(self.policy.letters)

    @cached_property
    def letters_and_marks(self) -> tuple[str, ...]:
        """What an instructor can set a letter to: the letters, then marks such as Incomplete."""
        letters = (letter for track in self.tracks for letter in track.letters)
        return tuple(dict.fromkeys([*letters, *_REGISTRARS_MARKS]))

    @cached_property
    def cutoffs(self) -> Floats:
        """Tracks by letters, on the scale of `grade_out_of`. A shorter row is filled with 0."""
        most = max(len(track.cutoffs) for track in self.tracks)
        return np.array(
            [each.cutoffs + (0.0,) * (most - len(each.cutoffs)) for each in self.tracks]
        )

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
        return np.asarray(self.bears_on_track.any(axis=0))

    @cached_property
    def bears_on_track(self) -> Flags:
        """Tracks by items: the same for the students on each track."""
        return self._matters | self._flags(item.stands_in for item in self.items)

    @cached_property
    def is_owed(self) -> Flags:
        """Which items are missing work when they are left blank."""
        return np.asarray(self.is_owed_on_track.any(axis=0))

    @cached_property
    def is_owed_on_track(self) -> Flags:
        """Tracks by items: the same for the students on each track."""
        return self._matters & self.is_required & (self.points > 0)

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
        order = time_order(
            [item.category for item in self.items],
            [item.due for item in self.items],
            int(self.has_column.sum()),
            [number for number, each in enumerate(self.categories) if each.kind == "exam"],
        )
        last = len(self.terms)
        terms = [last if item.term is None else item.term for item in self.items]
        return tuple(sorted(order, key=terms.__getitem__))

    def keeps_own_points(self, category: int) -> bool:
        """Say whether a category weighs by its items' points although `within` reweighs them."""
        if self.categories[category].within == "points":
            return False
        return any(group.weight is None for group in self.tree.path_to(category))

    def stated(self, category: Category) -> CategoryPolicy:
        """Return what the policy says of a category."""
        return self._stated[category.title]

    def category_of(self, item: int) -> Category:
        """Return the category of an item that has one."""
        return self.categories[self.items[item].category or 0]

    @cached_property
    def _stated(self) -> dict[str, CategoryPolicy]:
        return self.policy.categories_or_all

    @cached_property
    def _matters(self) -> Flags:
        """Tracks by items."""
        return np.array(
            [
                self._flags(
                    item.has_minimum or (item.is_graded and track.counts[item.category or 0])
                    for item in self.items
                )
                for track in self.tracks
            ]
        )

    @staticmethod
    def _flags(values: Iterable[bool]) -> Flags:
        return np.fromiter(values, dtype=bool)
