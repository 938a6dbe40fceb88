"""Finds the work that stands in the way of final grades."""

from collections.abc import Iterator

import numpy as np

from bayesgrade_xl.arrays import Flags, States
from bayesgrade_xl.errors import NOWHERE, Problem, listed
from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.plan import Plan


def obstacles(
    plan: Plan, gradebook: Gradebook, states: States, enrolled: Flags
) -> Iterator[Problem]:
    """Yield the items without scores, and each piece of work that is still unmarked."""
    yield from _unmarked_items(plan, states[enrolled])
    pending = (states == State.PENDING) & enrolled[:, None] & plan.bears_on_grade
    for student, item in np.argwhere(pending).tolist():
        column = plan.items[item].column or 0
        if gradebook.sheets[gradebook.columns[column].sheet].rows[student] < 0:
            problem, fix = "Has no row in this file", "Check the id, or withdraw or excuse them."
        else:
            problem, fix = "Handed in but not marked", "Mark or excuse it."
        place = gradebook.place(student, column)
        yield Problem(place, f"{problem}, so the grades cannot be final.", fix)


def _unmarked_items(plan: Plan, states: States) -> Iterator[Problem]:
    is_unmarked = (states == State.BLANK).any(axis=0) & ~(states == State.SCORED).any(axis=0)
    items = [plan.items[index] for index in np.flatnonzero(is_unmarked & plan.is_owed)]
    items = [item for item in items if not item.is_closed]
    if empty := [item.name for item in items if item.column is not None]:
        yield Problem(
            NOWHERE,
            f"Nobody has a score on {listed(empty)}, so the grades cannot be final.",
            "Enter the scores. If it was cancelled, list it under 'ignore' in the policy; "
            "if everyone really gets 0, under 'closed'.",
        )
    if absent := [item.name for item in items if item.column is None and item.is_promised]:
        yield Problem(
            plan.policy.place("categories"),
            f"The policy expects {listed(absent)}, which the gradebook lacks, "
            "so the grades cannot be final.",
            "Export the gradebook again. If it was cancelled, take it out of the policy.",
        )
