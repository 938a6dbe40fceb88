"""The range of plausible scores, outside which a score is taken for a typo."""

from collections.abc import Iterator

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.course import Course
from bayesgrade_xl.errors import Problem, listed
from bayesgrade_xl.gradebook.model import Gradebook
from bayesgrade_xl.policy.model import Policy

_FIX = "Correct it or, if it is meant, widen 'score_range' in the policy."


def out_of_range(policy: Policy, earned: Floats, points: Floats) -> Flags:
    """Say which scores lie outside `score_range`. A zero-point item has no upper limit."""
    low, high = policy.score_range
    too_low = earned < np.where((points > 0) | (low >= 0), low * points - 1e-9, -np.inf)
    return too_low | ((points > 0) & (earned > high * points + 1e-9))


def typo(policy: Policy, text: str, points: float) -> tuple[str, str]:
    """Return the problem and the fix for a score that is out of range."""
    low, high = policy.score_range
    return f"{text} out of {points:g} is outside {low * 100:g}% to {high * 100:g}%.", _FIX


def outsized_bonuses(
    course: Course, gradebook: Gradebook, earned: Floats, grades: Floats
) -> Iterator[Problem]:
    """Find typos on zero-point items, which have no points of their own to be judged by."""
    bonuses = earned * ((course.points == 0) & course.bears_on_grade)
    # Early in the term a real bonus can outweigh the little that has been set.
    is_outsized = bonuses.max(axis=1) > 2 * course.possible.sum()
    for student in np.flatnonzero((grades > _highest_grade(course)) & is_outsized).tolist():
        item = int(bonuses[student].argmax())
        problem = (
            f"A bonus of {bonuses[student, item]:g} lifts the grade to {grades[student]:.0f}%."
        )
        yield Problem(gradebook.place(student, course.items[item].column or 0), problem, _FIX)


def notes(course: Course, gradebook: Gradebook, grades: Floats) -> Iterator[str]:
    """Name the students whose grade is surprisingly high."""
    limit = _highest_grade(course)
    if ids := [gradebook.students[at].id for at in np.flatnonzero(grades > limit)]:
        yield f"Extra credit lifts the grade over {limit:g} for: {listed(ids)}."


def _highest_grade(course: Course) -> float:
    return 100 * max(course.policy.score_range[1], 1.5)
