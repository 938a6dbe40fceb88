"""Writes a workbook's number as text, keeping what its format says that it means."""

import datetime
import re
from collections.abc import Callable
from functools import partial

Writer = Callable[[float], str]

_LITERAL = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[[^\]]*\]', re.DOTALL)
_ELAPSED = re.compile(r"\[(?:h+|m+|s+)\]", re.IGNORECASE)
_PADDING = re.compile(r'(?:"[^"0]*"|\\[^0]|[- 0])+')
_BUILT_IN = {
    **dict.fromkeys((9, 10, 67, 68), "0%"),
    **dict.fromkeys((*range(14, 18), 22, *range(27, 37), *range(50, 59), *range(71, 82)), "d"),
    **dict.fromkeys((*range(18, 22), 45, 46, 47), "[h]"),
}


def writer_for(number: int, code: str | None, from_1904: bool) -> Writer:
    """Return how to write numbers under a format, given its id and its code if it has one."""
    code = (code or _BUILT_IN.get(number, ""))[:255].partition(";")[0]
    bare = _LITERAL.sub("", code).lower().replace("general", "")
    if "%" in bare:
        return percentage
    if _ELAPSED.search(code) or (re.search("[hs]", bare) and not re.search("[dy]", bare)):
        return duration
    if re.search("[dmy]", bare):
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
    # Excel counts a 29 February 1900 that never was.
    first = (1904, 1, 1) if from_1904 else (1899, 12, 31 if days < 60 else 30)
    moment = datetime.datetime(*first) + datetime.timedelta(seconds=round(days * 86400))
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def _padded(mask: str, value: float) -> str:
    """Write an id as it is shown: 789 under `0000000` is 0000789."""
    places = mask.count("0")
    if not value.is_integer() or not 0 <= value < 10**places:
        return plain(value)
    digits = iter(plain(value).zfill(places))
    return "".join(next(digits) if each == "0" else each for each in mask)
