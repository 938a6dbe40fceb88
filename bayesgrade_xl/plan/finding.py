"""Finds the columns or items that a policy's names and patterns mean."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from bayesgrade_xl.errors import Problem, did_you_mean, listed
from bayesgrade_xl.gradebook import Column
from bayesgrade_xl.names import fold, matches
from bayesgrade_xl.plan.model import Item

_Value = TypeVar("_Value")


class Finder:
    """Looks names up, and adds a problem to `unmatched` for each that means nothing."""

    def __init__(self, things: Sequence[Column | Item], unmatched: list[Problem]) -> None:
        self._names = [thing.name for thing in things]
        self._folded = [fold(name) for name in self._names]
        self._exact: dict[str, list[int]] = {}
        for index, thing in enumerate(things):
            # The whole heading tells apart two items of the same name.
            for spelling in {self._folded[index], fold(thing.heading)}:
                self._exact.setdefault(spelling, []).append(index)
        self._unmatched = unmatched

    def named(self, name: str) -> list[int]:
        """Return the things that have exactly this name."""
        return self._exact.get(fold(name), [])

    def matching(self, pattern: str) -> list[int]:
        """Return the things that a name or pattern fits, which may be none."""
        if "*" not in pattern:
            return self.named(pattern)
        folded = fold(pattern)
        return [index for index, name in enumerate(self._folded) if matches(folded, name)]

    def find(self, patterns: Iterable[str], place: str) -> list[int]:
        """Return the things that any of the patterns fits, in order."""
        found: set[int] = set()
        for pattern in patterns:
            if not (indexes := self.matching(pattern)):
                self._unmatched.append(self.no_match(pattern, place))
            found.update(indexes)
        return sorted(found)

    def no_match(self, pattern: str, place: str) -> Problem:
        """Describe a name that fits nothing."""
        fix = did_you_mean(pattern, self._names) or f"The items are: {listed(self._names)}. "
        return Problem(place, f"'{pattern}' matches no item.", fix.strip())

    def values(
        self, by_pattern: Mapping[str, _Value], place: str, conflicts: list[Problem]
    ) -> dict[int, _Value]:
        """Return each thing's value from a map. A full name wins over a pattern."""
        values: dict[int, _Value] = {}
        settled_by: dict[int, str] = {}
        for pattern in sorted(by_pattern, key=lambda pattern: "*" in pattern):
            for index in self.find([pattern], place):
                earlier = settled_by.setdefault(index, pattern)
                differs = values.setdefault(index, by_pattern[pattern]) != by_pattern[pattern]
                if differs and ("*" in earlier) == ("*" in pattern):
                    problem = f"'{self._names[index]}' fits both '{earlier}' and '{pattern}'."
                    conflicts.append(Problem(place, problem, "Give it an entry of its own."))
        return values
