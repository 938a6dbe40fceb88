"""Late work: a penalty for each day, after a grace period and slip days."""

import datetime
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.course import Change, Course, Item, Work
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.phrases import named, percent
from bayesgrade_xl.course.reasons import from_to
from bayesgrade_xl.course.rule import ScoreRule
from bayesgrade_xl.errors import Problem, counted, listed
from bayesgrade_xl.names import fold, natural
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.policy.rules import Late

MINUTES_A_DAY = 24 * 60


class Penalty(NamedTuple):
    """One entry of the policy's `late`."""

    terms: Late
    items: tuple[int, ...]
    """From the earliest to the latest."""
    undated: frozenset[int]
    """The items whose place in that order is not known."""

    def days_late(self, minutes: Floats) -> Floats:
        """Return the days or parts of a day after the grace period."""
        return np.ceil(np.maximum(minutes - self.terms.grace_minutes, 0) / MINUTES_A_DAY)


@dataclass(frozen=True)
class LatePenalties(ScoreRule):
    """Work that is not marked yet costs nothing, and spends no slip day, until it is."""

    key = "late"
    order = 60
    label = "Lowered for lateness"

    penalties: tuple[Penalty, ...]

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        penalties: list[Penalty] = []
        items: list[int] = []
        for number, terms in enumerate(binding.policy.late):
            place = binding.policy.place(cls.key, number)
            found = binding.find(terms.items, place)
            columns = [at for index in found if (at := binding.items[index].column) is not None]
            if columns and not any(binding.columns[at].has_lateness for at in columns):
                problem = "The gradebook does not say how late this work was."
                binding.refuse(place, problem, "Add a Gradescope export, or remove the rule.")
            if twice := binding.names(index for index in found if index in items):
                problem = f"These items have two late rules: {listed(twice)}."
                binding.refuse(place, problem, "Narrow their 'items'.")
            penalties.append(Penalty(terms, *_by_deadline(binding, found)))
            items += penalties[-1].items
        return cls(tuple(items), tuple(penalties)) if penalties else None

    def apply(self, course: Course, work: Work, earned: Floats) -> tuple[Floats, list[Change]]:
        if work.lateness is None:
            return earned, []
        minutes, extra = work.lateness.minutes * work.scored, work.lateness.extra_slip_days
        days, slips, shares = np.zeros((3, *minutes.shape))
        for penalty in self.penalties:
            terms, items = penalty.terms, list(penalty.items)
            is_owed, allowance = course.is_owed[items], terms.slip_days + extra[:, None]
            late = penalty.days_late(minutes[:, items])
            spent = np.minimum((late * is_owed).cumsum(axis=1), allowance)
            # The days that are left cover each optional item, so that doing one never costs.
            covered = np.minimum(late, allowance - spent[:, -1:])
            slips[:, items] = np.where(is_owed, np.diff(spent, prepend=0), covered)
            days[:, items] = late - slips[:, items]
            shares[:, items] = np.minimum(days[:, items] * (terms.rate or 0), terms.at_most)
            on_owed_work = slips[:, items] @ is_owed
            extra = extra - np.maximum(on_owed_work - terms.slip_days, 0)
        lowered = np.maximum(earned - shares * course.points, np.minimum(earned, 0))

        def slips_used(*cell: int) -> str:
            return f"Used {counted(int(slips[cell]), 'slip day')}."

        def cost(*cell: int) -> str:
            change = from_to(earned.item(cell), lowered.item(cell))
            return f"Lowered {change} for {counted(int(days[cell]), 'late day')}."

        return lowered, [
            Change("slip_days", slips > 0, slips_used),
            Change("late", lowered != earned, cost, earned, lowered),
        ]

    def problems(self, course: Course, work: Work) -> Iterator[Problem]:
        """Find the items whose unknown dates decide which work a student's slip days cover."""
        if work.lateness is None:
            return
        for number, penalty in enumerate(self.penalties):
            owed = [index for index in penalty.items if course.is_owed[index]]
            days = penalty.days_late(work.lateness.minutes[:, owed])
            allowance = penalty.terms.slip_days + work.lateness.extra_slip_days
            must_choose = (allowance > 0) & (days.sum(axis=1) > allowance)
            must_choose &= (days > 0).sum(axis=1) > 1
            contested = np.array(owed, dtype=np.intp)[(days[must_choose] > 0).any(axis=0)]
            if names := [course.items[at].name for at in contested if at in penalty.undated]:
                yield Problem(
                    course.policy.place(self.key, number),
                    "Slip days go to the earliest late work, and the gradebook does not say when "
                    f"this was due: {listed(names)}.",
                    f'Give the dates in the policy, like due: {{"{names[0]}": 2027-03-15}}.',
                )

    def how_late(self, work: Work) -> dict[tuple[int, int], str]:
        """Return a sentence for each student and item that was late, marked or not."""
        if work.lateness is None:
            return {}
        minutes = work.lateness.minutes[:, self.items]
        return {
            (student, self.items[at]): f"Late by {_duration(minutes.item(student, at))}."
            for student, at in np.argwhere(minutes).tolist()
        }

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        for late in policy.late:
            text = (
                f"Late work on {named(late.items)} loses {percent(late.rate or 0)} of its points "
                "possible for each day or part of a day"
            )
            text += f", up to {percent(late.at_most)}." if late.at_most < 1 else "."
            if late.grace_minutes:
                text += f" The first {late.grace_minutes:g} minutes are overlooked."
            if late.slip_days:
                text += f" You have {counted(late.slip_days, 'free late day')} for the term, "
                text += "used on your earliest late work first."
            yield text

    @classmethod
    def named_items(cls, policy: Policy) -> Iterator[str]:
        return (name for late in policy.late for name in late.items)


def _by_deadline(binding: Binding, found: list[int]) -> tuple[tuple[int, ...], frozenset[int]]:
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
    by_name = sorted(found, key=lambda at: (natural(names[at]), binding.items[at].heading))
    # The dated items are put in order among themselves, and the others keep their places.
    dated = iter(sorted((at for at in by_name if at in deadlines), key=deadlines.__getitem__))
    order = tuple(next(dated) if at in deadlines else at for at in by_name)
    is_one_series = len({re.split(r"\s*\d", name)[0] for name in names.values()}) == 1
    return order, frozenset(() if is_one_series else set(found) - deadlines.keys())


def _share_of_grade(binding: Binding, item: Item) -> float:
    if not binding.weightings or item.category is None:
        return item.possible
    whole = math.fsum(binding.items[index].possible for index in binding.members(item.category))
    return binding.weightings[0].weights[item.category] * item.possible / (whole or 1)


def _duration(minutes: float) -> str:
    hours, rest = divmod(math.ceil(minutes), 60)
    parts = zip((*divmod(hours, 24), rest), ("day", "hour", "minute"), strict=True)
    return " ".join(counted(count, unit) for count, unit in parts if count)
