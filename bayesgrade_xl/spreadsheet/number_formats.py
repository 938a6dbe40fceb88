"""Writes a workbook's number as text, keeping what its format says that it means."""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

Writer = Callable[[float], str]

_LITERAL = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[[^\]]*\]', re.DOTALL)
_PADDING = re.compile(r'(?:"[^"0]*"|\\[^0]|[- 0])+')
# openpyxl lacks the built-in formats of East Asia and Thailand.
_BUILT_IN = {
    **dict.fromkeys((67, 68), "0%"),
    **dict.fromkeys((*range(27, 37), *range(50, 59), *range(71, 82)), "d"),
    **BUILTIN_FORMATS,
}


@lru_cache  # Thousands of styles may share a few formats.
def writer_for(number: int, code: str | None, from_1904: bool) -> Writer:
    """Return how to write numbers under a format, given its id and its code if it has one."""
    code = (code or _BUILT_IN.get(number, ""))[:255].partition(";")[0]
    bare = _LITERAL.sub("", code).lower()
    if "%" in bare:
        return percentage
    if is_timedelta_format(code) or (re.search("[hs]", bare) and not re.search("[dy]", bare)):
        return duration
    if is_date_format(bare):
        return partial(_date, from_1904=from_1904)
    if re.search(r'0 ?(?:" ?%"|\\%)', code):
        return lambda value: f"{plain(value)}%"
    if bare.count("0") > 1 and _PADDING.fullmatch(code):
        return partial(_padded, _LITERAL.sub(lambda found: found[1] or found[2] or "", code))
    return plain


def plain(value: float) -> str:
    """Write the 15 digits that a spreadsheet keeps, and so 0.3 for 0.1 + 0.2."""
    if value.is_integer() and abs(value) < 1e20:
        return f"{value:.0f}"
    text = f"{value:.15g}"
    # Typed as text, 1.234 may mean a thousand and more. A real number must not look like that.
    return text + "0" if text[-4:-3] == "." and 1 <= abs(value) < 1000 else text


def percentage(value: float) -> str:
    """Write 0.85 as 85%."""
    return f"{value * 100:.15g}%"


def duration(days: float) -> str:
    """Write hours, minutes and seconds."""
    if not 0 <= days < 1e6:
        return "#NUM!"
    minutes, seconds = divmod(round(days * 86400), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def _date(days: float, from_1904: bool) -> str:
    if not 0 <= days < 2.9e6:
        return "#NUM!"
    # Before day 1, openpyxl would give a time of day and no date.
    days = max(round(days * 86400) / 86400, 1)
    return iso_date(str(from_excel(days, MAC_EPOCH if from_1904 else WINDOWS_EPOCH)))


def iso_date(moment: str) -> str:
    """Write a stored moment to the second, and without its time if that is midnight."""
    return moment[:19].replace("T", " ").removesuffix(" 00:00:00")


def _padded(mask: str, value: float) -> str:
    """Write an id as it is shown: 789 under `0000000` is 0000789."""
    places = mask.count("0")
    if not value.is_integer() or not 0 <= value < 10**places:
        return plain(value)
    digits = iter(plain(value).zfill(places))
    return "".join(next(digits) if each == "0" else each for each in mask)
