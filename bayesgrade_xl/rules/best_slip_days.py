"""Finds the use of a student's slip days that gives the highest grade.

Within a category the grade rises with the points, so a knapsack finds the best use of each number
of days there. Caps, weightings and replacements then tie the categories together in ways that do
not add up, so every way of sharing the days among the categories is graded in full.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints

MOST_WAYS = 100_000
"""For one student. Only many late items that can also be replaced come near this."""
_CELLS_AT_A_TIME = 500_000
_TIE = 1e-9


class TooManyWaysError(Exception):
    """One student's slip days can be shared out in more than MOST_WAYS."""


class Allowance(NamedTuple):
    """One late rule's slip days, and its items, earliest first, in groups whose points add up."""

    days: Ints
    """For each student, since some may have fewer."""
    groups: Sequence[list[int]]


class Choice(NamedTuple):
    """What there is to choose among. Arrays have a row for each student."""

    allowances: Sequence[Allowance]
    extra_days: Ints
    """The student's own, which any of the rules can use."""
    needed: Ints
    """By item: the most days that it can use."""
    worth: Floats
    """By item, and then by the days that it is given: its points in its category."""
    may_save: Flags
    """Whether days that are left over would cover some optional work."""

    def best(self, order: Sequence[int], grade: Callable[[Ints, Ints], Floats]) -> Ints:
        """Return the days for each student and item. Among equals, the first in `order` get them.

        `grade` is given a student and the days on each item for each of some ways to spend them.
        """
        groups = [group for each in self.allowances for group in each.groups]
        uses = [self._best_uses(group) for group in groups]
        chosen = np.zeros_like(self.needed)
        batches = [np.arange(len(chosen))]
        while batches:
            students = batches.pop()
            try:
                owner, shared = self._ways(students)
            except TooManyWaysError:
                if len(students) == 1:
                    raise
                batches += np.array_split(students, 2)
                continue
            days = np.zeros((len(owner), chosen.shape[1]), dtype=np.intp)
            for group, use, own in zip(groups, uses, shared.T, strict=True):
                days[:, group] = use[owner, own]
            size = max(_CELLS_AT_A_TIME // days.shape[1], 1)
            parts = (slice(at, at + size) for at in range(0, len(owner), size))
            grades = np.nan_to_num(np.concatenate([grade(owner[at], days[at]) for at in parts]))
            highest = np.full(len(chosen), -np.inf)
            np.maximum.at(highest, owner, grades)
            owner, days = (each[grades >= highest[owner] - _TIE] for each in (owner, days))
            ranked = np.lexsort((*-days[:, order[::-1]].T, owner))
            first = ranked[np.unique(owner[ranked], return_index=True)[1]]
            chosen[owner[first]] = days[first]
        return chosen

    def _best_uses(self, group: list[int]) -> Ints:
        """Return, for each student and each number of days, the best days for each of a group."""
        most = max(each.days.max() for each in self.allowances) + self.extra_days.max()
        size = min(self.needed[:, group].sum(axis=1).max(), most) + 1
        points = np.full((len(self.needed), size), -np.inf)
        points[:, 0] = 0
        uses = np.zeros((*points.shape, len(group)), dtype=np.intp)
        # The earliest item comes last, and takes a day whenever that is as good.
        for place, item in reversed(list(enumerate(group))):
            before, taken = points, np.zeros(points.shape, dtype=np.intp)
            points = before + self.worth[:, item, :1]
            for days in range(1, min(self.needed[:, item].max() + 1, size)):
                tried = before[:, :-days] + self.worth[:, item, days, None]
                is_as_good = (tried >= points[:, days:] - _TIE) & (tried > -np.inf)
                is_as_good &= self.needed[:, item, None] >= days
                points[:, days:][is_as_good] = tried[is_as_good]
                taken[:, days:][is_as_good] = days
            uses = np.take_along_axis(uses, (np.arange(size) - taken)[:, :, None], axis=1)
            uses[:, :, place] = taken
        return uses

    def _ways(self, students: Ints) -> tuple[Ints, Ints]:
        """Return each way worth trying: its student, and the days that it gives each group."""
        owner, extra = students, self.extra_days[students]
        shared = np.zeros((len(owner), 0), dtype=np.intp)
        for allowance in self.allowances:
            own = allowance.days[owner]
            needs = [self.needed[:, group].sum(axis=1) for group in allowance.groups]
            for at, need in enumerate(needs):
                # A day that nothing later could use is never worth keeping.
                spare = own + extra * (allowance is self.allowances[-1])
                spare -= sum(needs[at + 1 :], np.zeros_like(need))[owner]
                most = np.minimum(need[owner], own + extra)
                least = np.clip(spare * ~self.may_save[owner], 0, most)
                counts = most - least + 1
                if counts.sum() > MOST_WAYS:
                    raise TooManyWaysError
                way = np.repeat(np.arange(len(owner)), counts)
                days = np.arange(len(way)) - (counts.cumsum() - counts - least)[way]
                owner, shared = owner[way], np.column_stack([shared[way], days])
                extra = extra[way] - np.maximum(days - own[way], 0)
                own = np.maximum(own[way] - days, 0)
        return owner, shared
