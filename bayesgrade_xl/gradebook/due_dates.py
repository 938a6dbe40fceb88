"""Reads a row of due dates, and finds the years that it leaves out."""

import datetime
from collections.abc import Sequence
from itertools import pairwise

from bayesgrade_xl.gradebook.dates import read_written

_LONGEST_TERM = 200
_YEAR = 366


def read_due_dates(
    texts: Sequence[str], known: Sequence[datetime.date] = ()
) -> list[datetime.date | None]:
    """Return each text's date. `known` are other dates of the course."""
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
    """Return the day on which the course begins, of some days of one year in the columns' order."""
    ordered = sorted(set(days))
    around = pairwise([ordered[-1], *ordered])
    gap, after_gap = max(((day - before).days % _YEAR or _YEAR, day) for before, day in around)
    # A term begins after the longest gap. In a whole year, a holiday may be as long as that.
    steps_back = sum(day < before for before, day in pairwise([*days, days[0]]))
    return days[0] if _YEAR - gap > _LONGEST_TERM and steps_back == 1 else after_gap


def _in_year(day: datetime.date, year: int) -> datetime.date:
    """Move a date to a year. A 29 February that the year lacks becomes 1 March."""
    year = min(max(year, datetime.MINYEAR), datetime.MAXYEAR)
    return datetime.date(year, day.month, 1) + datetime.timedelta(days=day.day - 1)
