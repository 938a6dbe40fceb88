"""How items weigh within their category: by their points, equally, or in stated proportions."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Self

from bayesgrade_xl.course import Course
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.phrases import named, short
from bayesgrade_xl.course.rule import Rule
from bayesgrade_xl.errors import listed
from bayesgrade_xl.policy.categories import CategoryPolicy


class Within(Rule):
    """Sets each item's `scale`, which is what one of its points is worth in its category."""

    key = "within"
    order = 30

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        reweighed: list[int] = []
        for number, category in enumerate(binding.categories.values()):
            if category.within != "points":
                _set_scales(binding, number, category)
                reweighed += binding.members(number)
        return cls(tuple(reweighed)) if reweighed else None

    @classmethod
    def describe_category(cls, category: CategoryPolicy) -> Iterator[str]:
        if isinstance(category.within, dict):
            shares = ", ".join(
                f"{named([name])} {each:g}" for name, each in category.within.items()
            )
            yield f"Items weigh in these proportions, whatever their points: {shares}."
        elif category.within == "equal":
            yield "Items weigh the same, whatever their points."
        else:
            yield "Items weigh by their points."

    def remark(self, course: Course, item: int) -> str:
        if item not in self.items or (category := course.category_of(item)).within != "map":
            return ""
        total = course.possible[list(category.items)].sum()
        share = 100 * course.points[item] * course.scale[item] / (total or math.inf)
        return f"Weight {short(round(share, 2))}% of the category." if share else ""


def _set_scales(binding: Binding, number: int, category: CategoryPolicy) -> None:
    """The proportions are for the category's items in every term."""
    within, place = category.within, binding.place(number, "within")
    members = binding.in_every_term(number)
    items = [binding.items[index] for index in members]
    stated: dict[int, float] = {}
    if isinstance(within, dict):
        stated = binding.finder(members).values(
            within, partial(binding.policy.place, *place.key), binding.problems
        )
        unweighed = (item for at, item in enumerate(items) if at not in stated)
        if names := [item.name for item in unweighed if item.column is not None]:
            problem = f"'within' gives no weight for: {listed(names)}."
            binding.refuse(place, problem, "Add each; 0 is allowed.")
    usual = math.fsum(stated.values()) / len(stated) if stated else 1.0
    weights = [stated.get(at, usual) for at in range(len(items))]
    weighed = [at for at, weight in enumerate(weights) if weight]
    if pointless := [items[at].name for at in weighed if not items[at].points]:
        problem = f"These items have no points to take a share of: {listed(pointless)}."
        binding.refuse(place, problem, "Give them 'points' in the policy.")
        return
    # The category keeps its total points, so that extra credit keeps its size.
    required = [
        at for at in weighed if items[at].column is not None and not items[at].extra_credit
    ] or weighed
    points = math.fsum(items[at].points for at in required)
    unit = points / (math.fsum(weights[at] for at in required) or 1)
    for index, item, weight in zip(members, items, weights, strict=True):
        binding.mark([index], scale=unit * weight / item.points if weight else 0.0)
