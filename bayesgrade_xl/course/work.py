"""Students' work, as the gradebook holds it, as the rules find it, and added up."""

from typing import NamedTuple, Self

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints, States, ratio


class Scores(NamedTuple):
    """Students by the course's items. Items that have no column yet are blank."""

    earned: Floats
    """Points; 0 wherever the state is not SCORED."""
    states: States
    minutes_late: Floats | None = None


class Lateness(NamedTuple):
    """How late each student's work was."""

    minutes: Floats
    """Students by items, for all that was handed in, marked or not."""
    extra_slip_days: Floats
    """Each student's own, on top of the policy's."""

    def of(self, students: Ints) -> "Lateness":
        """Return the rows of some students."""
        return Lateness(self.minutes[students], self.extra_slip_days[students])


class Work(NamedTuple):
    """Students by items: the scores that count, before any rule changes them."""

    earned: Floats
    scored: Flags
    zeroed: Flags
    """Blanks that count as 0."""
    waiting: Flags
    """Blanks on required work that do not count yet."""
    to_come: Flags
    """Work whose score is still to come, even if it counts as 0 today."""
    lateness: Lateness | None = None

    @classmethod
    def finished(cls, earned: Floats, scored: Flags, zeroed: Flags | None = None) -> Self:
        """Return work of which nothing is still to come."""
        nothing = np.zeros_like(scored)
        return cls(earned, scored, nothing if zeroed is None else zeroed, nothing, nothing)

    @property
    def counted(self) -> Flags:
        """The scores and blanks that count, before any is dropped."""
        return self.scored | self.zeroed

    def of(self, students: Ints) -> "Work":
        """Return the rows of some students."""
        return Work(
            self.earned[students],
            self.scored[students],
            self.zeroed[students],
            self.waiting[students],
            self.to_come[students],
            self.lateness and self.lateness.of(students),
        )


class Totals(NamedTuple):
    """Students by categories. Each column is contiguous, which makes sums across them quick."""

    earned: Floats
    possible: Floats
    n: Floats
    """How many scores the posterior rests on; 0 where no points are counted."""

    @property
    def fraction(self) -> Floats:
        """Earned over possible; 0 where no points are counted."""
        return ratio(self.earned, self.possible)

    def out_of(self, points: Floats) -> "Totals":
        """Return the same fractions, out of other points."""
        earned = np.where(self.possible > 0, self.fraction * points, self.earned)
        return Totals(earned, points, self.n)
