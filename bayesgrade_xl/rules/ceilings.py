"""Ceilings: the most that any one score can count as."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.course import Change, Course, Work
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.phrases import percent
from bayesgrade_xl.course.reasons import from_to
from bayesgrade_xl.course.rule import ScoreRule
from bayesgrade_xl.policy.categories import CategoryPolicy
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.policy.rules import MissingFloor


class Ceilings(ScoreRule):
    """It comes before lateness, so that points over the ceiling cannot pay for a penalty."""

    key = "each_at_most"
    order = 55
    label = "Capped"

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        policy, categories, items = binding.policy, list(binding.categories.values()), []
        for number, category in enumerate(categories):
            floor = policy.floor if category.floor is None else category.floor
            lowest = floor.missing if isinstance(floor, MissingFloor) else floor
            if (category.each_at_most or policy.each_at_most or np.inf) <= (lowest or 0):
                problem = "'each_at_most' must be above the floor."
                binding.refuse(binding.place(number), problem, "Change one of them.")
        for at, item in enumerate(binding.items):
            own = None if item.category is None else categories[item.category].each_at_most
            if item.points and (ceiling := own or policy.each_at_most):
                binding.mark([at], ceiling=ceiling)
                items.append(at)
        return cls(tuple(items)) if items else None

    def apply(self, course: Course, work: Work, earned: Floats) -> tuple[Floats, list[Change]]:
        highest = [item.ceiling * item.points if item.ceiling else np.inf for item in course.items]
        capped = np.minimum(earned, highest)

        def wording(student: int, item: int) -> str:
            change = from_to(earned.item(student, item), highest[item])
            most = percent(course.items[item].ceiling or 0)
            return f"Lowered {change}, as a score counts as {most} at most."

        return capped, [Change("score_capped", capped < earned - 1e-9, wording, earned, capped)]

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        if policy.each_at_most:
            has_others = any(each.each_at_most for each in policy.categories_or_all.values())
            unless = ", except in a category that has its own limit" * has_others
            yield f"{_in_words(policy.each_at_most)}{unless}."

    @classmethod
    def describe_category(cls, category: CategoryPolicy) -> Iterator[str]:
        if category.each_at_most:
            yield f"{_in_words(category.each_at_most)}."


def _in_words(ceiling: float) -> str:
    return f"No score counts as more than {percent(ceiling)} of its item's points"
