"""Reads times, which are numbers or dates, and finds the occasions in them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bayesgrade_xl.arrays import Floats, Ints
from bayesgrade_xl.gradebook.dates import read_dates

_HINTS = {"day first": ["31/12/2000"], "month first": ["12/31/2000"], None: []}
_RETEST_SHARE = 0.3


def day_numbers(texts: Sequence[str], order: str | None) -> dict[str, float]:
    """Return the number of each text's day, for those that are surely dates."""
    dates = read_dates([*texts, *_HINTS[order]])
    return {text: day.toordinal() for text, day in zip(texts, dates, strict=False) if day}


def find_windows(child: Ints, time: Floats) -> list[tuple[float, float]]:
    """Cut the times as few times as will part each child's rounds of testing."""
    order = np.lexsort((time, child))
    child, time = child[order], time[order]
    steps = np.flatnonzero((np.diff(child) == 0) & (np.diff(time) > 0))
    before, after = time[steps], time[steps + 1]
    distinct = np.unique(time)
    cuts: list[float] = []
    if len(steps):
        # Measures taken a few days apart are one round; so the usual gap is weighted by length.
        lengths = np.sort(after - before)
        usual = lengths[np.searchsorted(lengths.cumsum(), lengths.sum() / 2)]
        is_long = after - before > _RETEST_SHARE * usual
        before, after = before[is_long], after[is_long]
    while len(after):
        passed = before < after.min()
        between = distinct[(distinct >= before[passed].max()) & (distinct <= after.min())]
        widest = int(np.diff(between).argmax())
        cuts.append(_roundest(between[widest], between[widest + 1]))
        before, after = before[~passed], after[~passed]
    first, last = float(distinct[0]), float(distinct[-1])
    margins: Sequence[float] = (1, 1)
    if cuts:
        margins = (
            cuts[0] - distinct[distinct < cuts[0]][-1],
            distinct[distinct > cuts[-1]][0] - cuts[-1],
        )
    ends = [_roundest(first - 2 * margins[0], first), *cuts, _roundest(last, last + 2 * margins[1])]
    return list(pairwise(ends))


def _roundest(low: float, high: float) -> float:
    """Return a number of few digits near the middle."""
    middle = float(low + high) / 2
    rounded = (round(middle, digits) for digits in range(12))
    return next((each for each in rounded if abs(each - middle) < (high - low) / 6), middle) + 0.0
