"""Reads the text of a score cell. Whether 1,234 is about one or a thousand is never guessed."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook.model import Entry, State
from bayesgrade_xl.names import fold
from bayesgrade_xl.spreadsheet.grid import UNCALCULATED, Grid

WORDS = {
    "": State.BLANK,
    **dict.fromkeys(("ex", "ex.", "exc", "exc.", "excused", "excuse"), State.EXCUSED),
    **dict.fromkeys(("exempt", "exempted", "waived"), State.EXCUSED),
    **dict.fromkeys(("n/a", "not assigned"), State.NOT_ASSIGNED),
    **dict.fromkeys(("pending", "needs grading", "needs marking", "in progress"), State.PENDING),
}
"""The words that mean the same in every layout, folded."""

NO_VALUE = {"-", "--", "–", "—", "?", "n/a", "N/A", "none", "None", "NULL", "nan", "TBD"}
"""What people and programs write where a student has no id."""

_TWO_WAYS = re.compile(r"\W*[1-9]\d{0,2}([.,])\d{3}\W*")
"""A number whose one sign may mark decimals or thousands."""

_OTHER = {".": ",", ",": "."}
_PLAIN = {".": re.compile(r"[0-9]{1,15}(?:\.[0-9]+)?"), ",": re.compile(r"[0-9]{1,15}(?:,[0-9]+)?")}
# By decimal mark: the sign, the whole part, the decimals, the exponent and the percent sign.
_NUMBER = {
    mark: rf"([-+]?)([1-9]\d{{0,2}}(?:[{other} '’]\d{{3}}){{1,4}}|\d{{1,15}}|(?=[{mark}]\d))"
    rf"(?:[{mark}](\d*))?([eE][-+]?\d\d?)? ?(%?)"
    for mark, other in _OTHER.items()
}
# Only these signs are replaced, as Unicode's NFKC would turn 8 with the footnote ¹ into 81.
_ASCII_SIGNS = str.maketrans("．，％＋－−٫٪", ".,%+--.%")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a\u202c\u2060\ufeff]")
_FORCED_TEXT = re.compile(r'(?s)="(.*)"|\'([-+=@\d].*)')
_UNMARKED = r"(?:needs grading|needs marking|in progress) ?\(.*\)"
_ERROR = re.compile(r"(?i)#[^\s#]+[!?]|#N/[AVD]|#NV|#GETTING_DATA|Err:\d+|#{3,}")
_DATE = (
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?: .*)?|\d+:\d\d(?::\d\d)?(?: [ap]m)?"
    r"|\d{1,2}[-. ]+[^\W\d_]{3}(?:[- ]\d+)?|[^\W\d_]{3}-\d{1,2}"
)
_FRACTION = re.compile(r"([\d.,]{1,12}) ?/ ?([\d.,]{1,12})")
_ROWS_TRIED_FIRST = 20

_MEANINGS = {
    **dict.fromkeys(("complete", "completed", "done", "pass", "present"), "100%"),
    **dict.fromkeys(("missing", "not submitted"), "0"),
    **dict.fromkeys(("absent", "abs", "late", "incomplete", "inc", "fail"), "pending"),
}
# Alone, these may mean a grade that is held open, or a low mark that is not 0.
_OPPOSITES = {"incomplete": {"complete", "completed"}, "fail": {"pass"}, "absent": {"present"}}


def tidy(text: str) -> str:
    """Remove stray spaces, and the quoting in `="007"` or `'007` that keeps a number as text."""
    text = (text if text.isascii() else _INVISIBLE.sub("", text)).strip()
    if text.startswith(("=", "'")) and (found := _FORCED_TEXT.fullmatch(text)):
        return (found[2] or found[1].replace('""', '"')).strip()
    return text


def is_failure(text: str) -> bool:
    """Say whether a text is a formula's error, or stands for a formula with no stored value."""
    return text.startswith(("#", "Err:")) and bool(_ERROR.fullmatch(text))


def read_entry(text: str, decimal_mark: str) -> Entry:
    """Return what a cell's text means. What is not understood is UNREADABLE, never blank."""
    if _PLAIN[decimal_mark].fullmatch(text):
        return Entry(text, State.SCORED, float(text.replace(",", ".")))
    bare = " ".join(tidy(text).translate(_ASCII_SIGNS).split())
    if found := re.fullmatch(_NUMBER[decimal_mark], bare):
        sign, whole, fraction, exponent, percent = found.groups("")
        digits = "".join(filter(str.isdecimal, whole))
        amount = float(f"{sign}{digits}.{fraction}{exponent}")
        return Entry(text, State.SCORED, amount, bool(percent))
    word = fold(bare)
    if word in WORDS or re.fullmatch(_UNMARKED, word):
        return Entry(text, WORDS.get(word, State.PENDING))
    return unreadable(text, *_problem_and_fix(bare[:60]))


def unreadable(text: str, problem: str, fix: str) -> Entry:
    """Make the entry for a text that is an error wherever it is graded."""
    return Entry(text, State.UNREADABLE, problem=problem, fix=fix)


