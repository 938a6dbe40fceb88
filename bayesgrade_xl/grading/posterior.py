"""Driscoll's posterior for ability, in log space, for many students at once.

The posterior is log-concave. So Newton's method finds its mode, nearly all of its mass lies
in one window around that, and a few Gauss-Legendre nodes on the window integrate it.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.grading.noise import noise_of
from bayesgrade_xl.policy.categories import Prior

WINDOW_DEPTH = 18.0
"""The window ends where the log density is this far below its peak."""
NODES = 32
_BLOCK = 512  # rows at a time, so that the working arrays stay in the processor's cache

Rows = slice | Ints
_ALL = slice(None)


class Evidence(NamedTuple):
    """What one category shows of each student: `n` scores that average `fraction`."""

    sigma: float
    n: Floats
    fraction: Floats


@cache
def gauss_legendre() -> tuple[Floats, Floats]:
    """Return the nodes and weights on 0 to 1."""
    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    return (nodes + 1) / 2, weights / 2


class Posterior:
    """One posterior on 0 to 1 for each row of the evidence."""

    def __init__(self, prior: Prior, evidence: Sequence[Evidence]) -> None:
        self._terms = [(noise_of(each.sigma), each.n[:, None]) for each in evidence]
        precision = sum((each.n / each.sigma**2 for each in evidence), np.zeros(1))
        pull = sum((each.n * each.fraction / each.sigma**2 for each in evidence), np.zeros(1))
        self._precision = (precision + prior.sd**-2)[:, None]
        self._centre = (pull + prior.mean / prior.sd**2)[:, None] / self._precision

    def __len__(self) -> int:
        return len(self._centre)

    @cached_property
    def mode(self) -> Floats:
        """The most probable ability."""
        # The centre lies between 0.5 and the mode, from where Newton's steps never overshoot.
        ability = self._centre
        for _ in range(6):
            ability = np.clip(ability + self._slope(ability) / self._curvature(ability), 0, 1)
        return ability[:, 0]

    @cached_property
    def window(self) -> tuple[Floats, Floats]:
        """The lowest and the highest ability worth integrating over."""
        mode = self.mode[:, None]
        flattest = self._curvature(np.zeros_like(mode))
        steepness = np.abs(self._slope(mode))
        reach = 2 * WINDOW_DEPTH / (steepness + np.sqrt(steepness**2 + 2 * flattest * WINDOW_DEPTH))
        ends = np.clip(mode + reach * [-1, 1], 0, 1)
        for _ in range(2):
            spare = np.minimum(self._log_density(ends, _ALL) - self._peak + WINDOW_DEPTH, 0)
            ends -= np.divide(spare, self._slope(ends), out=np.zeros_like(ends), where=spare < 0)
        return ends[:, 0].copy(), ends[:, 1].copy()

    @property
    def is_cut_off(self) -> Flags:
        """Whether the density is still appreciable at 0 or at 1."""
        return self.density(np.column_stack(self.window), _ALL).max(axis=1) > 0.003  # type: ignore[no-any-return]

    @property
    def area(self) -> Floats:
        """The area under `density`."""
        return self._moments[0]

    @property
    def mean(self) -> Floats:
        """The expected ability."""
        return self._moments[1]

    @property
    def sd(self) -> Floats:
        """The standard deviation of ability."""
        return self._moments[2]

    def quantile(self, probability: float) -> Floats:
        """Return the ability that has this probability below it."""
        low, high = self.window
        # The log of a tail's mass is concave, so Newton's method on it cannot run away.
        edge, tail, outward = (
            (low, probability, -1) if probability <= 0.5 else (high, 1 - probability, 1)
        )
        nodes, weights = gauss_legendre()
        quantiles = self.mean.copy()
        for rows in self._blocks():
            ability, target = quantiles[rows], tail * self.area[rows]
            for _ in range(5 if tail > 0.45 else 10):
                span = ability - edge[rows]
                density = self.density(edge[rows, None] + span[:, None] * np.append(nodes, 1), rows)
                mass = np.abs(span) * np.einsum("ij,j->i", density[:, :-1], weights)
                step = np.log(mass / target) * mass / density[:, -1]
                ability += outward * np.minimum(step, 0.95 * np.abs(span))
        return quantiles

    def density(self, ability: Floats, rows: Rows) -> Floats:
        """Return the density, scaled to 1 at the mode, at several abilities for each of `rows`."""
        values = self._log_density(ability, rows)
        values -= self._peak[rows]
        return np.exp(values, out=values)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats, Floats]:
        low, high = self.window
        width = high - low
        nodes, weights = gauss_legendre()
        powers = weights * nodes ** np.arange(3)[:, None]
        sums = np.empty((3, len(self)))
        for rows in self._blocks():
            density = self.density(low[rows, None] + width[rows, None] * nodes, rows)
            sums[:, rows] = np.einsum("ij,kj->ki", density, powers)
        mean = sums[1] / sums[0]
        sd = np.sqrt(sums[2] / sums[0] - mean**2)
        return sums[0] * width, low + width * mean, width * sd

    @cached_property
    def _peak(self) -> Floats:
        return self._log_density(self.mode[:, None], _ALL)

    def _log_density(self, ability: Floats, rows: Rows) -> Floats:
        values = ability - self._centre[rows]
        values *= values
        values *= -0.5 * self._precision[rows]
        for noise, count in self._terms:
            log_mass = noise.log_mass(ability)
            log_mass *= count[rows]
            values -= log_mass
        return values

    def _slope(self, ability: Floats) -> Floats:
        lift = sum(count * noise.log_mass_slope(ability) for noise, count in self._terms)
        return self._precision * (self._centre - ability) - lift

    def _curvature(self, ability: Floats) -> Floats:
        bend = sum(count * noise.log_mass_slope.slope(ability) for noise, count in self._terms)
        return self._precision + bend

    def _blocks(self) -> Iterator[slice]:
        return (slice(start, start + _BLOCK) for start in range(0, len(self), _BLOCK))


class Ability(NamedTuple):
    """Each student's posterior. Students with the same evidence share a row of it."""

    posterior: Posterior
    rows: Ints

    @classmethod
    def shown_by(cls, prior: Prior, evidence: Sequence[Evidence]) -> "Ability":
        """Return the posteriors from one category's evidence, or from several pooled."""
        if len(evidence) != 1:
            posterior = Posterior(prior, evidence)
            return cls(posterior, np.arange(len(posterior)))
        sigma, count, fraction = evidence[0]
        distinct, rows = np.unique(2 * count + fraction, return_inverse=True)
        return cls(Posterior(prior, [Evidence(sigma, distinct // 2, distinct % 2)]), rows)

    def figure(self, which: str | float) -> Floats:
        """Return each student's `mean`, `mode`, `median` or `sd`, or a quantile."""
        which = 0.5 if which == "median" else which
        posterior = self.posterior
        values: Floats = (
            getattr(posterior, which) if isinstance(which, str) else posterior.quantile(which)
        )
        return values[self.rows]
