"""Drops among a parent's parts, such as the lowest of several projects.

A part that is dropped has all of its scores dropped. It is then a part with nothing counted,
which passes its weight to the others in both figures.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.course import Course, Group, Reason, Totals
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.phrases import named
from bayesgrade_xl.course.reasons import Reasons
from bayesgrade_xl.course.rule import Rule
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.categories import Outline
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.rules.caps import capped
from bayesgrade_xl.rules.drops import kept_parts
from bayesgrade_xl.rules.weightings import shares_in

_DECIMALS = 12
"""Parts that agree this far are equal, and the first of them is dropped."""


class PartDrops(Rule):
    """The parts are compared by their percentages, after their own drops and caps."""

    key = "drop_lowest"
    order = 87

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        for parent in (parents := dropping_parents(binding.policy)):
            _check(binding, parent)
        return cls(()) if parents else None

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        for parent in (parents := dropping_parents(policy)):
            lowest, best = parent.category.drop_lowest, parent.category.keep_best
            rule = "lowest part is dropped" if lowest == 1 else f"{lowest} lowest parts are dropped"
            if best:
                rule = "best part counts" if best == 1 else f"{best} best parts count"
            safe = [part.name for part in parent.parts if _is_protected(part)]
            yield f"In {parent.name}, the {rule}{f', leaving aside {named(safe)}' * bool(safe)}."
        if parents:
            yield (
                "The lowest parts are those whose removal raises that category's percentage most. "
                "They are left out of both figures, and one part is always kept."
            )


def dropping_parents(policy: Policy) -> list[Outline]:
    """Return the categories that drop some of their parts."""
    parents = (each for each in policy.every_category.values() if each.parts)
    return [each for each in parents if each.category.drop_lowest or each.category.keep_best]


def _is_protected(part: Outline) -> bool:
    return any(each.category.never_drop for each in part.with_descendants())


def _check(binding: Binding, parent: Outline) -> None:
    policy, name = binding.policy, parent.name
    place = policy.place(*parent.keys)
    above = [each for each in policy.every_category.values() if parent in each.with_descendants()]
    if any(each.category.weight is None for each in (*above, *parent.parts)):
        problem = f"'{name}' drops some of its parts, so points cannot decide what they weigh."
        binding.refuse(place, problem, "Give a weight to it, its parts and any parent that it has.")
    parts = [part for part in parent.parts if part.category.extra_credit is not True]
    available = sum(not _is_protected(part) and part.category.weight != 0 for part in parts)
    if parent.category.drop_lowest >= available or (parent.category.keep_best or 0) >= available:
        problem = f"'{name}' has only {available} parts that can be dropped."
        binding.refuse(place, problem, "List every part from the start, or use a lower number.")
    beneath = {fold(each.name) for part in parts for each in part.with_descendants()}
    for at, minimum in enumerate(policy.minimums):
        if fold(minimum.category or "") in beneath and not minimum.count:
            problem = f"'{minimum.category}' has no percentage when '{name}' drops it."
            fix = f"Set the minimum on '{name}' or on items, or give it a 'count'."
            binding.refuse(policy.place("minimums", at), problem, fix)
    binding.note(
        place,
        f"'{name}' drops parts by their percentages, so a higher score can move the drop to "
        "another part and lower the estimate.",
    )


class Drop(NamedTuple):
    """The students who lose one part, and what everyone had in it."""

    parent: Group
    part: Group
    students: Flags
    fraction: Floats


def reasons(course: Course, drops: Iterable[Drop]) -> Reasons:
    """Yield a reason for each part that is dropped."""
    for parent, part, students, fraction in drops:
        if part.categories[0] not in course.reported_categories:
            continue
        term = course.categories[part.categories[0]].term
        where = parent.name if term is None else f"{parent.name} in {course.terms[term].name}"
        for student in np.flatnonzero(students).tolist():
            percent = 100 * fraction.item(student)
            text = f"{part.name} is at {round(percent, 2):g}%, and is dropped from {where}."
            yield student, Reason("part_dropped", text, before=percent)


def after_drops(course: Course, totals: Totals, locked: Flags | None) -> tuple[Totals, list[Drop]]:
    """Return the totals, which are before any caps, with nothing in the parts that are dropped."""
    parents = [each for _, each in course.tree.descendants() if each.drop_lowest or each.keep_best]
    if parents:
        totals = Totals(*(each.copy(order="K") for each in totals))
    drops = []
    # A parent within another has made its own drops before it is compared.
    for parent in reversed(parents):
        own = capped(course, totals)
        fractions = np.column_stack(
            [shares_in(course, part, own).weigh(own.fraction) for part in parent.parts]
        )
        counted = ~np.isnan(fractions) & [bool(part.weight) for part in parent.parts]
        protected = np.zeros_like(counted)
        for at, part in enumerate(parent.parts):
            protected[:, at] = _must_stay(course, part, locked)
        kept = kept_parts(parent, np.nan_to_num(fractions).round(_DECIMALS), counted, protected)
        for part, students, fraction in zip(
            parent.parts, (counted & ~kept).T, fractions.T, strict=True
        ):
            drops.append(Drop(parent, part, students, fraction))
            for each in totals:
                each[students, part.span] = 0
    return totals, drops


def _must_stay(course: Course, part: Group, locked: Flags | None) -> Flags | bool:
    """Say for whom a part holds a score that no rule may drop."""
    categories = course.categories[part.span]
    if any(course.stated(each).never_drop for each in categories):
        return True
    items = [at for each in categories for at in each.items]
    return locked is not None and np.asarray(locked[:, items].any(axis=1))
