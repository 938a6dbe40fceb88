"""The rules that change scores before they are added up: curves, lateness and replacement."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.grading.reasons import Change, Rule
from bayesgrade_xl.grading.tally import tally_category
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.plan.model import Replacement

_MINUTES_A_DAY = 24 * 60


class Work(NamedTuple):
    """Students by items: the scores that count, as the rules find them."""

    earned: Floats
    scored: Flags
    zeroed: Flags
    """Blanks that count as 0."""
    waiting: Flags
    """Blanks that do not count yet."""
    late_days: Floats | None = None
    """Days that are penalised, after grace and slip days."""


class Marks(NamedTuple):
    """Students by items: the scores after the rules, and what each rule did."""

    earned: Floats
    counted: Flags
    changes: tuple[Change, ...]


def count_late_days(
    plan: Plan, minutes_late: Floats, extra_slip_days: Floats
) -> tuple[Floats, Change]:
    """Return the days that are penalised, and the slip days that covered the others."""
    days, slips = np.zeros_like(minutes_late), np.zeros_like(minutes_late)
    for rule, members in plan.late_penalties:
        late = np.ceil(
            np.maximum(minutes_late[:, members] - rule.grace_minutes, 0) / _MINUTES_A_DAY
        )
        spent = np.minimum(late.cumsum(axis=1), rule.slip_days + extra_slip_days[:, None])
        slips[:, members] = np.diff(spent, prepend=0)
        days[:, members] = late - slips[:, members]
        extra_slip_days = extra_slip_days - np.maximum(
            spent.max(axis=1, initial=0) - rule.slip_days, 0
        )
    return days, Change(Rule.SLIP_DAYS, slips > 0, amount=slips)


def apply_score_rules(plan: Plan, work: Work) -> Marks:
    """Apply the curves, then the late penalties, then each replacement in turn."""
    earned, counted = work.earned, work.scored | work.zeroed
    changes = []
    if any(item.curve for item in plan.items):
        curved = np.where(work.scored, _curved(plan, earned), earned)
        changes.append(Change(Rule.CURVED, curved != earned, earned, curved))
        earned = curved
    if work.late_days is not None:
        lowered = np.maximum(earned - _penalties(plan, work.late_days), np.minimum(earned, 0))
        changes.append(Change(Rule.LATE, lowered != earned, earned, lowered, work.late_days))
        earned = lowered
    for replacement in plan.replacements:
        offered = _offered(plan, replacement, earned)
        where = _replaced(plan, replacement, work, earned, counted)
        changes.append(Change(Rule.REPLACED, where, earned, offered, replacement.by))
        earned, counted = np.where(where, offered, earned), counted | where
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
    for rule, members in plan.late_penalties:
        shares[:, members] = np.minimum(late_days[:, members] * rule.per_day, rule.at_most)
    return shares * plan.points


def _offered(plan: Plan, replacement: Replacement, earned: Floats) -> Floats:
    return earned[:, replacement.by, None] / plan.items[replacement.by].points * plan.points


def _replaced(
    plan: Plan, replacement: Replacement, work: Work, earned: Floats, counted: Flags
) -> Flags:
    offered, targets = _offered(plan, replacement, earned), list(replacement.items)
    eligible = counted & (offered > earned + 1e-9)
    if plan.items[replacement.by].category is None:
        eligible |= work.waiting & ~counted  # a make-up fills the blank that it was set for
    where = np.zeros_like(counted)
    where[:, targets] = eligible[:, targets] & work.scored[:, replacement.by, None]
    if replacement.which == "all" or len(targets) == 1:
        return where

    # The lowest score may be dropped anyway, so each choice is tried through the drops.
    def outcomes() -> Iterator[Floats]:
        for target in targets:
            only = where & (np.arange(len(plan.items)) == target)
            category = plan.items[target].category or 0
            _, totals = tally_category(
                plan, category, np.where(only, offered, earned), counted | only
            )
            yield np.where(only[:, target], totals.fraction.round(12), -np.inf)

    best = np.array(targets)[np.column_stack(list(outcomes())).argmax(axis=1)]
    where &= np.arange(len(plan.items)) == best[:, None]
    return where