def _problem_and_fix(text: str) -> tuple[str, str]:
    if text == UNCALCULATED or (text.startswith("=") and len(text) > 1):
        fix = "Open the file in a spreadsheet program, let it calculate, and save it."
        return "Holds a formula with no stored value.", fix
    if is_failure(text):
        return f"Holds the error {text}.", "Correct the formula, or type the score."
    if re.fullmatch(_DATE, text.lower()):
        fix = "A spreadsheet may have made it from a score. Retype it in a cell set to Number."
        return f"'{text}' is a date or a time, not a score.", fix
    if _FRACTION.fullmatch(text):
        fix = "Type the points earned alone, or a percentage."
        return f"'{text}' is not out of the item's points.", fix
    return "", ""


class Notation(NamedTuple):
    """How one file writes numbers."""

    mark: str
    """The decimal mark that it mostly uses."""
    two_ways: Mapping[str, str]
    """For the sign in 1.234 or 1,234, the decimal mark to read it under, where that is known."""

    def read(self, text: str) -> Entry:
        """Return what a cell means. 8.5 and 8,5 each have one meaning, whatever the file."""
        if found := _TWO_WAYS.fullmatch(text):
            if mark := found[1] if "%" in text else self.two_ways.get(found[1]):
                return read_entry(text, mark)
            problem = f"'{text.strip()}' can be read two ways: '{found[1]}' may mark thousands."
            fix = "Put 'decimal: dot' or 'decimal: comma' in the policy."
            return unreadable(text, problem, fix)
        entry = read_entry(text, self.mark)
        return read_entry(text, _OTHER[self.mark]) if entry.state is State.UNREADABLE else entry

    def number(self, text: str) -> float | None:
        entry = self.read(text)
        return entry.amount if entry.state is State.SCORED else None


def as_fraction(text: str, notation: Notation) -> tuple[float, float] | None:
    """Return the 18 and the 20 of `18/20`. Only its column can show that it is not a date."""
    found = _FRACTION.fullmatch(tidy(text)) if "/" in text else None
    earned, possible = map(notation.number, found.groups()) if found else (None, None)
    return (earned, possible) if earned is not None and possible else None


def is_date(text: str) -> bool:
    """Say whether a text is written like a date or a time."""
    return bool(re.fullmatch(_DATE, tidy(text).lower()))


def rounding_of(numbers: Floats) -> float:
    """Return how far numbers may be from those that they were rounded from."""
    numbers = numbers[~np.isnan(numbers)]
    for step in (1, 0.1, 0.01):
        if np.allclose(numbers / step, np.round(numbers / step), rtol=0, atol=1e-6):
            return step / 2
    return 0.0005


def notation_of(
    grid: Grid, declared: str | None = None, first_row: int = 0, skipped: Collection[int] = ()
) -> Notation:
    """Go by the policy's `decimal`, or else by the numbers outside the skipped columns."""
    if declared:
        mark = {"dot": ".", "comma": ","}[declared]
        return Notation(mark if grid.format == "csv" else ".", dict.fromkeys(".,", mark))
    rows = grid.rows[first_row:]
    if grid.format != "csv":
        # A workbook's real numbers always come with a dot, so only commas show how it types text.
        return Notation(".", {",": ","} if _uses(",", _texts(rows, skipped)) else {".": "."})
    for part in (rows[:_ROWS_TRIED_FIRST], rows[_ROWS_TRIED_FIRST:]):
        texts = _texts(part, skipped)
        dots, commas = _uses(".", texts), _uses(",", texts)
        if dots or commas:
            mark = "," if commas > dots else "."
            return Notation(mark, dict.fromkeys(mark if dots and commas else ".,", mark))
    return Notation(",", {}) if grid.dialect.delimiter == ";" else Notation(".", {".": "."})


def _uses(mark: str, texts: set[str]) -> int:
    """Count the texts that are numbers under this decimal mark only."""
    telling = (text for text in texts if mark in text and not _TWO_WAYS.fullmatch(text))
    return sum(read_entry(text, mark).state is State.SCORED for text in telling)


def _texts(rows: Iterable[list[str]], skipped: Collection[int]) -> set[str]:
    columns = (cells for at, cells in enumerate(zip(*rows, strict=True)) if at not in skipped)
    return set(chain.from_iterable(columns))


def is_usual(word: str) -> bool:
    """Say whether a word is a letter, a sign or a common mark, which any gradebook may have.

    Any other word may be a remark about one student, so it is kept out of what others will read.
    """
    return fold(word) in _MEANINGS or bool(re.fullmatch(r"[^\W\d_][+-]?|\W+", word.strip()))


def guess_meanings(words: Collection[str]) -> dict[str, str]:
    """Return a meaning for each usual word, of these folded ones. In doubt it is `pending`."""
    return {
        word: "0" if _OPPOSITES.get(word, set()) & set(words) else _MEANINGS.get(word, "pending")
        for word in sorted(words)
        if is_usual(word) and word[0].isalpha()
    }
