"""Gathers what each rule did for each student, in the order in which the rules apply."""

from itertools import chain

import numpy as np

from bayesgrade_xl.course import Reason
from bayesgrade_xl.course.reasons import Reasons
from bayesgrade_xl.grading.evaluation import Evaluation
from bayesgrade_xl.rules import drops, extra_credit, weightings


def reasons_from_rules(evaluation: Evaluation) -> Reasons:
    """Yield what the rules did to the scores, and which weighting each student was given."""
    plan, work, kept = evaluation.plan, evaluation.work, evaluation.kept
    yield from chain.from_iterable(change.reasons() for _, change in evaluation.changes)
    yield from drops.reasons(plan, work, kept)
    yield from extra_credit.reasons(plan, evaluation.earned, kept)
    if len(plan.weightings) > 1:
        belief = evaluation.belief
        uses_estimate = belief.official == belief.estimate.grade
        chosen = np.where(uses_estimate, belief.estimate.weighting, belief.traditional.weighting)
        told = [weightings.reason(each) for each in plan.weightings]
        for student in np.flatnonzero(~np.isnan(belief.traditional.grade)).tolist():
            yield student, told[chosen[student]]


def by_student(reasons: Reasons, students: int) -> list[list[Reason]]:
    """Return each student's reasons."""
    found: list[list[Reason]] = [[] for _ in range(students)]
    for student, reason in reasons:
        found[student].append(reason)
    return found
