"""Categories within categories."""

from collections.abc import Iterator
from typing import Self

from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.rule import Rule
from bayesgrade_xl.policy.model import Policy


class Nesting(Rule):
    """`plan/tree.py` builds the tree, and `weightings.py` adds it up."""

    key = "categories"
    order = 6

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        return cls(()) if _is_nested(binding.policy) else None

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        if _is_nested(policy):
            yield (
                "Where a category has parts, their weights are percentages of that category. A "
                "part in which nothing counts yet passes its weight to the other parts."
            )


def _is_nested(policy: Policy) -> bool:
    return any(category.categories for category in policy.categories.values())
