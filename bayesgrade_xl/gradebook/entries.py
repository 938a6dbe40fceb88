"""Reads the text of a score cell."""

import re
from collections.abc import Iterable

from bayesgrade_xl.gradebook.model import Entry, State
from bayesgrade_xl.names import fold
from bayesgrade_xl.spreadsheet.grid import UNCALCULATED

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

TWO_WAYS = re.compile(r"\W*[1-9]\d{0,2}([.,])\d{3}\W*")
"""A number whose one sign may mark decimals or thousands."""

_PLAIN = {".": re.compile(r"[0-9]{1,15}(?:\.[0-9]+)?"), ",": re.compile(r"[0-9]{1,15}(?:,[0-9]+)?")}
# By decimal mark: the sign, the whole part, the decimals, the exponent and the percent sign.
_NUMBER = {
    mark: rf"([-+]?)([1-9]\d{{0,2}}(?:[{other} '’]\d{{3}}){{1,4}}|\d{{1,15}}|(?=[{mark}]\d))"
    rf"(?:[{mark}](\d*))?([eE][-+]?\d\d?)? ?(%?)"
    for mark, other in (".,", ",.")
}
# Only these signs are replaced, as Unicode's NFKC would turn 8 with the footnote ¹ into 81.
_ASCII_SIGNS = str.maketrans("．，％＋－−٫٪", ".,%+--.%")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))
_FORCED_TEXT = re.compile(r'(?s)="(.*)"|\'([-+=@\d].*)')
_UNMARKED = r"(?:needs grading|needs marking|in progress) ?\(.*\)"
_ERROR = re.compile(r"(?i)#[^\s#]+[!?]|#N/[AVD]|#NV|#GETTING_DATA|Err:\d+|#{3,}")
_DATE = (
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?: .*)?|\d+:\d\d(?::\d\d)?(?: [ap]m)?"
    r"|\d{1,2}[-. ]+[^\W\d_]{3}(?:[- ]\d+)?|[^\W\d_]{3}-\d{1,2}"
)


def tidy(text: str) -> str:
    """Remove stray spaces, and the quoting in `="007"` or `'007` that keeps a number as text."""
    text = text.translate(_INVISIBLE).strip()
    if found := _FORCED_TEXT.fullmatch(text):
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
        return Entry(
            text, State.SCORED, float(f"{sign}{digits}.{fraction}{exponent}"), bool(percent)
        )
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
    if re.fullmatch(r"[\d.,]+ ?/ ?[\d.,]+", text):
        return f"'{text}' is not a score.", "Type the points earned alone, or a percentage."
    return "", ""


def marks_used(texts: Iterable[str]) -> dict[str, int]:
    """Count the distinct texts that are numbers under one decimal mark only."""
    seen = dict.fromkeys(".,", 0)
    for text in set(texts):
        for mark in seen:
            if mark in text and not TWO_WAYS.fullmatch(text):
                seen[mark] += read_entry(text, mark).state is State.SCORED
    return seen
