"""What a parent is told of their child's grade, as plain text."""

from collections.abc import Sequence

import numpy as np

from bayesgrade_xl.course.phrases import percent
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.overdue import overdue
from bayesgrade_xl.output.outbox import ForGuardians
from bayesgrade_xl.reports.opening import Opening

_SUFFIXES = ("jr", "sr", "ii", "iii", "iv")


def for_guardians(results: Results, openings: Sequence[Opening]) -> list[ForGuardians]:
    """Return each student's opening as it is put to their guardians."""
    plan, found = results.plan, []
    scale = f" out of {plan.policy.grade_out_of:g}" * (plan.policy.grade_out_of != 100)
    term = f" for {plan.term_name}" * bool(plan.term_name)
    grade = f"final grade{term}" if results.final else f"grade{term} so far"
    for student, said, is_failing, missing in zip(
        results.students, openings, results.is_failing.tolist(), _missing(results), strict=True
    ):
        child = _spoken_name(student)
        if said.grade:
            headline = f"{child}'s {grade} is {said.grade}{scale} ({said.letter})."
        elif said.letter:
            headline = f"{child}'s {grade} is {said.letter}."
        else:
            headline = f"{child} has no grade{term}{' yet' * (not results.final)}."
        sentences = [
            "This is under the pass mark." * is_failing,
            "It does not follow from the scores alone, and the attached report says why."
            * bool(said.letter_reason),
            said.provisional,
        ]
        found.append(ForGuardians(child, headline, list(filter(None, sentences)), missing))
    return found


def _spoken_name(student: Student) -> str:
    """Return `Ana Ruiz` for `Ruiz, Ana`. An id stands in only if it reads like a name."""
    name = student.name or student.id
    if name == student.id and (not name[:2].isalpha() or name == student.email):
        return f"Student {name}"
    family, *rest = (part.strip() for part in name.split(","))
    is_reversed = len(rest) == 1 and rest[0].rstrip(".").lower() not in _SUFFIXES
    return f"{rest[0]} {family}".strip() if is_reversed else name


def _missing(results: Results) -> list[dict[str, str]]:
    """Return each student's overdue items, and how each one counts."""
    plan, earned, zeroed = results.plan, results.earned, results.work.zeroed
    is_counted = zeroed & (results.kept | (plan.scale == 0))
    found: list[dict[str, str]] = [{} for _ in results.students]
    for student, at in np.argwhere(overdue(results) & plan.is_reported).tolist():
        item, points = plan.items[at], earned.item(student, at)
        if is_counted.item(student, at):
            counts = f"counts as {percent(points / item.points) if points else 0}"
        else:
            counts = "dropped" if zeroed.item(student, at) else "not counted"
        found[student][item.name] = counts
    return found
