"""Works out when each item was due, from a row of dates or from how late its late work was."""

import datetime
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook.dates import read_times, read_written

_LONGEST_TERM = 200
_YEAR = 366
_MOST_SAMPLED = 15
_HALF_MINUTE = datetime.timedelta(seconds=30)


def read_due_dates(
    texts: Sequence[str], known: Sequence[datetime.date] = ()
) -> list[datetime.date | None]:
    """Return each text's date. A missing year comes from the others, or from the `known` dates."""
    written = read_written(texts)
    dated = [*known, *(each.time.date() for each in written if each and each.has_year)]
    yearless = [each.time.date() for each in written if each and not each.has_year]
    if not yearless:
        return [each.time.date() if each else None for each in written]
    start = _first_day([*yearless, *(_in_year(day, 2000) for day in dated)])
    if dated:
        year = min(dated).year - (_in_year(min(dated), 2000) < start)
    else:  # the course is taken to have begun, or to begin within three months
        latest = datetime.date.today() + datetime.timedelta(days=90)
        year = latest.year - (_in_year(latest, 2000) < start)

    def placed(day: datetime.date, has_year: bool) -> datetime.date:
        return day if has_year else _in_year(day, year + (day < start))

    return [placed(each.time.date(), each.has_year) if each else None for each in written]


def _first_day(days: Sequence[datetime.date]) -> datetime.date:
    """Return which of the days, all moved to one year and in the columns' order, comes first."""
    ordered = sorted(set(days))
    around = pairwise([ordered[-1], *ordered])
    gap, after_gap = max(((day - before).days % _YEAR or _YEAR, day) for before, day in around)
    # A term begins after the longest gap. In a course of a whole year that gap may be a holiday,
    # so the first column is believed instead, if the columns are in order of time.
    steps_back = sum(day < before for before, day in pairwise([*days, days[0]]))
    return days[0] if _YEAR - gap > _LONGEST_TERM and steps_back == 1 else after_gap


def _in_year(day: datetime.date, year: int) -> datetime.date:
    """Move a date to a year. A 29 February that the year lacks becomes 1 March."""
    year = min(max(year, datetime.MINYEAR), datetime.MAXYEAR)
    return datetime.date(year, day.month, 1) + datetime.timedelta(days=day.day - 1)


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
