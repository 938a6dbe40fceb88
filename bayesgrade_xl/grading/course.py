"""Grades a class: every rule, in its order."""

from collections.abc import Sequence

import numpy as np

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.grading import refusals
from bayesgrade_xl.grading.blanks import judge_blanks
from bayesgrade_xl.grading.evaluation import evaluate
from bayesgrade_xl.grading.results import Results
from bayesgrade_xl.grading.score_rules import Lateness, Work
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
    """Grade every student. With `final` every item is closed, and unmarked work is an error."""
    enrolled = np.ones(len(gradebook.students), dtype=bool)
    enrolled[[each.student for each in decisions if each.kind == "withdrawn"]] = False
    decided = _decided(scores, decisions)
    sections = [student.section for student in gradebook.students]
    scored = (decided.states == State.SCORED) & enrolled[:, None]
    lateness = None
    if plan.late_penalties and decided.minutes_late is not None:
        extra = np.zeros(len(enrolled))
        for each in decisions:
            extra[each.student] += each.amount * (each.kind == "slip_days")
        handed_in = scored | ((decided.states == State.PENDING) & enrolled[:, None])
        lateness = Lateness(decided.minutes_late * handed_in, extra)
    blanks = judge_blanks(plan, decided.states, sections, enrolled, final)
    work = Work(decided.earned * scored, scored, *blanks, lateness)
    evaluation = evaluate(plan, work)
    if problems := [
        *(refusals.not_final(plan, gradebook, decided.states, enrolled) if final else ()),
        *refusals.unordered_slip_days(plan, work),
        *refusals.words_for_blanks(plan, gradebook, work),
        *refusals.implausible_bonuses(gradebook, evaluation),
    ]:
        raise GradebookError(problems)
    return Results(
        plan=plan,
        gradebook=gradebook,
        scores=scores,
        decisions=tuple(decisions),
        final=final,
        enrolled=enrolled,
        states=decided.states,
        evaluation=evaluation,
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
