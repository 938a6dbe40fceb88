"""Slip days: free late days, spent on the earliest late work or where they help most."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.course import Course, Item, Lateness, Work
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.names import fold, natural
from bayesgrade_xl.policy.rules import Late
from bayesgrade_xl.rules.best_slip_days import MOST_WAYS, Allowance, Choice, TooManyWaysError
from bayesgrade_xl.rules.floors import floored
from bayesgrade_xl.rules.late_time import Delays, lowered


class Penalty(NamedTuple):
    """One entry of the policy's `late`."""

    terms: Late
    items: list[int]
    """From the earliest to the latest."""
    undated: frozenset[int]
    """The items whose place in that order is not known."""


class Spending(NamedTuple):
    """What becomes of one rule's slip days. Arrays are students by its items."""

    penalty: Penalty
    delays: Delays
    granted: Floats
    """For each student: the rule's days, less any that were taken from them."""
    extra: Floats
    """The days of their own that are still unspent."""
    forgiven: Flags
    needed: Floats
    days: Floats


def spend(course: Course, work: Work, penalties: Sequence[Penalty]) -> Iterator[Spending]:
    """Spend each rule's days on the earliest work, unless the best use of them is known.

    A student's own extra days go to the rules in turn, and last to those that seek the best.
    """
    if work.lateness is None:
        return
    extra, best = np.maximum(work.lateness.extra_slip_days, 0), work.lateness.slip_days
    for penalty, granted in _granted(work.lateness, penalties):
        terms, items, _ = penalty
        delays, is_owed = Delays.of(terms, items, work, work.scored), _owed(course, work)[:, items]
        delays, forgiven = delays.forgiving(is_owed)
        allowance = granted + extra
        needed = delays.days_needed(terms.slip_days + work.lateness.extra_slip_days.max(initial=0))
        if terms.spend == "best" and best is not None:
            days = best[:, items]
        else:
            spent = np.minimum((needed * is_owed).cumsum(axis=1), allowance[:, None])
            days = np.diff(spent, prepend=0)
        on_owed_work = (days * is_owed).sum(axis=1)
        # The days that are left cover each optional item, so that doing one never costs.
        days = np.where(is_owed, days, np.minimum(needed, (allowance - on_owed_work)[:, None]))
        yield Spending(penalty, delays, granted, extra, forgiven, needed, days)
        extra = extra - np.maximum(on_owed_work - granted, 0)


def _granted(lateness: Lateness, penalties: Sequence[Penalty]) -> Iterator[tuple[Penalty, Floats]]:
    """Yield each rule in its turn, with each student's days under it. The first lose any first."""
    to_take = np.maximum(-lateness.extra_slip_days, 0)
    for penalty in sorted(penalties, key=lambda each: each.terms.spend == "best"):
        taken = np.minimum(to_take, penalty.terms.slip_days)
        to_take = to_take - taken
        yield penalty, penalty.terms.slip_days - taken


def best_use(
    course: Course,
    work: Work,
    earned: Floats,
    penalties: Sequence[Penalty],
    apart: Collection[int],
    grade: Callable[[Work], Floats],
) -> Floats:
    """Return the days for each student and owed item, under the rules that say `spend: best`.

    Args:
        course: The items.
        work: The work and its lateness.
        earned: The scores before any late penalty.
        penalties: Every late rule.
        apart: The items whose points do not simply add to their category's.
        grade: Returns the figure that is to be highest, for each row of some work.
    """
    assert work.lateness is not None
    lateness = work.lateness
    open_rules = [
        each for each in spend(course, work, penalties) if each.penalty.terms.spend == "best"
    ]
    days, needed = np.zeros(earned.shape), np.zeros(earned.shape)
    for each in open_rules:
        days[:, each.penalty.items], needed[:, each.penalty.items] = each.days, each.needed
    is_short, is_owed = needed > days, _owed(course, work)
    may_save = np.asarray((is_short & ~is_owed).any(axis=1))
    days, needed = days * is_owed, needed * is_owed
    if not len(rows := np.flatnonzero(is_short.any(axis=1) & days.any(axis=1))):
        return days

    def graded(students: Ints, tried: Ints) -> Floats:
        own = rows[students]
        spent = lateness.of(own)._replace(slip_days=tried.astype(float))
        return grade(work.of(own)._replace(lateness=spent))

    rules = [each.penalty for each in open_rules]
    choice = Choice(
        [
            Allowance(each.granted[rows].astype(np.intp), _groups(course, each.penalty, apart))
            for each in open_rules
        ],
        open_rules[0].extra[rows].astype(np.intp),
        needed[rows].astype(np.intp),
        _worth(course, work.of(rows), earned[rows], rules, int(needed[rows].max())),
        may_save[rows],
    )
    try:
        days[rows] = choice.best([item for each in rules for item in each.items], graded)
    except TooManyWaysError:
        problem = f"One student's slip days can be spent in over {MOST_WAYS:,} ways."
        fix = "Set 'slip_days_per_item', or use 'spend: earliest'."
        raise GradebookError.at(course.policy.place("late"), problem, fix) from None
    return days


