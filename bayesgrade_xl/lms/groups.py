"""An LMS's groups of items: the scores that their rules give, and what is inferred about them."""

from typing import NamedTuple, Self

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints, States
from bayesgrade_xl.course import Category
from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.policy.categories import Prior
from bayesgrade_xl.rules.drops import kept_after_drops

OUT, DROPPABLE, NEVER_DROP = 0, 1, 2
MOST_DROPS = 15

_PLAIN = Category("", (), None, Prior.model_construct(), 1, 0, 0, None, "points", False, "exam", 0)


class Guess(NamedTuple):
    """A guess at a group's members, and at how many of the lowest and highest it drops."""

    status: States
    """For each column: OUT, DROPPABLE or NEVER_DROP."""
    lowest: int = 0
    highest: int = 0

    def with_status(self, column: int, status: int) -> "Guess":
        """Return the same guess, but for one column."""
        statuses = self.status.copy()
        statuses[column] = status
        return self._replace(status=statuses)


class CountedScores(NamedTuple):
    """Scores as the LMS counted them. A student may have two rows: without blanks, and with."""

    earned: Floats
    counted: Flags
    points: Floats

    def take(self, rows: Ints) -> "CountedScores":
        """Return some of the rows."""
        return CountedScores(self.earned[rows], self.counted[rows], self.points)

    def sums(self, guess: Guess) -> tuple[Floats, Floats]:
        """Return the points earned and possible under a guess, by the real rules of grading."""
        members = np.flatnonzero(guess.status)
        if not len(members):
            return np.zeros(len(self.earned)), np.zeros(len(self.earned))
        earned, points = self.earned[:, members], self.points[members]
        rules = _PLAIN._replace(drop_lowest=guess.lowest, drop_highest=guess.highest)
        protected = guess.status[members] == NEVER_DROP
        kept = kept_after_drops(rules, earned, points, self.counted[:, members], protected)
        return (earned * kept).sum(axis=1), kept @ points

    def percent(self, guess: Guess) -> Floats:
        """Return the group score under a guess; NaN where no points are counted."""
        return percent_of(*self.sums(guess))


class CellValues(NamedTuple):
    """What a gradebook's cells hold before any policy is applied, as students by columns."""

    amounts: Floats
    is_percent: Flags
    scored: Flags
    owed: Flags
    """The work is neither excused nor unassigned, whether or not it has a score yet."""

    @classmethod
    def of(cls, gradebook: Gradebook) -> Self:
        """Read a gradebook's cells."""
        entries, cells = gradebook.entries, gradebook.cells
        states = np.array([entry.state for entry in entries])[cells]
        return cls(
            np.array([entry.amount for entry in entries], dtype=float)[cells],
            np.array([entry.is_percent for entry in entries], dtype=bool)[cells],
            states == State.SCORED,
            (states != State.EXCUSED) & (states != State.NOT_ASSIGNED),
        )

    def rows(
        self, students: Ints, columns: list[int], points: Floats, blanks_count: bool
    ) -> CountedScores:
        """Return some students' scores in some columns, which are out of `points`."""
        part = np.ix_(students, np.array(columns))
        earned = self.amounts[part] * np.where(self.is_percent[part], points / 100, 1)
        counted = (self.owed if blanks_count else self.scored)[part]
        return CountedScores(earned * self.scored[part], counted, points)


class InferredGroup(NamedTuple):
    """One of the LMS's groups. Items are indexes into `Gradebook.columns`."""

    name: str
    members: list[int]
    drop_lowest: int
    drop_highest: int
    never_drop: list[int]
    doubts: dict[str, str]
    """Why its `items` or its `weight` may be wrong, under those keys."""
    weight: float | None = None


class InferredCourse(NamedTuple):
    """How the course is set up in the LMS, as far as the totals in the export show."""

    groups: list[InferredGroup]
    empty_groups: list[str]
    uncounted: list[int]
    """The columns that are in no group."""
    gives_totals: bool
    """These groups give nearly all of the totals in the export."""
    hides_weights: bool
    """The groups may have weights, but the export does not show them."""


def percent_of(earned: Floats, possible: Floats) -> Floats:
    """Return percentages, and NaN where there are no points."""
    return 100 * earned / np.where(possible > 0, possible, np.nan)
