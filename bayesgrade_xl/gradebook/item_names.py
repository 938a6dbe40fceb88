"""What the names of items suggest: their kind of work, and patterns that pick them out."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.gradebook import Column, Role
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
_NUMBER = re.compile(r"\d+(?:[.-]\d+)*[a-z]?(?![^\W_])")
_LONGEST = 400


def kind_of(name: str) -> str | None:
    """Return the usual category for an item or a group of this name."""
    folded = fold(name)
    return next((kind for kind, words in _KIND_PATTERNS.items() if words.search(folded)), None)


def stem_of(name: str) -> str:
    """Return the words before an item's number, or after it if it comes first."""
    parts = (part.strip(" #:._-()*") for part in _NUMBER.split(" ".join(name.split())))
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


class Picker:
    """Words a policy's lists of items, so that each means exactly the columns intended."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns, self._finder = columns, Finder(columns)

    def exactly(self, at: int, allowed: Collection[int] = ()) -> str:
        """Return a name for one column, which means no other but those allowed."""
        column = self._columns[at]
        spellings = [" ".join(text.split()) for text in (column.name, column.heading)]
        # Names are compared in a form in which a full-width star is a star, but no wildcard.
        spellings += [text.replace("*", "＊") for text in spellings]
        spellings = [
            text if len(text) <= _LONGEST else text[:_LONGEST] + "*" for text in spellings if text
        ]
        fitting = (text for text in spellings if at in self._meant(text) <= {at, *allowed})
        return next(fitting, spellings[-1])

    def patterns(self, members: Sequence[int]) -> list[str]:
        """Return few patterns for the columns, which next week's columns are likely to fit."""
        wanted, left, chosen = set(members), set(members), []
        for at in members:
            if at not in left:
                continue
            for pattern, fewest in _generalisations(" ".join(self._columns[at].name.split())):
                meant = self._meant(pattern)
                is_sure = not any(self._columns[each].doubt for each in meant)
                if at in meant and meant <= wanted and len(meant) >= fewest and is_sure:
                    break
            else:
                pattern = self.exactly(at, wanted)
            chosen.append(pattern)
            left -= self._meant(pattern)
        return chosen

    def _meant(self, pattern: str) -> set[int]:
        found = self._finder.matching(pattern)
        named = self._finder.named(pattern)
        return {at for at in found if at in named or self._columns[at].role is not Role.SUMMARY}


def _generalisations(name: str) -> Iterator[tuple[str, int]]:
    """Yield patterns for a name, each with the fewest items that make it more than chance."""
    if len(name) > _LONGEST:
        return
    if number := _NUMBER.search(name):
        before, after = name[: number.start()], name[number.end() :]
        is_word = sum(map(str.isalpha, before)) > 1 and not any(map(str.isdigit, before))
        if is_word:
            yield before + "*", 1 if kind_of(before) else 2
        if is_word or sum(map(str.isalpha, after)) > 2:
            yield _NUMBER.sub("*", name), 2
    first, *others = name.split(" ")
    if others and len(first) > 2:
        yield f"{first} *", 2 if kind_of(first) else 3
    if others and kind_of(others[-1]):
        yield f"* {others[-1]}", 2
