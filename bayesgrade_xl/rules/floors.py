"""Floors: the least that a score, or just a blank, can count as."""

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

FLOORED = "floored"


class Floors(ScoreRule):
    """A category's own floor takes the place of the course's. Extra credit has none."""

    key = "floor"
    order = 75
    label = "Raised to the floor"

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        policy, items = binding.policy, []
        for number, category in enumerate(binding.categories.values()):
            is_own = category.floor is not None
            if (floor := category.floor if is_own else policy.floor) is None:
                continue
            place = binding.place(number, cls.key) if is_own else policy.place(cls.key)
            members = [
                at
                for at in binding.members(number)
                if binding.items[at].points and not binding.items[at].extra_credit
            ]
            items += members
            if is_own and category.extra_credit is True:
                binding.refuse(place, "A floor leaves extra credit alone.", "Remove it.")
            if not isinstance(floor, MissingFloor):
                binding.mark(members, floor=floor, missing_floor=floor)
                continue
            binding.mark(members, missing_floor=floor.missing)
            if floor.missing:
                problem = f"A score under {percent(floor.missing)} counts for less than a blank."
                binding.note(place, problem, f"'floor: {percent(floor.missing)}' lifts both.")
        return cls(tuple(sorted(items))) if items else None

    def apply(self, course: Course, work: Work, earned: Floats) -> tuple[Floats, list[Change]]:
        lifted = floored(course, work, earned)

        def wording(student: int, item: int) -> str:
            before, after = earned.item(student, item), lifted.item(student, item)
            floor = percent(after / course.items[item].points)
            return f"Raised {from_to(before, after)}, the floor of {floor}."

        return lifted, [Change(FLOORED, lifted > earned + 1e-9, wording, earned, lifted)]

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        if policy.floor is not None:
            has_others = any(each.floor is not None for each in policy.categories_or_all.values())
            unless = ", except in a category that has its own floor" * has_others
            yield f"{_in_words(policy.floor)}{unless}. Extra credit has no floor."

    @classmethod
    def describe_category(cls, category: CategoryPolicy) -> Iterator[str]:
        if category.floor is not None:
            yield f"{_in_words(category.floor)}."


def floored(course: Course, work: Work, earned: Floats) -> Floats:
    """Return the scores, with each that counts lifted to its floor."""
    if all(item.missing_floor is None for item in course.items):
        return earned
    # Where there is no floor this is NaN, which no score is under.
    shares = np.array([(item.floor, item.missing_floor) for item in course.items], dtype=float)
    lowest = np.where(work.scored, *(shares.T * course.points))
    return np.where(work.changeable & (earned < lowest), lowest, earned)


def _in_words(floor: float | MissingFloor) -> str:
    if isinstance(floor, MissingFloor):
        return f"Missing work that would count as 0 counts as {percent(floor.missing)}"
    return f"No score counts as less than {percent(floor)}, not even that of missing work"
