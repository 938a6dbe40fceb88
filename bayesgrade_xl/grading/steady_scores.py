"""Shows the model's temperament: what a student who always scores the same would be given."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, ratio
from bayesgrade_xl.course import Work
from bayesgrade_xl.grading.evaluation import evaluate
from bayesgrade_xl.plan import Plan

STEADY_SCORES = (60, 70, 80, 88, 95, 100)


class Steady(NamedTuple):
    """One row for each of STEADY_SCORES."""

    estimate: Floats
    official: Floats
    evidence: Floats
    """Each category's share of its term's evidence, which is what counts under `pooled`."""


def steady_students(plan: Plan, items: Flags) -> Steady:
    """Grade students who have each steady score on the given items, and no extra credit."""
    earned = np.array(STEADY_SCORES)[:, None] / 100 * plan.points
    counted = np.tile(items & (plan.possible > 0), (len(STEADY_SCORES), 1))
    belief = evaluate(plan.counting_only(), Work.finished(earned, counted)).belief
    precision = np.array([each.n[0] / each.sigma**2 for each in belief.pooled_evidence])
    evidence = np.zeros_like(precision)
    for term in plan.reported:
        evidence[term.span] = ratio(precision[term.span], precision[term.span].sum(keepdims=True))
    return Steady(belief.estimate.grade, belief.official, evidence)
