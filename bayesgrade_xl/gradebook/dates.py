"""Reads dates, times of day and lengths of time."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from dateutil.parser import parse

_ISO = r"\d{4}-\d\d-\d\d"
_IN_NUMBERS = r"(?:[^\W\d]+\W+)?(\d\d?)[-/.](\d\d?)(?:[-/.](\d{4}|\d\d)|\.)?(?![\d:])"
_MONTH = r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[^\W\d]*"
_DURATION = r"(\d{1,6}):(\d\d?)(?::(\d\d?(?:\.\d+)?))?"
# dateutil fills in what a text leaves out from a default. Parsing with two defaults shows which
# parts the text really has. Both years have a 29 February.
_DEFAULTS = (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 2))


class Written(NamedTuple):
    """A date as it was written. With no year of its own, it is in 2000."""

    time: datetime.datetime
    has_year: bool


def read_written(texts: Sequence[str]) -> list[Written | None]:
    """Read each text. 3/4 has a meaning only if the others show which number is the month."""
    by_month, by_day = (
        {text: _written(text.strip(), is_day_first) for text in set(texts)}
        for is_day_first in (False, True)
    )
    lead = sum(bool(by_month[text]) - bool(by_day[text]) for text in texts)
    if not lead and by_month != by_day:
        return [None] * len(texts)
    return [(by_month if lead > 0 else by_day)[text] for text in texts]


def read_times(texts: Sequence[str]) -> list[datetime.datetime | None]:
    """Return each moment that has a year. One that gives no time zone is taken to be in UTC."""
    return [
        each.time.replace(tzinfo=each.time.tzinfo or datetime.UTC)
        if each and each.has_year
        else None
        for each in read_written(texts)
    ]


def read_dates(texts: Sequence[str]) -> list[datetime.date | None]:
    """Return each date that has a year."""
    return [time.date() if time else None for time in read_times(texts)]


def _written(text: str, is_day_first: bool) -> Written | None:
    if len(text) > 80 or not re.search(r"\d\D|\D\d", text):
        return None
    if re.match(_ISO, text):  # exports have thousands of these, too many for dateutil
        with suppress(ValueError):
            return Written(datetime.datetime.fromisoformat(text), has_year=True)
    # Many languages start a month's name as English does.
    text, months = re.subn(_MONTH, r"\1", text)
    if not months and (found := re.match(_IN_NUMBERS, text)):
        # dateutil reads 14/4 as 14 April even when told that the month comes first. That would
        # hide which order the file uses.
        month, day = (found[2], found[1]) if is_day_first else (found[1], found[2])
        if int(month) > 12 or int(day) > 31:
            return None
        text = "/".join(filter(None, (month, day, found[3]))) + " " + text[found.end() :]
    try:
        one, two = (
            parse(text, default=default, fuzzy=True, tzinfos=lambda _, offset: offset or 0)
            for default in _DEFAULTS
        )
        one.utcoffset()  # refuses an offset of more than a day
    except (ValueError, ArithmeticError):
        return None
    is_whole = (one.month, one.day) == (two.month, two.day)
    return Written(one, one.year == two.year) if is_whole else None


def read_minutes(text: str) -> float:
    """Return the minutes in a time such as 225:07:02, 0 for a blank, and NaN for anything else."""
    if found := re.fullmatch(_DURATION, text.strip()):
        return int(found[1]) * 60 + int(found[2]) + float(found[3] or 0) / 60
    return 0.0 if text.strip() in ("", "0") else float("nan")
