"""Decides which blanks count as 0."""

from collections.abc import Sequence

import numpy as np

from bayesgrade_xl.arrays import Flags, States
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.names import fold
from bayesgrade_xl.plan import Plan

SMALLEST_SECTION = 5


def required(plan: Plan) -> Flags:
    """Say which items a student owes. A blank on extra credit or a retake is not missing work."""
    return np.array(
        [item.category is not None and not item.extra_credit for item in plan.items], dtype=bool
    )


def closed_for(
    plan: Plan, states: States, sections: Sequence[str], enrolled: Flags, final: bool
) -> Flags:
    """Say, for each student and item, whether a blank there would count as 0."""
    rules = np.array(["zero" if final else item.blanks for item in plan.items], dtype=str)
    closed: Flags = np.tile(rules == "zero", (len(states), 1))
    if (is_auto := rules == "auto").any():
        closed[:, is_auto] = _plainly_marked(states[enrolled])[is_auto]
        members: dict[str, list[int]] = {}
        spellings = {section: fold(section) for section in set(sections)}
        for student in np.flatnonzero(enrolled).tolist():
            members.setdefault(spellings[sections[student]], []).append(student)
        for section, students in members.items():
            if section and len(students) >= SMALLEST_SECTION:
                closed[np.ix_(students, is_auto)] = _plainly_marked(states[students])[is_auto]
    return closed & plan.has_column & required(plan)


def _plainly_marked(states: States) -> Flags:
    scored, blank, pending = (
        (states == state).sum(axis=0) for state in (State.SCORED, State.BLANK, State.PENDING)
    )
    is_few: Flags = (5 * blank <= scored + blank + pending) | (blank == 1)
    return is_few & (scored > blank)  # type: ignore[no-any-return]
