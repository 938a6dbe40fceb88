"""Finds the main reason why each student's estimate is not their ordinary average."""

from enum import IntEnum

import numpy as np

from bayesgrade_xl.arrays import Floats, Ints, ratio
from bayesgrade_xl.grading import Results


class Cause(IntEnum):
    """What moves the estimate away from the average."""

    FEW_SCORES = 0
    EDGE = 1
    """Scores cannot pass 100% or 0%, so the model looks beyond those that lie near either."""
    QUANTILE = 2
    POOLING = 3


def evidence_shares(results: Results) -> Floats:
    """Students by categories: the share of the evidence, which is what counts under `pooled`."""
    precision = _precision(results)
    return ratio(precision, precision.sum(axis=1, keepdims=True))


def main_causes(results: Results) -> Ints:
    """Return the Cause that accounts for most of each student's gap."""
    plan, belief = results.plan, results.belief
    which = belief.estimator if isinstance(belief.estimator, str) else "mean"
    parts = np.zeros((len(Cause), len(results.students)))
    average, shares = belief.totals.fraction, belief.estimate.shares.of_categories
    if plan.policy.combine == "pooled":
        extra = belief.estimate.shares.weigh(np.maximum(average - 1, 0))[:, None]
        average = (evidence_shares(results) * np.clip(average, 0, 1)).sum(axis=1, keepdims=True)
        precision = _precision(results).sum(axis=1, keepdims=True)
        priors, shares = [plan.policy.prior], np.ones_like(average)
        gaps = belief.location(which)[:, None] / 100 - extra - average
        parts[Cause.POOLING] = (average + extra)[:, 0] - belief.traditional.grade / 100
    else:
        precision, priors = _precision(results), [each.prior for each in plan.categories]
        gaps = np.nan_to_num(belief.by_category(which) / 100 - average)
    mean, sd = np.array([(prior.mean, prior.sd) for prior in priors]).T
    beyond_prior = gaps - (mean - average) / (1 + precision * sd**2)
    outward = np.where(beyond_prior * (average - 0.5) > 0, beyond_prior, 0)
    parts[Cause.EDGE] = (shares * outward).sum(axis=1)
    parts[Cause.FEW_SCORES] = (shares * (gaps - outward)).sum(axis=1)
    parts[Cause.QUANTILE] = (belief.estimate.grade - belief.location(which)) / 100
    direction = np.sign(belief.estimate.grade - belief.traditional.grade)
    causes: Ints = np.nan_to_num(parts * direction).argmax(axis=0)
    return causes


def _precision(results: Results) -> Floats:
    return np.column_stack([each.n / each.sigma**2 for each in results.belief.pooled_evidence])
