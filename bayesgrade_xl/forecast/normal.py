"""The normal and logistic curves on numpy alone, as importing scipy outlasts a small forecast."""

import math
from functools import cache

import numpy as np

from bayesgrade_xl.arrays import Floats


def normal_below(z: Floats) -> Floats:
    """Return the standard normal probability below each z, exactly even far into the tails."""
    return np.array([math.erfc(-each / math.sqrt(2)) / 2 for each in z.tolist()])


@cache
def _table() -> tuple[Floats, Floats]:
    z = np.linspace(-6, 6, 2401)
    return z, normal_below(z)


def normal_quantile(probability: Floats) -> Floats:
    """Return the z with each probability below it, from -6 to 6."""
    z, below = _table()
    return np.interp(probability, below, z)


def normal_density(z: Floats) -> Floats:
    """Return the standard normal density."""
    return np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def logistic(logit: Floats) -> Floats:
    """Turn log odds into a probability, which is never quite 0 or 1."""
    probability: Floats = 1 / (1 + np.exp(-np.clip(logit, -25, 25)))
    return probability
