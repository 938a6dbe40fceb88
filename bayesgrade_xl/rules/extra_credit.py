"""Extra credit: items that add points but no points possible, and categories on top of the 100."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.course import Course
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.phrases import named, short
from bayesgrade_xl.course.reasons import Reasons, reasons_where
from bayesgrade_xl.course.rule import Rule
from bayesgrade_xl.names import fold, matches
from bayesgrade_xl.policy.categories import CategoryPolicy
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.policy.roles import EXTRA_CREDIT

_ADDS_ONLY = "Extra credit, which adds to the points earned only: {}."


class ExtraCredit(Rule):
    """Extra credit is never dropped, and a blank on it is not missing work."""

    key = "extra_credit"
    order = 20

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        found: list[int] = []
        for number, category in enumerate(binding.categories.values()):
            if category.extra_credit is True:
                found += binding.members(number)
            elif category.extra_credit:
                place = binding.place(number, cls.key)
                found += binding.find(category.extra_credit, place, number)
        answered = binding.lenient_finder(binding.items).find(
            _answered(binding.policy), binding.policy.place("roles")
        )
        found = sorted({*found, *answered})
        binding.mark(found, extra_credit=True, never_drop=True)
        return cls(tuple(found)) if found else None

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        if names := _answered(policy):
            yield _ADDS_ONLY.format(named(names))

    @classmethod
    def describe_category(cls, category: CategoryPolicy) -> Iterator[str]:
        if category.extra_credit is True:
            yield "Extra credit, added on top of the other categories."
        elif category.extra_credit:
            yield _ADDS_ONLY.format(named(category.extra_credit))

    def remark(self, course: Course, item: int) -> str:
        own = course.items[item]
        if own.extra_credit and own.points and course.category_of(item).within == "points":
            return f"Up to {short(own.points)} points on top."
        return ""


def _answered(policy: Policy) -> list[str]:
    return [name for name, role in policy.roles.items() if role == EXTRA_CREDIT]


def is_extra_credit(category: CategoryPolicy, name: str) -> bool:
    """Say whether an item of this name is on top of the work that the category expects."""
    patterns = category.extra_credit if isinstance(category.extra_credit, tuple) else ()
    return any(matches(fold(pattern), fold(name)) for pattern in patterns)


def points_on_offer(course: Course) -> Floats:
    """Return the points that earn each category on top its whole weight; 0 for the others."""
    worth = course.points * course.scale
    pairs = zip(course.categories, course.counting_order, strict=True)
    return np.array([worth[members].sum() * category.on_top for category, members in pairs])


def reasons(course: Course, earned: Floats, kept: Flags) -> Reasons:
    """Yield a reason for each bonus that was earned."""
    is_earned = kept & (course.possible == 0) & (earned > 0)
    return reasons_where(is_earned, "extra_credit", "Extra credit.")
