"""What the names of items suggest: their kind of work, their series and their category."""

import re
from collections import Counter
from collections.abc import Sequence

from bayesgrade_xl.names import fold

EXAMS, OTHER = "Exams", "Other"

# The first that fits wins, so that "Final Project" is a project and "Lab Exam" an exam.
_KINDS = {
    "Extra Credit": r"extra credit|bonus",
    "Quizzes": r"quiz(?:zes)?",
    "Projects": r"projects?|presentations?",
    "Papers": r"papers?|essays?",
    "Homework": r"hws?|homeworks?|problem sets?|psets?",
    EXAMS: r"exams?|examinations?|mid-?terms?|finals?|tests?|prelims?",
    "Labs": r"labs?|laboratory",
    "Participation": r"participation|attendance|roll call|clickers?",
}
_KIND_PATTERNS = {
    kind: re.compile(rf"(?<![^\W\d_])(?:{words})(?![^\W\d_])") for kind, words in _KINDS.items()
}
ITEM_NUMBER = re.compile(r"\d+(?:[.-]\d+)*[a-z]?(?![^\W_])")


def kind_of(name: str) -> str | None:
    """Return the usual category for an item or a group of this name."""
    folded = fold(name)
    return next((kind for kind, words in _KIND_PATTERNS.items() if words.search(folded)), None)


def stem_of(name: str) -> str:
    """Return the words before an item's number, or after it if it comes first."""
    parts = (part.strip(" #:._-()*") for part in ITEM_NUMBER.split(" ".join(name.split())))
    return next(filter(None, parts), "")


def likeness(group: str, item: str) -> float:
    """Say, from 0 to 1, how far the names suggest that the item is in the group."""
    stem, title = fold(stem_of(item)), fold(stem_of(group))
    if len(stem) > 2 and len(title) > 2 and (title.startswith(stem) or stem.startswith(title)):
        return 1.0
    return 0.8 if kind_of(group) and kind_of(group) == kind_of(item) else 0.0


def suggests_exams(group: str, items: Sequence[str]) -> bool:
    """Say whether a group's name, or else most of its items' names, speak of exams."""
    kinds = [kind_of(item) for item in items]
    exams = kinds.count(EXAMS)
    if kind_of(group) == EXAMS:
        return exams > 0 or not any(kinds)
    return 2 * exams > len(items)


def groups_by_name(names: Sequence[str]) -> list[str]:
    """Return a category for each item, going by the names alone."""
    stems = [stem_of(name) for name in names]
    counts = Counter(map(fold, stems))
    spellings = {fold(stem): stem for stem in reversed(stems)}
    return [
        kind_of(stem)
        or kind_of(name)
        or (spellings[fold(stem)] if stem and counts[fold(stem)] > 1 else OTHER)
        for name, stem in zip(names, stems, strict=True)
    ]
