"""Measures how well a guess at a group's members and drops explains the LMS's group score.

The best drops are usually found by iteration, but here the resulting score r is known. Give each
item the merit `earned - r * possible`. Drops remove the items of least merit, and a guess is right
when the merits that are left add up to 0. The ranking is the same for every guess, so many guesses
are tried at once.
"""

from collections.abc import Sequence

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints, States
from bayesgrade_xl.course.item_names import likeness, stem_of
from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.lms.columns import HALF_CENT, LmsTotals
from bayesgrade_xl.lms.groups import DROPPABLE, OUT, CellValues, CountedScores, Guess, percent_of

MOST_STALE = 0.2
"""The share of rows that may be out of date, such as those of students who have left."""

_WORST = 25.0
"""No error counts for more percentage points than this."""
_ROWS_TO_SCREEN, _ROWS_TO_CONFIRM = 24, 600


class GroupSample:
    """Some rows of one group's scores, ranked by merit so that guesses can be tried quickly."""

    def __init__(self, rows: CountedScores, percent: Floats) -> None:
        self.rows, self.percent = rows, percent
        self._is_blank = np.isnan(percent)
        self._possible = rows.counted * rows.points
        self.merit = rows.earned - np.nan_to_num(percent)[:, None] / 100 * self._possible
        ranked = np.where(rows.counted, self.merit - 1e-9 * self._possible, np.inf)
        self._order = ranked.argsort(axis=1, kind="stable")
        self._ranked = [
            np.take_along_axis(each, self._order, axis=1) for each in (self.merit, self._possible)
        ]
        self._counted = np.take_along_axis(rows.counted, self._order, axis=1)

    def errors(
        self, statuses: States, most_lowest: int, most_highest: int = 0, unsure: float = _WORST
    ) -> Floats:
        """Return the errors in percentage points, for each number of drops up to the given ones.

        The axes are the guesses, the lowest dropped, the highest dropped and the rows.
        With both kinds of drop among unequal items this is only nearly right. Where drops
        would leave only zero-point items and Canvas shows a score, the error is `unsure`.
        """
        members = (statuses != OUT).astype(float)
        sums = np.array([members @ self.merit.T, members @ self._possible.T])[:, :, None, None]
        if most_lowest or most_highest:
            # Canvas always keeps one item, so only the others are spare.
            droppable = (statuses == DROPPABLE)[:, self._order] & self._counted
            spare = (statuses == DROPPABLE).astype(float) @ self.rows.counted.T - 1
            low = self._dropped(droppable.copy(), spare, most_lowest, 1)
            high = self._dropped(droppable, spare, most_highest, -1)
            drops = np.arange(most_lowest + 1)[:, None] + np.arange(most_highest + 1)
            applies = drops[:, :, None] <= spare[:, None, None]
            sums = sums - low[:, :, :, None] - high[:, :, None] * applies
        merit, possible = sums
        has_points = possible > 1e-9
        error = 100 * np.abs(merit) / np.where(has_points, possible, 1)
        error = np.where(
            has_points == self._is_blank, _WORST, np.minimum(error, _WORST) * has_points
        )
        if most_lowest and not self.rows.points.all():
            has_bonus = (members * (self.rows.points == 0)) @ self.rows.counted.T > 0
            is_bare = has_bonus[:, None, None] & ~has_points[:, 1:] & ~self._is_blank
            error[:, 1:][is_bare] = unsure
        return error

    def misses(self, guess: Guess) -> int:
        """Count the rows whose score the guess does not give, to the cent."""
        ours = self.rows.percent(guess)
        agrees = (np.abs(ours - self.percent) <= HALF_CENT) | (np.isnan(ours) & self._is_blank)
        if guess.lowest and self._is_blank.any():
            # Canvas can drop everything but a zero-point item, and then shows no score.
            bonus = (guess.status == DROPPABLE) & (self.rows.points == 0)
            is_bare = (self.rows.counted @ (guess.status * (self.rows.points > 0))) <= guess.lowest
            agrees |= self._is_blank & is_bare & (self.rows.counted @ bonus)
        return int((~agrees).sum())

    def _dropped(self, droppable: Flags, spare: Floats, most: int, direction: int) -> Floats:
        """Return the merit and the points that go with 0 to `most` drops."""
        guesses, rows, columns = droppable.shape
        lost = np.zeros((2, guesses, most + 1, rows))
        droppable = np.ascontiguousarray(droppable[:, :, ::direction])
        starts = np.arange(guesses * rows).reshape(guesses, rows) * columns
        for done in range(most):
            at = droppable.argmax(axis=2)
            droppable.reshape(-1)[starts + at] = False
            at = starts[0] + (at if direction > 0 else columns - 1 - at)
            for part, ranked in enumerate(self._ranked):
                lost[part, :, done + 1] = lost[part, :, done] + ranked.take(at) * (spare > done)
        return lost


