"""Reads a row of due dates, and lengths of time."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PARTS = r"\d{1,4}|[a-z]+"
_DURATION = r"(\d{1,6}):(\d\d?)(?::(\d\d?(?:\.\d+)?))?"


def read_dates(texts: Sequence[str]) -> list[datetime.date | None]:
    """Return each text's date. 3/4/2026 has one only if the others show which is the month."""
    by_month, by_day = ([_date(text, is_day) for text in texts] for is_day in (False, True))
    lead = by_day.count(None) - by_month.count(None)
    if lead:
        return by_month if lead > 0 else by_day
    return by_month if by_month == by_day else [None] * len(texts)


def read_times(texts: Sequence[str]) -> list[datetime.datetime | None]:
    """Return each text's moment. One that names no time zone is taken to be in UTC."""
    times: list[datetime.datetime | None] = []
    for text, day in zip(texts, read_dates(texts), strict=True):
        time: datetime.datetime | None
        try:
            time = datetime.datetime.fromisoformat(text.strip())
        except ValueError:
            time = datetime.datetime.combine(day, datetime.time()) if day else None
        times.append(time and time.replace(tzinfo=time.tzinfo or datetime.UTC))
    return times


def _date(text: str, is_day_first: bool) -> datetime.date | None:
    parts = re.findall(_PARTS, text.lower())
    months = [_MONTHS.index(part[:3]) + 1 for part in parts if part[:3] in _MONTHS]
    numbers = [int(part) for part in parts if part.isdecimal()]
    with suppress(ValueError):
        if months:
            month, (day, year) = months[0], numbers[:2]
        elif numbers and numbers[0] > 31:
            year, month, day = numbers[:3]
        else:
            month, day, year = numbers[:3]
            month, day = (day, month) if is_day_first else (month, day)
        return datetime.date(year + 2000 if year < 100 else year, month, day)
    return None


def read_minutes(text: str) -> float:
    """Return the minutes in a time such as 225:07:02, 0 for a blank, and NaN for anything else."""
    if found := re.fullmatch(_DURATION, text.strip()):
        return int(found[1]) * 60 + int(found[2]) + float(found[3] or 0) / 60
    return 0.0 if text.strip() in ("", "0") else float("nan")
