"""How a course is put together: the tree of its weights, and the tracks that students are on."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple


class Group(NamedTuple):
    """A node in the tree of weights: the course, a term, a parent category or a category.

    Under `terms`, the course's parts are the terms, and each term has a tree of its own, with
    only the categories that have items in it. A term that has not begun has no parts.
    """

    name: str
    """As the policy has it, without the term's. The course's is empty."""
    weight: float | None
    """Its percentage of its parent, by the course's own weights. None where points decide."""
    parts: tuple["Group", ...]
    categories: range
    """The leaves beneath it, as indexes into Course.categories. A category has just itself."""
    drop_lowest: int = 0
    """Like `keep_best`, this is among a parent's parts. A Category has those among its items."""
    keep_best: int | None = None

    @property
    def span(self) -> slice:
        """Picks its columns from an array of students by categories."""
        return slice(self.categories.start, self.categories.stop)

    @property
    def by_points(self) -> bool:
        """Whether its parts weigh by their counted points."""
        return any(part.weight is None for part in self.parts)

    def descendants(self, depth: int = 0) -> Iterator[tuple[int, "Group"]]:
        """Yield all that is beneath it with its depth, from 0, and each parent before its parts."""
        for part in self.parts:
            yield depth, part
            yield from part.descendants(depth + 1)

    def without_drops(self) -> "Group":
        """Return the same tree with every part kept."""
        parts = tuple(part.without_drops() for part in self.parts)
        return self._replace(parts=parts, drop_lowest=0, keep_best=None)

    def path_to(self, category: int) -> tuple["Group", ...]:
        """Return the groups beneath this one that lead to a category, which is the last of them."""
        part = next((each for each in self.parts if category in each.categories), None)
        return (part, *part.path_to(category)) if part else ()


class Weighting(NamedTuple):
    """One set of weights, as percentages."""

    name: str
    weights: tuple[float, ...]
    """Each category's part of its term, or of a course without terms, when all have scores.

    Where points decide among a parent's parts, this goes by the points that are planned.
    """
    top_level: Mapping[str, float]
    """The weight of each top-level category, by name."""


class Track(NamedTuple):
    """The weights and letters by which some students are graded.

    The first track is the course's own, and has no name. Another one repeats whatever it does
    not replace. A student's letter is always an index into the letters of their own track.
    """

    name: str
    weightings: tuple[Weighting, ...]
    """Each student gets the best of these. Empty where points decide."""
    counts: tuple[bool, ...]
    """Which of Course.categories have any weight."""
    letters: tuple[str, ...]
    """Best first."""
    cutoffs: tuple[float, ...]
    """The lowest grade of each letter, on the scale of `grade_out_of`."""
    pass_cutoff: float
    """The lowest grade that passes, on the same scale."""
    caps: tuple[int, ...]
    """For each of the course's own letters, the letter that a cap at it means here."""

    @property
    def lowest_pass(self) -> int:
        """The letter that the pass mark earns. Every later letter fails."""
        return sum(cutoff > self.pass_cutoff for cutoff in self.cutoffs)
