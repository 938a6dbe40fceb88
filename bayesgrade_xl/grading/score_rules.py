"""The rules that change scores before they are added up: curves, lateness and replacement."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.grading.reasons import Change, Rule
from bayesgrade_xl.grading.tally import tally_category
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.plan.model import Replacement
from bayesgrade_xl.policy.rules import Late

_MINUTES_A_DAY = 24 * 60


class Lateness(NamedTuple):
    """How late each student's work was."""

    minutes: Floats
    """Students by items, for all that was handed in, marked or not."""
    extra_slip_days: Floats
    """Each student's own, on top of the policy's."""


class Work(NamedTuple):
    """Students by items: the scores that count, as the rules find them."""

    earned: Floats
    scored: Flags
    zeroed: Flags
    """Blanks that count as 0."""
    waiting: Flags
    """Blanks that do not count yet."""
    to_come: Flags
    """Work whose score is still to come, even if it counts as 0 today."""
    lateness: Lateness | None = None

    def of(self, students: Ints) -> "Work":
        """Return the rows of some students."""
        late = self.lateness
        return Work(
            self.earned[students],
            self.scored[students],
            self.zeroed[students],
            self.waiting[students],
            self.to_come[students],
            late and Lateness(late.minutes[students], late.extra_slip_days[students]),
        )


class Marks(NamedTuple):
    """Students by items: the scores after the rules, and what each rule did."""

    earned: Floats
    counted: Flags
    changes: tuple[Change, ...]


def days_late(rule: Late, minutes: Floats) -> Floats:
    """Return the days or parts of a day after the grace period."""
    return np.ceil(np.maximum(minutes - rule.grace_minutes, 0) / _MINUTES_A_DAY)


def _spend_slip_days(plan: Plan, lateness: Lateness, scored: Flags) -> tuple[Floats, Floats]:
    """Return the days that are penalised, and the slip days that covered the others."""
    minutes, extra = lateness.minutes * scored, lateness.extra_slip_days
    days, slips = np.zeros_like(minutes), np.zeros_like(minutes)
    for rule, members, _ in plan.late_penalties:
        late = days_late(rule, minutes[:, members])
        spent = np.minimum(late.cumsum(axis=1), rule.slip_days + extra[:, None])
        slips[:, members] = np.diff(spent, prepend=0)
        days[:, members] = late - slips[:, members]
        extra = extra - np.maximum(spent.max(axis=1, initial=0) - rule.slip_days, 0)
    return days, slips


def apply_score_rules(plan: Plan, work: Work) -> Marks:
    """Apply the curves, then the late penalties, then each replacement in turn."""
    earned, counted = work.earned, work.scored | work.zeroed
    changes = []
    if any(item.curve for item in plan.items):
        curved = np.where(work.scored, _curved(plan, earned), earned)
        changes.append(Change(Rule.CURVED, curved != earned, earned, curved))
        earned = curved
    if work.lateness is not None:
        days, slips = _spend_slip_days(plan, work.lateness, work.scored)
        lowered = np.maximum(earned - _penalties(plan, days), np.minimum(earned, 0))
        changes.append(Change(Rule.SLIP_DAYS, slips > 0, amount=slips))
        changes.append(Change(Rule.LATE, lowered != earned, earned, lowered, days))
        earned = lowered
    for replacement in plan.replacements:
        offered = _offered(plan, replacement, earned)
        where = _replaced(plan, replacement, work, earned, counted)
        changes.append(Change(Rule.REPLACED, where, earned, offered, replacement.by))
        earned = np.where(where, offered, earned)
    return Marks(earned, counted, tuple(changes))


def _curved(plan: Plan, earned: Floats) -> Floats:
    curved = earned.copy()
    for index, item in enumerate(plan.items):
        if curve := item.curve:
            lifted = earned[:, index] * curve.multiply + curve.add.points(item.points)
            limit = curve.up_to.points(item.points) if curve.up_to else np.inf
            floor = np.minimum(earned[:, index], 0)
            curved[:, index] = np.clip(lifted, floor, np.maximum(earned[:, index], limit))
    return curved


def _penalties(plan: Plan, late_days: Floats) -> Floats:
    shares = np.zeros_like(late_days)
    for rule, members, _ in plan.late_penalties:
        shares[:, members] = np.minimum(late_days[:, members] * rule.per_day, rule.at_most)
    return shares * plan.points


def _offered(plan: Plan, replacement: Replacement, earned: Floats) -> Floats:
    return earned[:, replacement.by, None] / plan.items[replacement.by].points * plan.points


def _replaced(
    plan: Plan, replacement: Replacement, work: Work, earned: Floats, counted: Flags
) -> Flags:
    offered, targets = _offered(plan, replacement, earned), list(replacement.items)
    eligible = counted & ~work.to_come & (offered > earned + 1e-9)
    where = np.zeros_like(counted)
    where[:, targets] = eligible[:, targets] & work.scored[:, replacement.by, None]
    if replacement.which == "all" or len(targets) == 1:
        return where

    # The lowest score may be dropped anyway, so each choice is tried through the drops.
    def outcomes() -> Iterator[Floats]:
        for target in targets:
            only = where & (np.arange(len(plan.items)) == target)
            category = plan.items[target].category or 0
            _, totals = tally_category(plan, category, np.where(only, offered, earned), counted)
            yield np.where(only[:, target], totals.fraction.round(12), -np.inf)

    best = np.array(targets)[np.column_stack(list(outcomes())).argmax(axis=1)]
    where &= np.arange(len(plan.items)) == best[:, None]
    return where
