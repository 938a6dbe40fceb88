"""Reads the text of a score cell."""

import re
from collections.abc import Iterable

from bayesgrade_xl.gradebook.model import Entry, State
from bayesgrade_xl.names import fold

_WORDS = {
    "": State.BLANK,
    "ex": State.EXCUSED,
    "excused": State.EXCUSED,
    "exempt": State.EXCUSED,
    "n/a": State.NOT_ASSIGNED,
    "needs grading": State.PENDING,
    "pending": State.PENDING,
}
_NUMBER = {
    ".": re.compile(r"([-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)\.?\d*|\.\d+)) ?(%?)"),
    ",": re.compile(r"([-+]?(?:(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+),?\d*|,\d+)) ?(%?)"),
}


def read_entry(text: str, decimal_mark: str) -> Entry:
    """Return what a cell's text means. What is not understood is UNREADABLE, never blank."""
    word = fold(text)
    if found := _NUMBER[decimal_mark].fullmatch(word):
        digits = found[1].replace("," if decimal_mark == "." else ".", "").replace(",", ".")
        return Entry(text, State.SCORED, float(digits), bool(found[2]))
    return Entry(text, _WORDS.get(word, State.UNREADABLE))


def decimal_mark_of(texts: Iterable[str]) -> str:
    """Return the decimal mark under which more of the texts are numbers."""
    folded = [fold(text) for text in texts if "," in text or "." in text]
    return max(".,", key=lambda mark: sum(bool(_NUMBER[mark].fullmatch(text)) for text in folded))
