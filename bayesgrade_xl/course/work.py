"""Students' work, as the gradebook holds it, as the rules find it, and added up."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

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
    """Each student's own, on top of the policy's; negative if they have fewer."""
    extension: Floats | None = None
    """Students by items, like all that follow: the minutes by which a deadline was moved."""
    due_at: Floats | None = None
    """The deadline, in minutes since 1970 on the export's clock; NaN where it is unknown."""
    clock_change: Floats | None = None
    """The minutes by which the clocks went forward while the work was late."""
    slip_days: Floats | None = None
    """The days that `spend: best` gives each item, once they have been chosen."""
    is_settled: bool = False
    """The minutes are what is left to be charged, after extensions, slip days and grace."""

    def of(self, students: Ints) -> "Lateness":
        """Return the rows of some students."""
        return self._replace(**_rows(self._asdict(), students))


class ClassFigures(NamedTuple):
    """The whole class's scores on one item, in points."""

    marked: int
    mean: float
    sd: float
    to_come: int

    @property
    def is_mostly_marked(self) -> bool:
        """Whether more scores are in than are still to come."""
        return self.marked > self.to_come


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
    locked: Flags | None = None
    """Scores and blanks that the instructor keeps from being dropped, replaced or floored."""
    supposed: Flags | None = None
    """Scores that are only tried out, and so are not among the `class_figures`."""
    class_figures: Mapping[int, ClassFigures] = {}
    """By item, for a replacement by standing: the real class's, whichever rows this work has."""
    final: bool = False
    """The grades are final, so not even an item that nobody has named can still come."""
    track: Ints | None = None
    """Each student's index into Course.tracks. Read it as `tracks`."""

    @classmethod
    def finished(
        cls, earned: Floats, scored: Flags, zeroed: Flags | None = None, track: Ints | None = None
    ) -> Self:
        """Return work of which nothing is still to come."""
        nothing = np.zeros_like(scored)
        return cls(
            earned, scored, nothing if zeroed is None else zeroed, nothing, nothing, track=track
        )

    @property
    def tracks(self) -> Ints:
        """Each student's index into Course.tracks; by default 0, the course's own."""
        return np.zeros(len(self.earned), dtype=np.intp) if self.track is None else self.track

    @property
    def counted(self) -> Flags:
        """The scores and blanks that count, before any is dropped."""
        return self.scored | self.zeroed

    @property
    def changeable(self) -> Flags:
        """Those of them that a replacement or a floor can lift."""
        return self.counted if self.locked is None else self.counted & ~self.locked

    def of(self, students: Ints) -> "Work":
        """Return the rows of some students."""
        rows = self._replace(**_rows(self._asdict(), students))
        return rows._replace(lateness=self.lateness and self.lateness.of(students))

    def ending(self, students: Ints, earned: Floats, scored: Flags, zeroed: Flags) -> "Work":
        """Return finished work for some students, with their lateness and what is decided."""
        carried = {name: getattr(self, name) for name in Work._field_defaults}
        carried |= _rows(carried, students)
        carried["lateness"] = self.lateness and self.lateness.of(students)
        return Work.finished(earned, scored, zeroed)._replace(**carried)


def _rows(fields: Mapping[str, Any], students: Ints) -> dict[str, Any]:
    """Return some students' rows of each field that is an array."""
    return {name: each[students] for name, each in fields.items() if isinstance(each, np.ndarray)}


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
