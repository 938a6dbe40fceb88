"""How a sheet computes one of its columns from others. Columns are named by their positions."""

import math
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

WHOLES = (100, 10, 20, 1, 5)


class Recipe(NamedTuple):
    """A sum of scores in points, each times a factor, less the lowest of some."""

    factors: Mapping[int, float]
    drops: Mapping[tuple[int, ...], int] = {}
    """How many of the lowest are left out of each of these sets."""
    constant: float = 0.0

    @classmethod
    def sum_of(cls, terms: Iterable[tuple[float, "Recipe"]]) -> "Recipe":
        """Add up recipes, each times a number."""
        factors: dict[int, float] = {}
        drops: dict[tuple[int, ...], int] = {}
        constant = 0.0
        for times, recipe in (term for term in terms if term[0]):
            for column, factor in recipe.factors.items():
                factors[column] = factors.get(column, 0.0) + times * factor
            drops |= recipe.drops
            constant += times * recipe.constant
        return cls(factors, drops, constant)

    def full_marks(self, points: Mapping[int, float]) -> float:
        """Return what it gives a student who has these points, without its constant."""
        worth = {column: factor * points.get(column, 0) for column, factor in self.factors.items()}
        lost = (sorted(worth.get(at, 0) for at in some)[:n] for some, n in self.drops.items())
        return sum(worth.values()) - sum(map(sum, lost))

    def renumbered(self, numbers: Mapping[int, int]) -> "Recipe":
        """Return it with other numbers for its columns, and without those that get none."""
        own = self.only_of(numbers)
        drops = {tuple(numbers[at] for at in some): count for some, count in own.drops.items()}
        return Recipe({numbers[at]: each for at, each in own.factors.items()}, drops, self.constant)

    def only_of(self, kept: Container[int]) -> "Recipe":
        """Return it without some columns. One that could be dropped takes a drop with it."""
        drops = {}
        for some, count in self.drops.items():
            rest = tuple(at for at in some if at in kept)
            if (left := count - len(some) + len(rest)) > 0:
                drops[rest] = left
        return Recipe({k: x for k, x in self.factors.items() if k in kept}, drops, self.constant)

    @property
    def only_weighs(self) -> bool:
        """Whether it has no penalty and no curve, so that categories and weights can give it."""
        return abs(self.constant) < 1e-9 and min(self.factors.values(), default=0) > 0


class Derivation(NamedTuple):
    """What shows that a column is computed."""

    parts: tuple[int, ...]
    recipe: Recipe | None
    """None for a letter, a rank, or any other step that is not a sum."""
    is_sure: bool
    """It is a formula, or it holds for too many students to be chance."""
    is_formula: bool = False
    is_rough: bool = False
    """Its factors were fitted, and are not round numbers."""


def is_whole(full_marks: float) -> bool:
    """Say whether a figure is the top of a usual scale, such as 100 or 20."""
    return any(math.isclose(full_marks, each, rel_tol=0.003) for each in WHOLES)


def sources_of(column: int, derivations: Mapping[int, Derivation]) -> set[int]:
    """Return every column that a column is computed from, through any number of steps."""
    found: set[int] = set()
    waiting = [column]
    while waiting:
        if derivation := derivations.get(waiting.pop()):
            waiting += set(derivation.parts) - found
            found.update(derivation.parts)
    return found - {column}


def spelt_out(
    column: int, derivations: Mapping[int, Derivation], most_steps: int = 8
) -> Recipe | None:
    """Return a column's recipe in terms of columns that are not computed, if it has one."""
    if column not in derivations:
        return Recipe({column: 1.0})
    recipe = derivations[column].recipe
    if recipe is None or not most_steps:
        return None
    terms = [(1.0, Recipe({}, {}, recipe.constant))]
    inner: dict[int, Recipe] = {}
    for part, factor in recipe.factors.items():
        if (own := spelt_out(part, derivations, most_steps - 1)) is None:
            return None
        inner[part] = own
        terms.append((factor, own))
    for some, count in recipe.drops.items():
        # A percentage of one item can be dropped as that item, but a whole category cannot.
        if any(len(inner[part].factors) != 1 for part in some):
            return None
        terms.append((1.0, Recipe({}, {tuple(min(inner[part].factors) for part in some): count})))
    return Recipe.sum_of(terms)
