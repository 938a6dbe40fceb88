"""Caps on a category's percentage: `full_credit` and `at_most`."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from bayesgrade_xl.arrays import Floats, ratio
from bayesgrade_xl.course import Category, Course, Reason, Totals
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.phrases import percent
from bayesgrade_xl.course.reasons import Reasons
from bayesgrade_xl.course.rule import Rule
from bayesgrade_xl.policy.categories import CategoryPolicy
from bayesgrade_xl.rules.extra_credit import points_on_offer


class Caps(Rule):
    """Both apply after the drops, and the posterior rests on the percentage that they leave."""

    key = "at_most"
    order = 85

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        items: list[int] = []
        for number, category in enumerate(binding.categories.values()):
            _, name = binding.origins[number]
            if category.full_credit or category.at_most:
                items += binding.members(number)
            if category.full_credit and (category.at_most or 0) > 1:
                problem = f"With 'full_credit', '{name}' stops at 100%, and not at its 'at_most'."
                binding.note(binding.place(number, cls.key), problem)
        return cls(tuple(items)) if items else None

    @classmethod
    def describe_category(cls, category: CategoryPolicy) -> Iterator[str]:
        if full := category.full_credit:
            yield (
                f"{percent(full)} earns full credit: your percentage is divided by {full:g}, "
                "and stops at 100%."
            )
        if category.at_most:
            yield f"The percentage counts as {percent(category.at_most)} at most."


def ceiling(category: Category) -> float:
    """Return the highest fraction that a category can have, which is infinite if it has no cap."""
    return min(1 if category.full_credit else np.inf, category.at_most or np.inf)


def capped(course: Course, totals: Totals) -> Totals:
    """Return the totals with each category's points earned as they count under its caps."""
    numbers = [at for at, each in enumerate(course.categories) if ceiling(each) < np.inf]
    if not numbers:
        return totals
    earned, whole = totals.earned.copy(order="K"), _full_marks(course, totals)
    for at in numbers:
        category, own = course.categories[at], earned[:, at]
        counted = np.minimum(own / (category.full_credit or 1), ceiling(category) * whole[:, at])
        earned[:, at] = np.where(whole[:, at] > 0, counted, own)
    return totals._replace(earned=earned)


def effects(course: Course, before: Totals, after: Totals, number: int) -> list[str]:
    """Return, for each student, what a category's caps did to its percentage, if anything."""
    said = [""] * len(before.earned)
    for student, reason in _changes(course, before, after, number):
        said[student] = f"That {reason.text}"
    return said


def reasons(course: Course, before: Totals, after: Totals) -> Reasons:
    """Yield a reason for each category whose percentage a cap has changed."""
    for number in course.reported_categories:
        category = course.categories[number]
        for student, reason in _changes(course, before, after, number):
            yield student, reason._replace(text=f"{category.name} {reason.text}")


def _changes(course: Course, before: Totals, after: Totals, number: int) -> Reasons:
    """Yield the reasons for one category, as sentences that lack their subject."""
    if ceiling(category := course.categories[number]) == np.inf:
        return
    whole = _full_marks(course, before)[:, number]
    was, now = (100 * ratio(each.earned[:, number], whole) for each in (before, after))
    for student in np.flatnonzero(np.abs(now - was) > 1e-9).tolist():
        old, new = was.item(student), now.item(student)
        rule, why = "category_capped", "the most that it can"
        if category.full_credit and new < 100 * (category.at_most or np.inf) - 1e-9:
            rule, why = "full_credit", f"since {percent(category.full_credit)} earns full credit"
        text = f"is {round(old, 2):g}%, and counts as {round(new, 2):g}%, {why}."
        yield student, Reason(rule, text, before=old, after=new)


def _full_marks(course: Course, totals: Totals) -> Floats:
    """Return the points that are 100% of each category, even of one that is all extra credit."""
    return totals.possible + points_on_offer(course)
