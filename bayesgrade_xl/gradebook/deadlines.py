"""Works out when each item was due, from when its late work came in and how late that was."""

import datetime
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook.dates import read_times

_MOST_SAMPLED = 15
_HALF_MINUTE = datetime.timedelta(seconds=30)


def find_deadlines(
    rows: Sequence[list[str]], positions: Sequence[int | None], minutes_late: Floats
) -> list[datetime.datetime | None]:
    """Return each item's deadline. `positions` are the columns of its submission times."""
    samples = [
        (item, rows[row][position], float(minutes_late[row, item]))
        for item, position in enumerate(positions)
        if position is not None
        for row in np.flatnonzero(minutes_late[:, item] > 0)[:_MOST_SAMPLED].tolist()
    ]
    # Work that was on time helps to show whether 3/4/2026 has the day or the month first.
    others = [row[at] for row in rows[:_MOST_SAMPLED] for at in positions if at is not None]
    times = read_times([text for _, text, _ in samples] + others) if samples else []
    votes: list[Counter[datetime.datetime]] = [Counter() for _ in positions]
    for (item, _, minutes), time in zip(samples, times, strict=False):
        if time:
            with suppress(OverflowError):
                due = time - datetime.timedelta(minutes=minutes) + _HALF_MINUTE
                votes[item][due.replace(second=0, microsecond=0)] += 1
    # An extension is rare and always later, so the commonest wins, and then the earliest.
    return [max(sorted(each), key=each.__getitem__, default=None) for each in votes]
