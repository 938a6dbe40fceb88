"""A Bayesian regression with blocks of terms and crossed groups, each shrunk as the data say."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.growth.study import UNKNOWN

_WARM_UP, _KEPT = 50, 250
# The priors' guesses at a term's and a group's sd, as shares of the noise's.
_TERM_SD, _GROUP_SD = 0.02, 0.12
_TERM_CASES = 2


class Regression(NamedTuple):
    """The posterior of each child's expected outcome."""

    mean: Floats
    variance: Floats
    """Of that expectation, leaving out the groups in which no outcome is known."""
    new_groups: Floats
    """The variance of those groups' effects."""
    noise: float
    """The variance of an outcome of weight 1 around its expectation."""
    effects: list[Floats]
    """Of each factor's groups; NaN where no outcome is known."""
    group_variances: Floats


def regress(
    outcome: Floats,
    known: Flags,
    weight: Floats,
    blocks: Sequence[Floats],
    factors: Sequence[Ints],
    random: np.random.Generator,
) -> Regression:
    """Fit the known outcomes by Gibbs sampling, and predict everyone's.

    Each of the `blocks` is a matrix of terms whose slopes share a prior variance. Each of the
    `factors` gives every child's group, and its groups' effects share one too.
    """
    standard = [_standardised(block, known) for block in blocks]
    sizes = np.array([block.shape[1] for block in standard])
    terms = np.hstack([np.ones((len(known), 1)), *standard])
    block_of = np.repeat(np.arange(len(sizes)), sizes)
    weight, residuals, seen = weight[known], outcome[known], terms[known]
    weighted = (seen * weight[:, None]).T
    gram = weighted @ seen
    # Group 0 is the unknown one, whose effect stays at 0.
    groups = [factor - UNKNOWN for factor in factors]
    members = [each[known] for each in groups]
    masses = [np.bincount(g[known], weight * (g[known] > 0), g.max() + 1) for g in groups]
    effects = [np.zeros(len(mass)) for mass in masses]
    noise = unit = float(np.average((residuals - residuals.mean()) ** 2, weights=weight)) + 1e-12
    term_variances = np.full(len(sizes), 0.01 * unit)
    group_variances = np.full(len(factors), 0.05 * unit)
    slopes = np.zeros(terms.shape[1])
    first, second = np.zeros((2, len(known)))
    noises, variances, totals = [], [], [each.copy() for each in effects]

    for sweep in range(_WARM_UP + _KEPT):
        precision = gram / noise + np.diag(np.append(0, 1 / term_variances[block_of]))
        target = (weighted @ residuals + gram @ slopes) / noise
        root = linalg.cholesky(precision, lower=True)
        drawn = linalg.cho_solve((root, True), target + root @ random.standard_normal(len(slopes)))
        residuals, slopes = residuals - seen @ (drawn - slopes), drawn
        guess = _TERM_CASES * noise * _TERM_SD**2
        squares = np.bincount(block_of, slopes[1:] ** 2, len(sizes)) + guess
        term_variances = squares / random.chisquare(sizes + _TERM_CASES)
        for at, (member, mass, effect) in enumerate(zip(members, masses, effects, strict=True)):
            has = mass > 0
            spread = has / (mass / noise + 1 / group_variances[at])
            pull = np.bincount(member, weight * residuals, len(mass)) + mass * effect
            drawn = spread * pull / noise + np.sqrt(spread) * random.standard_normal(len(mass))
            residuals = residuals - (drawn - effect)[member]
            if member.all():
                # The data fix only the sum of the intercept and the groups' mean, so redraw both.
                shift = random.normal(drawn[has].mean(), np.sqrt(group_variances[at] / has.sum()))
                drawn[has] -= shift
                slopes[0] += shift
            effect[:] = drawn
            square = drawn @ drawn + noise * _GROUP_SD**2
            group_variances[at] = square / random.chisquare(has.sum() + 1)
        noise = float((weight @ residuals**2 + 1e-6 * unit) / random.chisquare(len(residuals)))
        if sweep >= _WARM_UP:
            expected = terms @ slopes
            for total, effect, group in zip(totals, effects, groups, strict=True):
                expected += effect[group]
                total += effect
            first += expected
            second += expected**2
            noises.append(noise)
            variances.append(group_variances.copy())

    group_variances = np.mean(variances, axis=0)
    new_groups = np.zeros(len(known))
    for variance, mass, group, member in zip(group_variances, masses, groups, members, strict=True):
        new_groups += variance * (mass[group] == 0) * ((group > 0) | member.all() | ~known)
    mean, mean_square = first / _KEPT, second / _KEPT
    effects = [np.where(m > 0, t / _KEPT, np.nan)[1:] for t, m in zip(totals, masses, strict=True)]
    variance, noise = (mean_square - mean**2).clip(0), float(np.mean(noises))
    return Regression(mean, variance, new_groups, noise, effects, group_variances)


def _standardised(block: Floats, known: Flags) -> Floats:
    """Scale the columns that vary, and keep them near the range of the known children."""
    mean, sd = block[known].mean(axis=0), block[known].std(axis=0)
    varies = sd > 1e-6 * (1 + np.abs(mean))
    standard = (block[:, varies] - mean[varies]) / sd[varies]
    low, high = standard[known].min(axis=0), standard[known].max(axis=0)
    return np.asarray(standard.clip(low - 1, high + 1))
