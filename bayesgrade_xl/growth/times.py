"""Reads times, which are numbers or dates, and finds the occasions in them."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from bayesgrade_xl.arrays import Floats, Ints

_CLOCK = r"(?:[ T]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AP]M|Z|[-+]\d\d:?\d\d)?)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_CLOCK}", re.IGNORECASE)
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d){_CLOCK}", re.IGNORECASE)
_IN_WORDS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
ORDERS = ("month first", "day first")
_RETEST_SHARE = 0.3


def day_number(text: str, order: str) -> float:
    """Return a date as its day's number, or NaN if the text is not a date in this order."""
    with suppress(ValueError):
        if found := _YEAR_FIRST.fullmatch(text):
            return datetime.date(*map(int, found.groups())).toordinal()
        if found := _YEAR_LAST.fullmatch(text):
            first, second, year = map(int, found.groups())
            month, day = (second, first) if order == "day first" else (first, second)
            return datetime.date(year + 2000 * (year < 100), month, day).toordinal()
    for form in _IN_WORDS if re.search("[A-Za-z]{3}", text) else ():
        with suppress(ValueError):
            spaced = " ".join(re.split(r"[-,.\s]+", text))
            return datetime.datetime.strptime(spaced, form).toordinal()
    return np.nan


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
    return list(zip(ends, ends[1:], strict=False))


def _roundest(low: float, high: float) -> float:
    """Return a number of few digits near the middle."""
    middle = float(low + high) / 2
    rounded = (round(middle, digits) for digits in range(12))
    return next((each for each in rounded if abs(each - middle) < (high - low) / 6), middle) + 0.0
