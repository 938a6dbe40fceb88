"""The posterior of Driscoll's prior and sigmas, given past scores.

The model is his own. A student's ability in a category comes from the prior, and each score is
a normal reading of it, both cut to 0-1. Abilities are integrated out, and the posterior of the
rest is worked out on a grid that closes in on it. Nothing is drawn at random.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from bayesgrade_xl.arrays import Floats, ratio
from bayesgrade_xl.calibration.samples import ABILITIES, Sample, prior_mass

_MEANS = (0.0, 1.0)
_LOG_SDS = (float(np.log(0.005)), 0.0)
"""The mean has a uniform prior within its limits, and so has the log of every sd and sigma."""
_POINTS = 17
_ROUNDS = 4
_DEPTH = 9.0
"""The grid closes in on where the log posterior is within this of its peak."""


class Estimate(NamedTuple):
    """A posterior's median and central interval."""

    value: float
    low: float
    high: float


def estimates(samples: list[Sample], sigmas: list[float], interval: float) -> Iterator[Estimate]:
    """Yield the prior's mean, its sd, and the sigma of each of the categories that share it.

    If none of them can tell noise from ability, they are held at the given `sigmas`.
    """
    limits = np.array([_MEANS, *[_LOG_SDS] * (len(samples) + 1)])
    if not any(each.is_measured for each in samples):
        limits[2:] = np.log(sigmas)[:, None] + [0, 1e-9]
    windows = limits.copy()
    # A category that cannot tell noise from ability would only mislead the others.
    informative = [at for at, each in enumerate(samples) if each.is_measured] or range(len(samples))
    overlap = _overlap([samples[at] for at in informative])
    for _ in range(_ROUNDS):
        axes = np.linspace(windows[:, 0], windows[:, 1], _POINTS, axis=1)
        priors = prior_mass(axes[0][:, None, None], np.exp(axes[1])[:, None])
        tables = [
            _log_likelihood(sample, np.exp(axis), priors.reshape(-1, len(ABILITIES)))
            for sample, axis in zip(samples, axes[2:], strict=True)
        ]
        summed = [logsumexp(table, axis=0) for table in tables]
        of_prior = np.sum([summed[at] for at in informative], axis=0) / overlap
        square = of_prior.reshape(_POINTS, _POINTS)
        marginals = [logsumexp(square, axis=1), logsumexp(square, axis=0)]
        marginals += [
            logsumexp(table - total + of_prior, axis=1) / _unevenness(sample)
            for table, total, sample in zip(tables, summed, samples, strict=True)
        ]
        for window, axis, marginal in zip(windows, axes, marginals, strict=True):
            inside = axis[marginal > marginal.max() - _DEPTH]
            window[:] = inside[[0, -1]] + (axis[1] - axis[0]) * np.array([-1, 1])
        windows = windows.clip(limits[:, :1], limits[:, 1:])
    for number, (axis, marginal) in enumerate(zip(axes, marginals, strict=True)):
        fine = np.linspace(axis[0], axis[-1], 1001)
        mass = np.exp(np.interp(fine, axis, marginal - marginal.max())).cumsum()
        found = np.interp([0.5, (1 - interval) / 2, (1 + interval) / 2], mass / mass[-1], fine)
        yield Estimate(*(np.exp(found) if number else found).tolist())


def _log_likelihood(sample: Sample, sigmas: Floats, priors: Floats) -> Floats:
    """Return sigmas by priors. Students with like scores share one integral over ability."""
    has_scores = sample.n > 0
    keys = np.column_stack([sample.n, np.rint(sample.mean * 500) / 500])[has_scores]
    distinct, students = np.unique(keys, axis=0, return_counts=True)
    count, mean = distinct.T[:, :, None]
    table = np.empty((len(sigmas), len(priors)))
    for row, sigma in zip(table, sigmas.tolist(), strict=True):
        # A likelihood that is narrower than the grid of abilities is spread to fit it.
        variance = np.maximum(sigma**2 / count, (ABILITIES[1] - ABILITIES[0]) ** 2)
        logs = -((mean - ABILITIES) ** 2) / (2 * variance) - count * sample.log_cut(sigma)
        logs += np.log(sigma**2 / count / variance) / 2
        peak = logs.max(axis=1, keepdims=True)
        likelihood = np.exp(np.maximum(logs - peak, -300))
        row[:] = students @ (np.log(likelihood @ priors.T) + peak)
        row -= sample.n.sum() * np.log(sigma) + sample.squares.sum() / (2 * sigma**2)
    return table


def _overlap(samples: list[Sample]) -> float:
    """Return how many times a student is counted over, as each is in several categories."""
    has_scores = np.array([sample.n > 0 for sample in samples])
    means = np.array([sample.mean for sample in samples])
    centred = (means - np.mean(means, axis=1, where=has_scores, keepdims=True)) * has_scores
    scaled = ratio(centred, np.sqrt((centred**2).sum(axis=1, keepdims=True)))
    return max(float((scaled @ scaled.T).sum()) / len(samples), 1.0)


def _unevenness(sample: Sample) -> float:
    """Return the factor by which uneven weights shrink the effective number of scores."""
    return float(sample.weight_squares.sum() / sample.n.sum())
