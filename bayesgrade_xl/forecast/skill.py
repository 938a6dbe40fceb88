"""Scores forecasts against what happened."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.grading.forecast import QUANTILES

_TIE = 0.02
"""A result this near a quantile ties with it, as that of a student who has stopped will."""


class Skill(NamedTuple):
    """How good some forecasts were, in the units of the thing forecast."""

    students: int
    bias: float
    """The forecast less the result, on average."""
    rmse: float
    crps: float
    """Twice the mean pinball loss over QUANTILES, which is about 5% above the exact CRPS."""
    coverage: float
    """The share of results inside the central 90% interval."""
    width: float
    below: tuple[float, ...]
    """The share of results under each of QUANTILES. Honest forecasts give QUANTILES back."""


def score(actual: Floats, mean: Floats, quantiles: Floats, tie: float = _TIE) -> Skill:
    """Score forecasts that are given as a mean, and a row of QUANTILES, for each result."""
    levels = np.array(QUANTILES)
    errors = actual[:, None] - quantiles
    # A result that ties with several quantiles is spread evenly over the levels that it ties.
    first = (errors > tie).sum(axis=1, keepdims=True)
    last = (errors >= -tie).sum(axis=1, keepdims=True)
    below = np.clip((np.arange(1, len(levels) + 1) - first) / (last - first + 1), 0, 1)
    return Skill(
        students=len(actual),
        bias=float(np.mean(mean - actual)),
        rmse=rmse(actual, mean),
        crps=float(2 * np.mean(errors * (levels - (errors < 0)))),
        coverage=float(np.mean((errors[:, 0] >= -tie) & (errors[:, -1] <= tie))),
        width=float(np.mean(quantiles[:, -1] - quantiles[:, 0])),
        below=tuple(below.mean(axis=0).tolist()),
    )


def rmse(actual: Floats, forecast: Floats) -> float:
    """Return the root mean squared error."""
    return float(np.sqrt(np.mean((forecast - actual) ** 2)))
