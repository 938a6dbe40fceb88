"""Finds the work that stands in the way of final grades."""

from collections.abc import Iterator

import numpy as np

from bayesgrade_xl.arrays import Flags, Ints, States
from bayesgrade_xl.errors import NOWHERE, Problem, listed
from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules.missing import judged_together


def obstacles(
    plan: Plan, gradebook: Gradebook, states: States, enrolled: Flags, tracks: Ints
) -> Iterator[Problem]:
    """Yield the items without scores, and each piece of work that is still unmarked."""
    yield from _empty_terms(plan)
    yield from _unmarked_items(plan, gradebook, states, enrolled)
    pending = (states == State.PENDING) & enrolled[:, None] & plan.bears_on_track[tracks]
    pending &= plan.is_due_by_end
    for student, item in np.argwhere(pending).tolist():
        column = plan.items[item].column or 0
        if gradebook.sheets[gradebook.columns[column].sheet].rows[student] < 0:
            problem, fix = "Has no row in this file", "Check the id, or withdraw or excuse them."
        else:
            problem, fix = "Handed in but not marked", "Mark or excuse it."
        place = gradebook.place(student, column)
        yield Problem(place, f"{problem}, so the grades cannot be final.", fix)


def _empty_terms(plan: Plan) -> Iterator[Problem]:
    begun = {item.term for item in plan.items if item.column is not None}
    empty = [term for at, term in enumerate(plan.terms) if at not in begun and term.weight]
    if plan.term is None and empty:
        fix = "If it was cancelled, take it out of the policy."
        if so_far := [term.name for at, term in enumerate(plan.terms) if at in begun]:
            fix = f"To close the terms so far, use `term={so_far[-1]}`. {fix}"
        names = listed([term.name for term in empty])
        problem = f"No item is in {names} yet, so the grades cannot be final."
        yield Problem(plan.policy.place("terms"), problem, fix)


def _unmarked_items(
    plan: Plan, gradebook: Gradebook, states: States, enrolled: Flags
) -> Iterator[Problem]:
    is_open = plan.is_owed & ~np.array([item.is_closed for item in plan.items], dtype=bool)
    is_open &= plan.is_due_by_end
    unreported = is_open & plan.has_column
    for who, students in _groups(gradebook, enrolled):
        own = states[students]
        is_empty = unreported & (own == State.BLANK).any(axis=0) & (own != State.SCORED).all(axis=0)
        if names := [plan.items[index].name for index in np.flatnonzero(is_empty)]:
            yield Problem(
                NOWHERE,
                f"Nobody{who} has a score on {listed(names)}, so the grades cannot be final.",
                "Enter the scores. If it was cancelled, list it under 'ignore' in the policy, and "
                "leave it out of 'expected'. If the blanks are zeros, list it under 'closed'."
                + " To close only an earlier term, name it with `term`."
                * bool(plan.terms),
            )
        unreported = unreported & ~is_empty
    is_awaited = is_open & (states[enrolled] == State.BLANK).any(axis=0)
    awaited = [plan.items[index] for index in np.flatnonzero(is_awaited)]
    if absent := [item.name for item in awaited if item.is_promised]:
        yield Problem(
            plan.policy.place("categories"),
            f"The policy expects {listed(absent)}, which the gradebook lacks, "
            "so the grades cannot be final.",
            "Export the gradebook again. If it was cancelled, take it out of the policy.",
        )


def _groups(gradebook: Gradebook, enrolled: Flags) -> Iterator[tuple[str, Ints]]:
    """Yield the class, and each large section or file, since one can be marked before another."""
    sections = [student.section for student in gradebook.students]
    whole_class, *parts = judged_together(sections, enrolled)
    yield "", whole_class
    yield from ((f" in the section '{sections[each[0]]}'", each) for each in parts)
    for sheet in gradebook.sheets:
        files = [sheet.grid.path.name * (row >= 0) for row in sheet.rows]
        for students in judged_together(files, enrolled)[1:]:
            yield f" in {sheet.grid.path.name}", students