def _owed(course: Course, work: Work) -> Flags:
    """Return the items that each student owes on their track, or one row if all owe the same."""
    return course.is_owed_on_track[work.tracks if len(course.tracks) > 1 else [0]]


def _groups(course: Course, penalty: Penalty, apart: Collection[int]) -> list[list[int]]:
    groups: dict[tuple[int | None, int | None], list[int]] = {}
    for item in penalty.items:
        if course.is_owed[item]:
            key = course.items[item].category, item if item in apart else None
            groups.setdefault(key, []).append(item)
    return list(groups.values())


def _worth(
    course: Course, work: Work, earned: Floats, penalties: Sequence[Penalty], most: int
) -> Floats:
    """Return each score's points in its category, with each number of slip days up to `most`."""
    layers = []
    for days in range(most + 1):
        scores = earned.copy()
        for terms, items, _ in penalties:
            left = Delays.of(terms, items, work, work.scored).left(days)
            scores[:, items] = lowered(terms, left, earned[:, items], course.points[items])
        layers.append(floored(course, work, scores) * course.scale)
    return np.stack(layers, axis=2)


def contested(
    course: Course, work: Work, penalty: Penalty, penalties: Sequence[Penalty]
) -> list[int]:
    """Return the undated items whose order decides which work is forgiven or gets slip days."""
    if work.lateness is None or not penalty.undated:
        return []
    terms, owed = penalty.terms, [index for index in penalty.items if course.is_owed[index]]
    delays = Delays.of(terms, owed, work, _owed(course, work))
    if terms.forgive_first:
        is_late = delays.left(0) > 0
        must_choose = is_late.sum(axis=1) > terms.forgive_first
    elif terms.spend == "best":
        return []
    else:
        granted = next(days for each, days in _granted(work.lateness, penalties) if each is penalty)
        allowance = granted + np.maximum(work.lateness.extra_slip_days, 0)
        days = delays.days_needed(allowance.max(initial=0))
        is_late = days > 0
        must_choose = (allowance > 0) & (days.sum(axis=1) > allowance) & (is_late.sum(axis=1) > 1)
    is_contested = is_late[must_choose].any(axis=0)
    return [at for at in np.array(owed)[is_contested].tolist() if at in penalty.undated]


def by_deadline(binding: Binding, found: list[int]) -> tuple[list[int], frozenset[int]]:
    """Return the items from the earliest to the latest, and those whose place is a guess."""
    deadlines: dict[int, tuple[datetime.date, datetime.time, float]] = {}
    for index in found:
        item = binding.items[index]
        exported = None if item.column is None else binding.columns[item.column].deadline
        if day := item.due or (exported and exported.date()):
            time = exported.time() if exported else datetime.time.max
            # Between items that are due together, the days go where they are worth most.
            deadlines[index] = day, time, -_share_of_grade(binding, item)
    names = {index: fold(binding.items[index].name) for index in found}
    terms = {index: binding.items[index].term or 0 for index in found}
    by_name = sorted(
        found, key=lambda at: (terms[at], natural(names[at]), binding.items[at].heading)
    )
    # The dated items are put in order among themselves, and the others keep their places.
    dated = iter(sorted((at for at in by_name if at in deadlines), key=deadlines.__getitem__))
    order = [next(dated) if at in deadlines else at for at in by_name]
    # Terms are in time order, so only the items of one term can be in doubt among themselves.
    prefixes = [f"{fold(name)} " for name in binding.policy.terms] or [""]
    series = {
        (terms[at], re.split(r"\s*\d", names[at].removeprefix(prefixes[terms[at]]))[0])
        for at in found
    }
    kinds = Counter(term for term, _ in series)
    return order, frozenset(at for at in found if kinds[terms[at]] > 1 and at not in deadlines)


def _share_of_grade(binding: Binding, item: Item) -> float:
    if not binding.weightings or item.category is None:
        return item.possible
    whole = math.fsum(binding.items[index].possible for index in binding.members(item.category))
    return binding.weightings[0].weights[item.category] * item.possible / (whole or 1)
