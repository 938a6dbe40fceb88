"""Puts a course's items in time order."""

import datetime
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby

import numpy as np

from bayesgrade_xl.arrays import Floats


def time_order(
    categories: Sequence[int | None],
    due: Sequence[datetime.date | None],
    columns: int,
    exams: Collection[int] = (),
) -> tuple[int, ...]:
    """Return item indexes, earliest first. The first `columns` items are in the gradebook.

    Due dates decide where there are any. Otherwise interleaved columns are taken to be in
    time order already, and categories that stand in blocks are each spread over the term.
    Between equals, the categories in `exams` come last.
    """
    times = _spread(categories)
    if not _is_grouped(categories[:columns]):
        times = np.r_[np.arange(columns), columns + _spread(categories[columns:])]
    is_exam = np.array([category in exams for category in categories], dtype=bool)
    order = np.lexsort((is_exam, times))
    if dated := [index for index, date in enumerate(due) if date]:
        # An undated item keeps its place among the dated ones.
        places = np.argsort(order)
        days = np.array([date.toordinal() for date in due if date], dtype=float)
        guessed = np.interp(places, np.sort(places[dated]), np.sort(days))
        guessed[dated] = days
        order = np.lexsort((places, guessed))
    return tuple(order.tolist())


def _is_grouped(categories: Sequence[int | None]) -> bool:
    runs = [(category, len(list(run))) for category, run in groupby(categories)]
    blocks = dict(sorted(runs, key=lambda run: run[1])).values()
    # A stray column, added on the right of an export, does not make the rest interleaved.
    has_strays = sum(size >= 3 for size in blocks) >= 2 and sum(blocks) >= 0.85 * len(categories)
    return len(runs) == len(blocks) or has_strays


def _spread(categories: Sequence[int | None]) -> Floats:
    sizes = Counter(categories)
    seen: Counter[int | None] = Counter()
    times = []
    for category in categories:
        seen[category] += 1
        times.append(seen[category] / sizes[category])
    return np.array(times)
