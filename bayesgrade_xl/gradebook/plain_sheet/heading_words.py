"""What a heading's words suggest. Only `is_plainly_a_total` decides; the rest raise questions."""

import re
from functools import lru_cache

from bayesgrade_xl.gradebook.plain_sheet.stated import without_figures
from bayesgrade_xl.names import fold

_PLAIN_SUMS = {"total", "totals", "average", "avg", "overall", "weighted", "course", "current"}
_NO_SCORES = {"letter", "rank", "gpa"}
_MEASURES = {"grade", "score", "points", "pts", "mark", "marks", "percent", "percentage", "%"}
_MEASURES |= {
    "note",
    "endnote",
    "nota",
    "calificación",
    "voto",
    "cijfer",
    "ocena",
    "оценка",
    "成绩",
}
_FILLERS = {"grand", "class", "running", "earned", "possible", "out", "of", "unposted"}
_PERIODS = {"final", "term", "semester", "cumulative", "raw", "override", "finale"}
_SUMS = re.compile(
    r"(?:sub)?tota+l|ave?r?$|avg|averag|mean$|sum$|summ?[ae]$|m[eé]dia$|moy|prom|gesamt|schnitt"
    r"|durchschnitt|result|definitiva|ито[гж]|средн|сумма|[总總]|合[计計]|平均"
)
_STEPS = {"lowest", "highest", "best", "dropped", "curve", "curved", "adjusted", "scaled"}
_SECOND_CHANCE = (
    r"re-?(?:take|sit|do|test|submi|write|vision)|make[- ]?up|recup|rattrap"
    r"|wiederhol|nach(?:schr|kl|pr)|пересд|补考|追試"
)
_OPTIONAL = re.compile(
    rf"(?<![a-z])(?:({_SECOND_CHANCE})|extra\b|b[oô]n(?:us|o\b)|zusatz|бонус|加分)"
)
# "Exam 1 (with bonus)" and "Quiz 2 after retake" are required work, whose score includes the other.
_INCLUDES = re.compile(r"(?:\b(?:with|w|without|incl\w*|plus|and|after|before|no)\b|[+&])\W*$")
_OUT_OF = {"max", "maximum", "possible", "available"}


def words_of(name: str) -> list[str]:
    """Split a heading, leaving out a weight or points such as `(30%)`."""
    return re.findall(r"[^\W\d_]+|\d+|%", fold(without_figures(name)))


@lru_cache(maxsize=4096)
def series_of(name: str) -> tuple[str, ...]:
    """Return what `Quiz 1` and `Quiz 2 Score` have in common, or nothing if there is no number."""
    words = words_of(name)
    number = next((at for at, word in enumerate(words) if word.isdecimal()), None)
    return () if number is None else tuple(words[:number] or words[1:2] or ["#"])


def unnumbered(name: str) -> str:
    """Return the `quiz` of `Quiz 1`, or the whole name if it has no number."""
    return " ".join(series_of(name)) or name


def stem_of(name: str) -> list[str]:
    """Return the `homework` of `Homework Total Points`."""
    words = (word for word in words_of(name) if not _SUMS.match(word))
    return [word for word in words if word not in _MEASURES | _FILLERS | _PLAIN_SUMS | _STEPS]


def is_plainly_a_total(name: str) -> bool:
    """Say whether a heading, such as `Total` or `Course Grade`, can only sum up the course."""
    words = set(words_of(name))
    plain = _PLAIN_SUMS | _NO_SCORES | {"earned"}
    # A sheet that began as an export may still have totals such as `Quizzes Current Score`.
    is_copied = re.search(r" (?:current|unposted final) (?:score|points|grade)$", fold(name))
    return bool(is_copied or (words & plain and words <= plain | _MEASURES | _FILLERS))


def is_no_score(name: str) -> bool:
    """Say whether a heading is that of a letter or a rank."""
    return not _NO_SCORES.isdisjoint(words_of(name))


def may_be_course_total(name: str) -> bool:
    """Say whether a heading, such as `Final Grade` or `Term 1 Mark`, may sum up the course."""
    words = words_of(name)
    rest = {word for word in stem_of(name) if not word.isdecimal()} - _PERIODS - _NO_SCORES
    is_marked = any(
        each not in _PERIODS | _FILLERS | _STEPS and not each.isdecimal() for each in words
    )
    return is_marked and not rest and not (words[-1].isdecimal() and _PERIODS.isdisjoint(words))


@lru_cache(maxsize=4096)
def may_sum_up(name: str) -> bool:
    """Say whether a heading, such as `Quiz Ave` or `Lowest HW`, may sum up or adjust other work."""
    words = words_of(name)
    return any(_SUMS.match(word) or word in _STEPS or word == "%" for word in words)


def is_a_step(name: str) -> bool:
    """Say whether a heading is like `Lowest Quiz` or `Exam 1 Curved`."""
    return not _STEPS.isdisjoint(words_of(name))


def is_a_maximum(name: str) -> bool:
    """Say whether a heading is like `Maximum Grade` or `points_available`."""
    return not _OUT_OF.isdisjoint(words_of(name)) or fold(name) == "out of"


def says_optional(name: str) -> bool:
    """Say whether a heading calls its work extra credit, or a second chance."""
    found = _OPTIONAL.search(name := fold(name))
    return found is not None and not _INCLUDES.search(name[: found.start()])


def says_second_chance(name: str) -> bool:
    """Say whether a heading calls its work a retake, a resit or the like."""
    return any(found[1] for found in _OPTIONAL.finditer(fold(name)))


def without_second_chance(name: str) -> list[str]:
    """Return a heading's words and numbers, apart from any that says it is a retake."""
    text = re.sub(rf"(?<![a-z])(?:{_SECOND_CHANCE})[^\W\d]*", " ", fold(without_figures(name)))
    return re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+", text)
