"""Curves: the same change to every marked score on an item."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.course import Change, Course, Item, Work
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.phrases import amount, named
from bayesgrade_xl.course.reasons import from_to
from bayesgrade_xl.course.rule import ScoreRule
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.policy.rules import Curve


@dataclass(frozen=True)
class Curves(ScoreRule):
    """A score is multiplied, then added to, and lifted no further than `up_to`."""

    key = "curves"
    order = 50
    label = "Curved"

    by_item: Mapping[int, Curve]

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        policy, place_of = binding.policy, partial(binding.policy.place, cls.key)
        by_item = binding.finder().values(policy.curves, place_of, binding.problems)
        for index, curve in by_item.items():
            item = binding.items[index]
            if item.points and item.column is not None and not binding.is_example:
                for problem, fix in _in_another_unit(policy, item, curve):
                    name = next(key for key, each in policy.curves.items() if each is curve)
                    binding.refuse(place_of(name), problem, fix)
        return cls(tuple(sorted(by_item)), by_item) if by_item else None

    def apply(self, course: Course, work: Work, earned: Floats) -> tuple[Floats, list[Change]]:
        curved = earned.copy()
        for index, curve in self.by_item.items():
            scores, points = earned[:, index], course.items[index].points
            lifted = scores * curve.multiply + curve.add.points(points)
            limit = curve.up_to.points(points) if curve.up_to else np.inf
            lifted = np.clip(lifted, np.minimum(scores, 0), np.maximum(scores, limit))
            curved[:, index] = np.where(work.scored[:, index], lifted, scores)

        def wording(*cell: int) -> str:
            return f"Curved {from_to(earned.item(cell), curved.item(cell))}."

        return curved, [Change("curved", curved != earned, wording, earned, curved)]

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        for name, curve in policy.curves.items():
            steps = [f"multiplied by {curve.multiply:g}"] * (curve.multiply != 1)
            if curve.add.amount:
                verb = "raised" if curve.add.amount > 0 else "lowered"
                size = amount(curve.add._replace(amount=abs(curve.add.amount)))
                steps.append(f"{verb} by {size}{' of the points possible' * curve.add.is_percent}")
            limit = f", up to {amount(curve.up_to)}" if curve.up_to else ""
            yield f"Each marked score on {named([name])} is {' and then '.join(steps)}{limit}."

    @classmethod
    def named_items(cls, policy: Policy) -> Iterable[str]:
        return policy.curves


def _in_another_unit(policy: Policy, item: Item, curve: Curve) -> Iterator[tuple[str, str]]:
    """Yield the problem and the fix for each amount that can only be meant as a percentage."""
    name, points = item.name, item.points
    added = curve.add.points(points)
    limit = curve.up_to.points(points) if curve.up_to else points
    if added > points or 0 < added < points / 500:
        problem = f"The curve adds {added:g} points to '{name}', which has {points:g}."
        yield problem, "A percentage needs its sign, like 5%."
    if not points / 10 < limit <= points * max(policy.score_range[1], 2):
        problem = f"The curve's 'up_to' is {limit:g} points, and '{name}' has {points:g}."
        yield problem, "A percentage needs its sign, like 100%."
    if points * curve.multiply + added <= points / 4:
        problem = f"The curve takes full marks on '{name}' to a quarter or less."
        yield problem, "To lift scores by a tenth, multiply by 1.1."
