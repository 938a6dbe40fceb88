"""Decides which blanks count as 0, and which work is still to come."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Ints, States
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.names import fold
from bayesgrade_xl.plan import Plan

SMALLEST_SECTION = 5


class Blanks(NamedTuple):
    """Students by items."""

    zeroed: Flags
    """Blanks that count as 0."""
    waiting: Flags
    """Blanks on required work that do not count yet."""
    to_come: Flags
    """Work whose score is still to come: handed in but unmarked, or required and not over.

    Under `missing: zero`, a blank can be both zeroed and still to come.
    """


def required(plan: Plan) -> Flags:
    """Say which items are set for everyone. A blank on extra credit or a retake is no 0."""
    return np.array(
        [item.category is not None and not item.extra_credit for item in plan.items], dtype=bool
    )


def judge_blanks(
    plan: Plan, states: States, sections: Sequence[str], enrolled: Flags, final: bool
) -> Blanks:
    """Say what each blank means today. With `final`, nothing is still to come."""
    blank = (states == State.BLANK) & enrolled[:, None] & required(plan)
    if final:
        return Blanks(blank & plan.has_column, blank & ~plan.has_column, np.zeros_like(blank))
    rules = np.array([item.blanks for item in plan.items], dtype=str)
    is_closed = np.array([item.is_closed for item in plan.items], dtype=bool) & plan.has_column
    groups = _groups(sections, enrolled)
    is_marked = (rules == "auto") & _for_each_student(_plainly_marked, states, groups)
    has_begun = (rules == "zero") & _for_each_student(_has_begun, states, groups)
    zeroed = blank & ((rules == "zero") | is_marked)
    is_over = is_closed | is_marked | has_begun
    unmarked = (states == State.PENDING) & enrolled[:, None]
    return Blanks(zeroed, blank & ~zeroed, (blank & ~is_over) | unmarked)


def _groups(sections: Sequence[str], enrolled: Flags) -> list[Ints]:
    """Return the whole class, and then each section that is large enough to be judged alone."""
    members: dict[str, list[int]] = {}
    spellings = {section: fold(section) for section in set(sections)}
    for student in np.flatnonzero(enrolled).tolist():
        members.setdefault(spellings[sections[student]], []).append(student)
    return [np.flatnonzero(enrolled)] + [
        np.array(students)
        for section, students in members.items()
        if section and len(students) >= SMALLEST_SECTION
    ]


def _for_each_student(
    verdict: Callable[[Ints, Ints, Ints], Flags], states: States, groups: list[Ints]
) -> Flags:
    verdicts = np.zeros(states.shape, dtype=bool)
    for students in groups:
        own = states[students]
        counts = ((own == each).sum(axis=0) for each in (State.SCORED, State.BLANK, State.PENDING))
        verdicts[students] = verdict(*counts)
    return verdicts


def _plainly_marked(scored: Ints, blank: Ints, pending: Ints) -> Flags:
    is_few: Flags = (5 * blank <= scored + blank + pending) | (blank == 1)
    return is_few & (scored > blank)


def _has_begun(scored: Ints, blank: Ints, pending: Ints) -> Flags:
    """A few early scores do not show that an item was due for everyone."""
    return 5 * scored >= scored + blank + pending
