"""Binds an adjustments file to the gradebook's students and the Plan's items."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from bayesgrade_xl.errors import PlanError, Problem, did_you_mean
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.names import fold
from bayesgrade_xl.plan.finding import Finder
from bayesgrade_xl.plan.model import Plan
from bayesgrade_xl.plan.scores import out_of_range, typo

if TYPE_CHECKING:
    from bayesgrade_xl.policy.adjustments import Adjustment, Adjustments


class Decision(NamedTuple):
    """One thing that the instructor decided for one student."""

    student: int
    kind: Literal["excuse", "score", "on_time", "slip_days", "letter", "withdrawn", "override"]
    item: int | None
    amount: float
    """Points, days, a course grade, or an index into Plan.overrides."""
    reason: str


def bind_adjustments(
    plan: Plan, students: tuple[Student, ...], adjustments: "Adjustments"
) -> tuple[Decision, ...]:
    """Return the decisions, or raise PlanError with every entry that does not fit."""
    known: dict[str, set[int]] = {}
    for index, who in enumerate(students):
        for alias in filter(None, (who.id, who.school_id, who.lms_id, who.login, who.email)):
            known.setdefault(fold(alias), set()).add(index)
    ids = {student.id: index for index, student in enumerate(students)}
    problems: list[Problem] = []
    finder = Finder(plan.items, problems)
    decisions: dict[object, Decision] = {}
    for number, entry in enumerate(adjustments.entries):
        place = adjustments.source.place(number)
        found = (
            {ids[entry.student]} if entry.student in ids else known.get(fold(entry.student), set())
        )
        if len(found) != 1:
            how_many = "more than one" if found else "no"
            problem = f"'{entry.student}' is {how_many} student in the gradebook."
            nearest = "" if found else did_you_mean(entry.student, known)
            problems.append(Problem(place, problem, f"{nearest}Use their id, login or email."))
            continue
        for decision in _decisions(plan, found.copy().pop(), entry, finder, place, problems):
            subject = "score" if decision.kind == "excuse" else decision.kind
            key = decision.student, subject, number if subject == "slip_days" else decision.item
            earlier = decisions.setdefault(key, decision)
            if (earlier.kind, earlier.amount) != (decision.kind, decision.amount):
                what = "letter" if decision.item is None else plan.items[decision.item].name
                problem = f"The {what} of '{entry.student}' is decided twice."
                problems.append(Problem(place, problem, "Keep one of the entries."))
    if problems:
        raise PlanError(problems)
    return tuple(decisions.values())


def _decisions(
    plan: Plan,
    student: int,
    entry: "Adjustment",
    finder: Finder,
    place: str,
    problems: list[Problem],
) -> Iterator[Decision]:
    for item in finder.find(entry.excuse, place):
        yield Decision(student, "excuse", item, 0, entry.reason)
    for item, score in finder.values(entry.scores, place, problems).items():
        points = plan.items[item].points
        if plan.items[item].column is None:
            problems.append(
                Problem(place, f"'{plan.items[item].name}' is not in the gradebook yet.")
            )
        elif score.is_percent and not points:
            problems.append(Problem(place, f"{score} is a share of no points.", "Give points."))
        elif out_of_range(plan.policy, np.array(score.points(points)), np.array(points)):
            problems.append(Problem(place, *typo(plan.policy, str(score), points)))
        yield Decision(student, "score", item, score.points(points), entry.reason)
    for item in finder.find(entry.on_time, place):
        yield Decision(student, "on_time", item, 0, entry.reason)
    if entry.slip_days:
        yield Decision(student, "slip_days", None, entry.slip_days, entry.reason)
    if entry.withdrawn:
        yield Decision(student, "withdrawn", None, 0, entry.reason)
    if entry.letter in plan.overrides:
        yield Decision(student, "letter", None, plan.overrides.index(entry.letter), entry.reason)
    elif entry.letter:
        fix = f"Use one of {', '.join(plan.overrides)}."
        problems.append(Problem(place, f"'{entry.letter}' is not a letter or a mark.", fix))
