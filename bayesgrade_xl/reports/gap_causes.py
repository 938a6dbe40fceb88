"""Finds the main reason why each student's estimate is not their ordinary average."""

from enum import IntEnum

import numpy as np

from bayesgrade_xl.arrays import Floats, Ints, ratio
from bayesgrade_xl.grading import Results

_STRONG = 0.85


class Cause(IntEnum):
    """What moves the estimate away from the average."""

    FEW_SCORES = 0
    EDGE = 1
    """Scores cannot pass 100% or 0%, so the model looks beyond those that lie near either."""
    QUANTILE = 2
    POOLING = 3
    CEILING = 4
    """The edge, where it lifts work that is really near the top."""


def evidence_shares(results: Results) -> Floats:
    """Students by categories: the share of the evidence, which is what counts under `pooled`."""
    precision = _precision(results)
    return ratio(precision, precision.sum(axis=1, keepdims=True))


def main_causes(results: Results) -> tuple[Ints, Ints]:
    """Return the Cause of most of each student's gap, and the category that the edge lifts most."""
    plan, belief = results.plan, results.belief
    which = belief.estimator if isinstance(belief.estimator, str) else "mean"
    parts = np.zeros((Cause.CEILING, len(results.students)))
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
    lifted: Ints = np.nan_to_num(shares * outward).argmax(axis=1)
    is_strong = average[np.arange(len(lifted)), lifted] >= _STRONG
    is_ceiling = (causes == Cause.EDGE) & (direction > 0) & is_strong
    # Beside work that was missed, praise for the rest would miss the point.
    is_ceiling &= ~(results.missed & results.kept).any(axis=1)
    return np.where(is_ceiling, Cause.CEILING, causes), lifted


def _precision(results: Results) -> Floats:
    return np.column_stack([each.n / each.sigma**2 for each in results.belief.pooled_evidence])
