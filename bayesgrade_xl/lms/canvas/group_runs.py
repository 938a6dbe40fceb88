"""Cuts the columns into a run for each group, which is how Canvas exports them by default."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, States
from bayesgrade_xl.lms.canvas.group_fit import MOST_STALE, Clues, GroupScores
from bayesgrade_xl.lms.groups import MOST_DROPS, Guess
from bayesgrade_xl.lms.totals import HALF_CENT
from bayesgrade_xl.progress import progress

_MOST_RULES = 6
_MOST_WAYS = 150
_LONGEST_WITH_A_GAP = 14


class _Run(NamedTuple):
    end: int
    guess: Guess
    cost: float
    points: float
    """What it adds to the points possible, where that shows in the course score."""


def runs_from(start: int, size: int) -> States:
    """Return the status of every column for each run from `start`, the empty one first."""
    at = np.arange(size)
    return ((at >= start) & (at < np.arange(start, size + 1)[:, None])).astype(np.int8)


def runs_with_a_gap(free: Flags) -> States:
    """Return short runs of the free columns, also with a gap, such as an uncounted item leaves."""
    places = np.cumsum(free) - 1
    triples = np.array(
        [
            (first, gap, last)
            for first in range(free.sum())
            for last in range(first, min(first + _LONGEST_WITH_A_GAP, free.sum()))
            for gap in (-1, *range(first + 1, last))
        ]
    ).reshape(-1, 3, 1)
    inside = (places >= triples[:, 0]) & (places <= triples[:, 2]) & (places != triples[:, 1])
    return np.asarray(inside & free, dtype=np.int8)


def cut_into_runs(clues: Clues, groups: list[GroupScores]) -> list[Guess] | None:
    """Return the runs that best give the groups' scores, if any nearly do.

    This is a shortest path through the columns. Names and fewer drops settle ties.
    """
    size = len(clues.stems)
    # For each column at which the groups so far can end, this holds the cheapest guesses for each
    # total of points possible.
    reached: dict[int, dict[float, tuple[float, list[Guess]]]] = {0: {0.0: (0.0, [])}}
    for number, group in enumerate(progress(groups, "Finding the groups", len(groups))):
        earlier, reached = reached, {}
        for start, ways in earlier.items():
            cheapest = sorted(ways.items(), key=lambda way: way[1][0])[:_MOST_WAYS]
            for run in _fitting_runs(clues, number, group, start):
                onward = reached.setdefault(run.end, {})
                for points, (cost, guesses) in cheapest:
                    total = round(points + run.points, 4)
                    if total not in onward or cost + run.cost < onward[total][0]:
                        onward[total] = cost + run.cost, [*guesses, run.guess]
    best: tuple[float, list[Guess] | None] = 2.0, None
    for _, guesses in sorted(reached.get(size, {}).values(), key=lambda way: way[0])[:_MOST_WAYS]:
        if (missed := clues.course_missed(guesses)) < best[0]:
            best = missed, guesses
        if not missed:
            break
    return best[1]


def _fitting_runs(clues: Clues, number: int, group: GroupScores, start: int) -> Iterator[_Run]:
    stems, size = clues.stems, len(clues.stems)
    statuses = runs_from(start, size)
    errors = group.few.errors(statuses, min(MOST_DROPS, size - start), 2, unsure=0)
    wrong = (errors > HALF_CENT).mean(axis=3)
    for length in np.flatnonzero(wrong.min(axis=(1, 2)) <= 0.5).tolist():
        end = start + length
        rules = sorted(
            (wrong[length, lowest, highest], highest, lowest)
            for lowest, highest in np.argwhere(wrong[length] <= 0.5).tolist()
            if lowest + highest < max(length, 1)
        )
        splits_a_series = start < end < size and stems[end - 1] == stems[end] != ""
        for _, highest, lowest in rules[:_MOST_RULES]:
            guess = Guess(statuses[length], lowest, highest)
            if (missed := group.share_missed(guess)) > MOST_STALE:
                continue
            cost = 1e6 * missed + 0.25 * lowest + 0.5 * highest + 0.6 * splits_a_series
            points = 0 if clues.points_total is None else group.many.rows.sums(guess)[1].sum()
            yield _Run(end, guess, cost - clues.likeness[number] @ guess.status, points)
            if not missed and clues.points_total is None:
                break
