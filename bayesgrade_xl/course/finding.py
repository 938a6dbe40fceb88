"""Finds the columns or items that a policy's names and patterns mean."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

from bayesgrade_xl.course.model import Item
from bayesgrade_xl.errors import Place, Problem, did_you_mean, listed
from bayesgrade_xl.gradebook import Column
from bayesgrade_xl.gradebook.same_item import first_names
from bayesgrade_xl.names import fits, fold, matches
from bayesgrade_xl.policy import Policy

_Value = TypeVar("_Value")
_MOST_UNMATCHED_LETTERS = 3


class Finder:
    """Looks names up, and adds a problem to `unmatched` for each that means nothing.

    A name that `may_be_absent` goes to `notes` instead, unless it is a misspelling. With the
    `policy`, an item is also found by the other names that `same_item` gives it.
    """

    def __init__(
        self,
        things: Sequence[Column | Item],
        unmatched: list[Problem] | None = None,
        may_be_absent: Callable[[str], bool] = lambda _: False,
        notes: list[Problem] | None = None,
        policy: Policy | None = None,
    ) -> None:
        self.names = [thing.name for thing in things]
        self._folded = [fold(name) for name in self.names]
        self._on_sheet = [thing.on_sheet for thing in things]
        self._exact: dict[str, list[int]] = {}
        for index, thing in enumerate(things):
            # The whole heading tells apart two items of the same name.
            own = thing.on_sheet[1] if thing.on_sheet else thing.name
            for spelling in {self._folded[index], fold(thing.heading), fold(own)}:
                self._exact.setdefault(spelling, []).append(index)
        for other, first in first_names(policy).items() if policy else ():
            self._exact.setdefault(other, self.named(first))
        self._unmatched = [] if unmatched is None else unmatched
        self._may_be_absent = may_be_absent
        self._notes = [] if notes is None else notes

    def named(self, name: str) -> list[int]:
        """Return the things that have exactly this name."""
        return self._exact.get(fold(name), [])

    def matching(self, pattern: str) -> list[int]:
        """Return the things that a name or pattern fits, which may be none."""
        if "*" not in pattern:
            return self.named(pattern)
        folded = fold(pattern)
        names = enumerate(zip(self._folded, self._on_sheet, strict=True))
        return [index for index, (name, on_sheet) in names if fits(folded, name, on_sheet)]

    def on_several_sheets(self, names: Iterable[str], place: Place) -> Iterator[Problem]:
        """Find the names that are meant for one item, and that several terms' sheets have."""
        for name in names:
            found = {
                own[0]: self.names[at] for at in self.named(name) if (own := self._on_sheet[at])
            }
            if len(found) > 1:
                problem = f"'{name}' is on the sheets of {listed(list(found))}."
                fix = f"Write '{next(iter(found.values()))}', or '{name}*' for all of them."
                yield Problem(place, problem, fix)

    def find(self, patterns: Iterable[str], place: Place) -> list[int]:
        """Return the things that any of the patterns fits, in order."""
        found: set[int] = set()
        patterns = list(patterns)
        for pattern in patterns:
            if not (indexes := self.matching(pattern)):
                is_harmless = self._may_be_absent(pattern) and not self._is_misspelt(
                    pattern, patterns
                )
                problems = self._notes if is_harmless else self._unmatched
                problems.append(self.no_match(pattern, place))
            found.update(indexes)
        return sorted(found)

    def _is_misspelt(self, pattern: str, listed_with: list[str]) -> bool:
        """Say whether a name misspells one that the same list leaves out. HW 9 is not HW 8."""
        covered = {index for each in listed_with for index in self.matching(each)}
        others = (name for index, name in enumerate(self._folded) if index not in covered)
        return any(misspells(fold(pattern), name) for name in others)

    def no_match(self, pattern: str, place: Place) -> Problem:
        """Describe a name that fits nothing."""
        fix = (
            did_you_mean(pattern, self.names)
            or f"The items are: {listed(list(dict.fromkeys(self.names)))}. "
        )
        return Problem(place, f"'{pattern}' matches no item.", fix.strip())

    def values(
        self,
        by_pattern: Mapping[str, _Value],
        place_of: Callable[[str], Place],
        conflicts: list[Problem],
    ) -> dict[int, _Value]:
        """Return each thing's value from a map. A full name wins over a pattern."""
        values: dict[int, _Value] = {}
        settled_by: dict[int, str] = {}
        for pattern in sorted(by_pattern, key=lambda pattern: "*" in pattern):
            for index in self.find([pattern], place := place_of(pattern)):
                earlier = settled_by.setdefault(index, pattern)
                differs = values.setdefault(index, by_pattern[pattern]) != by_pattern[pattern]
                if differs and ("*" in earlier) == ("*" in pattern):
                    problem = f"'{self.names[index]}' fits both '{earlier}' and '{pattern}'."
                    conflicts.append(Problem(place, problem, "Give it an entry of its own."))
        return values


def misspells(typed: str, name: str) -> bool:
    """Say whether two folded names differ only in spacing, or in a letter or two."""
    if "*" in typed:
        return matches(typed.replace(" ", ""), name.replace(" ", ""))
    one, other = _letters(typed), _letters(name)
    shared = sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks())
    unmatched = len(one) + len(other) - 2 * shared
    return unmatched <= min(_MOST_UNMATCHED_LETTERS, shared / 2) and _labels(typed) == _labels(name)


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name))


def _labels(name: str) -> list[str]:
    """Return the numbers and lone letters, which tell the items of a series apart."""
    return [each.lstrip("0") for each in re.findall(r"\d+|\b(?:[^\W\d]|[ivx]+)\b", name)]