class GroupScores:
    """One group's scores: a few rows to search with, and many to confirm with."""

    def __init__(self, rows: CountedScores, percent: Floats, among: Ints, few: int) -> None:
        self.few, self.many = (
            GroupSample(rows.take(chosen), percent[chosen])
            for chosen in (_evenly_spaced(among, few), _evenly_spaced(among, _ROWS_TO_CONFIRM))
        )

    def share_missed(self, guess: Guess) -> float:
        """Return the share of rows whose score the guess does not give."""
        return self.many.misses(guess) / max(len(self.many.percent), 1)


class Clues:
    """All that an export shows of the groups to which some columns may belong.

    Each student has a row of Current scores, and one of Final scores if those differ.
    """

    def __init__(
        self, gradebook: Gradebook, columns: list[int], points: Floats, totals: LmsTotals
    ) -> None:
        self.totals, cells = totals, CellValues.of(gradebook)
        cells = cells._replace(scored=cells.scored & ~totals.lacking(gradebook))
        self.has_scores = cells.scored[:, columns].sum(axis=0) > 0
        # The axes are the course and its groups, Current and Final, and the students.
        figures = np.array([totals.read(each) for each in (totals.course, *totals.groups.values())])
        has_current, has_final = (~np.isnan(figures[1:])).sum(axis=0) > 0
        # Beside a Final score, a blank Current one says that nothing counts yet.
        has_current |= has_final & all(each.current is not None for each in totals.groups.values())
        final_differs = (cells.owed & ~cells.scored)[:, columns].any(axis=1)
        final_differs |= ~totals.agree(figures[:, 0], figures[:, 1]).all(axis=0)
        current, final = np.flatnonzero(has_current), np.flatnonzero(has_final & final_differs)
        both = cells.rows(current, columns, points, False), cells.rows(final, columns, points, True)
        earned = np.vstack([each.earned for each in both])
        self.rows = CountedScores(earned, np.vstack([each.counted for each in both]), points)
        self.is_current = np.arange(len(earned)) < len(current)
        shown = np.hstack([figures[:, 0, current], figures[:, 1, final]])
        self.course_scores, self.group_scores = shown[0], shown[1:]
        self.groups = self.sample_groups(_ROWS_TO_SCREEN)
        names = [gradebook.columns[at].name for at in columns]
        self.stems = list(map(stem_of, names))
        # Groups by columns: how far the names suggest membership, from 0 to 1.
        self.likeness = np.array([[likeness(own, name) for name in names] for own in totals.groups])

    def sample_groups(self, few: int, among: Ints | None = None) -> list[GroupScores]:
        """Return each group's scores in the rows `among`, with `few` of them to search with."""
        among = np.arange(len(self.is_current)) if among is None else among
        return [GroupScores(self.rows, percent, among, few) for percent in self.group_scores]

    def missed(self, guesses: Sequence[Guess]) -> float:
        """Add up the shares of rows that are missed, in each group and in the total of points."""
        in_groups = sum(map(GroupScores.share_missed, self.groups, guesses))
        return in_groups + self.course_missed(guesses)

    def course_missed(self, guesses: Sequence[Guess]) -> float:
        """Return the share of rows whose total of points is wrong; 0 in a weighted course."""
        if not self.totals.by_points:
            return 0.0
        chosen = _evenly_spaced(np.arange(len(self.is_current)), 60)
        rows, shown = self.rows.take(chosen), self.course_scores[chosen]
        ours = percent_of(*np.sum([rows.sums(guess) for guess in guesses], axis=0))
        return float(np.mean(~(np.abs(ours - shown) <= HALF_CENT) & ~np.isnan(shown)))


def which_fit(groups: Sequence[GroupScores], guesses: Sequence[Guess]) -> Flags:
    """Say which guesses give their group's score in nearly every row."""
    return np.array(list(map(GroupScores.share_missed, groups, guesses))) <= MOST_STALE


def _evenly_spaced(among: Ints, most: int) -> Ints:
    """Return no more than `most` of the rows, from all over the class."""
    return among.take(np.linspace(0, len(among) - 1, min(most, len(among)), dtype=np.intp))
