"""Puts a course's items in time order."""

import datetime
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from bayesgrade_xl.arrays import Floats


def time_order(
    categories: Sequence[int | None], due: Sequence[datetime.date | None], columns: int
) -> tuple[int, ...]:
    """Return item indexes, earliest first. The first `columns` items are in the gradebook.

    Due dates decide where there are any. Otherwise interleaved columns are taken to be in
    time order already, and categories that stand in blocks are each spread over the term.
    """
    present = categories[:columns]
    if sum(1 for _ in groupby(present)) > len(set(present)):
        times = np.r_[np.arange(columns), columns + _spread(categories[columns:])]
    else:
        times = _spread(categories)
    dated = [index for index, date in enumerate(due) if date]
    if dated:
        # An undated item keeps its place among the dated ones.
        days = np.array([date.toordinal() for date in due if date], dtype=float)
        guessed = np.interp(times, np.sort(times[dated]), np.sort(days))
        guessed[dated] = days
        return tuple(np.lexsort((times, guessed)).tolist())
    return tuple(np.argsort(times, kind="stable").tolist())


def _spread(categories: Sequence[int | None]) -> Floats:
    sizes = Counter(categories)
    seen: Counter[int | None] = Counter()
    times = []
    for category in categories:
        seen[category] += 1
        times.append(seen[category] / sizes[category])
    return np.array(times)
