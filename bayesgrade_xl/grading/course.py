"""Grades a class: every rule, in its order."""

from collections.abc import Sequence

import numpy as np

from bayesgrade_xl.arrays import Flags
from bayesgrade_xl.errors import GradebookError, Problem
from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.grading.blanks import closed_for, required
from bayesgrade_xl.grading.reasons import Change, Rule
from bayesgrade_xl.grading.results import Results
from bayesgrade_xl.grading.score_rules import Work, apply_score_rules, count_late_days
from bayesgrade_xl.grading.tally import tally
from bayesgrade_xl.plan import Plan, Scores
from bayesgrade_xl.plan.decisions import Decision


def grade_course(
    plan: Plan,
    gradebook: Gradebook,
    scores: Scores,
    decisions: Sequence[Decision] = (),
    *,
    final: bool = False,
) -> Results:
    """Grade every student. With `final` every item is closed, and pending work is an error."""
    enrolled = np.ones(len(gradebook.students), dtype=bool)
    enrolled[[each.student for each in decisions if each.kind == "withdrawn"]] = False
    decided = _decided(scores, decisions)
    if final:
        _refuse_pending(plan, gradebook, (decided.states == State.PENDING) & enrolled[:, None])

    sections = [student.section for student in gradebook.students]
    closed = closed_for(plan, decided.states, sections, enrolled, final)
    scored = (decided.states == State.SCORED) & enrolled[:, None]
    blank = (decided.states == State.BLANK) & enrolled[:, None]
    work = Work(decided.earned * scored, scored, blank & closed, blank & ~closed & required(plan))
    changes = [Change(Rule.MISSING, work.zeroed & (plan.scale > 0))]
    if plan.late_penalties and decided.minutes_late is not None:
        extra = np.zeros(len(enrolled))
        for each in decisions:
            extra[each.student] += each.amount * (each.kind == "slip_days")
        late_days, slip_days = count_late_days(plan, decided.minutes_late * scored, extra)
        work = work._replace(late_days=late_days)
        changes.append(slip_days)

    marks = apply_score_rules(plan, work)
    kept, totals = tally(plan, marks.earned, marks.counted)
    changes += [*marks.changes, Change(Rule.DROPPED, marks.counted & ~kept & (plan.scale > 0))]
    return Results(
        plan=plan,
        gradebook=gradebook,
        scores=scores,
        decisions=tuple(decisions),
        final=final,
        enrolled=enrolled,
        states=decided.states,
        work=work,
        marks=marks._replace(changes=tuple(changes)),
        kept=kept,
        belief=Belief(plan, totals),
    )


def _decided(scores: Scores, decisions: Sequence[Decision]) -> Scores:
    if not decisions:
        return scores
    earned, states = scores.earned.copy(), scores.states.copy()
    late = None if scores.minutes_late is None else scores.minutes_late.copy()
    for student, kind, item, amount, _ in decisions:
        if kind in ("excuse", "score"):
            earned[student, item] = amount
            states[student, item] = State.SCORED if kind == "score" else State.EXCUSED
        elif kind == "on_time" and late is not None:
            late[student, item] = 0
    return Scores(earned, states, late)


def _refuse_pending(plan: Plan, gradebook: Gradebook, pending: Flags) -> None:
    problems = []
    for student, item in np.argwhere(pending).tolist():
        column = plan.items[item].column or 0
        if gradebook.sheets[gradebook.columns[column].sheet].rows[student] < 0:
            problem, fix = "Has no row in this file", "Check the id, or withdraw or excuse them."
        else:
            problem, fix = "Handed in but not marked", "Mark or excuse it."
        place = gradebook.place(student, column)
        problems.append(Problem(place, f"{problem}, so the grades cannot be final.", fix))
    if problems:
        raise GradebookError(problems)
