"""Fills in what the table leaves out: when, and in which classroom, an untested child was."""

import numpy as np

from bayesgrade_xl.arrays import Floats, Ints
from bayesgrade_xl.growth.study import UNKNOWN, Study

_SHORTEST_MONTHS = 0.01
_MOSTLY = 0.8


def filled_classrooms(study: Study) -> Ints:
    """Carry a child's classroom across occasions, unless children usually change there."""
    rooms = study.classroom.copy()
    stays = [True]
    for before, after in zip(study.classroom.T, study.classroom.T[1:], strict=False):
        both = (before != UNKNOWN) & (after != UNKNOWN)
        stays.append(bool((before == after)[both].mean() >= _MOSTLY) if both.any() else stays[-1])
    steps = [(at - 1, at) for at in range(1, len(stays)) if stays[at]]
    for source, target in [*steps, *((after, before) for before, after in reversed(steps))]:
        absent = rooms[:, target] == UNKNOWN
        rooms[absent, target] = rooms[absent, source]
    return rooms


def filled_months(study: Study, rooms: Ints) -> Floats:
    """Give an untested child their classmates' time, or else the occasion's usual one."""
    months = study.months.copy()
    usual: list[float] = []
    for at, (start, end) in enumerate(study.windows):
        column, known = months[:, at], ~np.isnan(months[:, at])
        if known.any():
            usual.append(float(np.median(column[known])))
        elif at and np.isclose(start, study.windows[at - 1, 1]):
            # Windows that touch are usually cut about halfway between two rounds of testing.
            usual.append(
                float(np.clip(2 * start - usual[-1], (3 * start + end) / 4, (start + end) / 2))
            )
        else:
            usual.append((start + end) / 2)
        room = rooms[:, at] + 1
        known_room = known & (room > 0)
        counts = np.bincount(room, known_room)[room]
        totals = np.bincount(room, np.where(known_room, column, 0))[room]
        guess = np.where(counts > 0, totals / counts.clip(1), usual[-1])
        if at:
            early = months[:, at - 1] - usual[-2]
            guess += np.where(counts > 0, 0, early * _persistence(early[known], column[known]))
        column[~known] = guess[~known]
    return months


def gaps_between(months: Floats) -> Floats:
    """Return children by occasions: the months since the occasion before, and 1 at the first."""
    return np.diff(months, axis=1, prepend=months[:, :1] - 1).clip(_SHORTEST_MONTHS)


def _persistence(before: Floats, after: Floats) -> float:
    """Return how much of being tested early carries on, as it does when time is a child's age."""
    if len(before) < 20 or before.var() < 1e-9:
        return 0.0
    return float(np.clip(np.cov(before, after, ddof=0)[0, 1] / before.var(), 0, 1))
