"""Updates one stage's schools or classrooms, with the children's levels integrated out.

The scores before and after the stage give a noisy *reading* of each child's step, so this is a
random-effects analysis of those readings. It mixes well even if the true steps hardly vary.
"""

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.model import parameters as prior
from bayesgrade_xl.growth.model.inputs import ModelInputs, Singles
from bayesgrade_xl.growth.model.kalman_filter import Level, step_mean, step_variance
from bayesgrade_xl.growth.model.metropolis import accepts, propose_around
from bayesgrade_xl.growth.model.parameters import Parameters, UnitPrior


class GroupUpdates:
    """The updates of one stage, and what they have learnt of the posterior's shape."""

    def __init__(self, inputs: ModelInputs, at: int, random: np.random.Generator) -> None:
        self.at, self.stage, self._inputs, self._random = at, inputs.stages[at], inputs, random
        self._unit_prior = UnitPrior(inputs)
        self._spread_sd = prior.CLASSROOM_SPREAD_SD if at else prior.SCHOOL_SPREAD_SD
        self._centre_precision = 1 / prior.RATE_SD**2 if at else 1e-9
        # A normal approximation to each group's likelihood in its log sd: the precision, and the
        # mean times the precision. If it depended on the unit, a move that changes the unit would
        # not be reversible, so `log_slope` is added to the log sds.
        self.likelihood_fit = np.zeros((2, len(self.stage.labels)))
        self._fit_total, self._fit_count = np.zeros_like(self.likelihood_fit), 0
        self._spread_shape: tuple[Floats, Floats] | None = None

    def tune(self, spreads: Floats) -> None:
        """Shape the proposals from the sweeps that were run with `learning`."""
        self.likelihood_fit = self._fit_total / self._fit_count
        self._fit_total, self._fit_count = 2 * self.likelihood_fit, 2
        self._spread_shape = spreads.mean(), spreads.std() + 1e-9

    def update(
        self, state: Parameters, step: Level, reading: Level, *, walk: bool, learning: bool
    ) -> Level:
        """Update the groups' means and then their sds, and return the stage's new step.

        With `walk`, proposals are a random walk. With `learning`, the sweep counts towards `tune`.
        """
        stage, at = self.stage, self.at
        total = step.variance + reading.variance
        self._update_means(state, reading, total, walk)
        drift = step_mean(stage, at, state)
        squares = np.square(reading.mean - drift)
        squares /= total
        log_sd = state.log_sd[:, stage.groups]
        if learning:
            share = step.variance / total
            information = 2 * stage.total(share * share)
            score = stage.total(share * (squares - 1))
            self._fit_total += (
                information.mean(axis=0),
                (information * (log_sd + state.log_slope) + score).mean(axis=0),
            )
            self._fit_count += 1
            if self._spread_shape is None:
                self.likelihood_fit = self._fit_total / self._fit_count

        centre, width = self._log_sd_prior(state)
        precision = self.likelihood_fit[0] + 1 / width**2
        sd = 1 / np.sqrt(precision)
        if walk:
            proposed = log_sd + 2 * sd * self._random.standard_normal(log_sd.shape)
            log_ratio = np.zeros(log_sd.shape)
        else:
            mean = (
                self.likelihood_fit[1]
                - self.likelihood_fit[0] * state.log_slope
                + centre / width**2
            ) / precision
            proposed, log_ratio = propose_around(log_sd, mean, sd, self._random)
        proposed = np.minimum(proposed, 20)
        total /= step_variance(stage, proposed) + reading.variance
        squares *= 1 - total
        squares += np.log(total, out=total)
        log_ratio += stage.total(squares) / 2
        log_ratio += (log_sd - proposed) * (log_sd + proposed - 2 * centre) / (2 * width**2)
        proposed = np.where(accepts(log_ratio, self._random), proposed, log_sd)
        if not at:
            # The schools' sds define the unit, so changing them affects the other priors too.
            unit = np.exp(proposed).mean(axis=1, keepdims=True)
            log_ratio = self._unit_prior(state, unit) - self._unit_prior(state)
            proposed = np.where(accepts(log_ratio, self._random)[:, None], proposed, log_sd)
        log_sd[:] = proposed
        if not stage.is_pooled:
            state.typical_log_sd[:, at] = log_sd[:, 0]
        return Level(drift, step_variance(stage, log_sd))

    def _log_sd_prior(self, state: Parameters) -> tuple[Floats | float, Floats | float]:
        """Return the mean and sd of the prior on each group's log sd."""
        if not self.at:
            # The unit is restored after the sweep, so the schools' common log sd has a flat prior.
            log_sd = state.log_sd[:, self.stage.groups]
            error = prior.SCHOOL_LOG_SD_SD / np.sqrt(log_sd.shape[1])
            centre = self._random.normal(log_sd.mean(axis=1, keepdims=True), error)
            return (centre, prior.SCHOOL_LOG_SD_SD) if self.stage.is_pooled else (0.0, np.inf)
        if self.stage.is_pooled:
            return state.typical_log_sd[:, self.at, None], state.log_sd_spread
        return prior.LOG_VOLATILITY_MEAN, prior.LOG_VOLATILITY_SD

    def _update_means(self, state: Parameters, reading: Level, total: Singles, walk: bool) -> None:
        stage, at, random = self.stage, self.at, self._random
        observed = reading.mean
        if stage.support is not None:
            self._update_support(state, reading, total)
            observed = observed - state.support[:, at, None].astype(np.float32) * stage.support
        precision, weighted = stage.gap_total(stage.gap / total), stage.gap_total(observed / total)

        spread = np.zeros((len(precision), 1))
        if stage.is_pooled:
            spread = self._next_spread(state.spread[:, at], precision, weighted, walk)[:, None]
        variance = spread**2
        kept = 1 / (1 + precision * variance)
        pooled = (precision * kept).sum(axis=1) + self._centre_precision
        centre = (weighted * kept).sum(axis=1) / pooled
        centre += random.standard_normal(len(centre)) / np.sqrt(pooled)
        mean = centre[:, None]
        if stage.is_pooled:
            mean = (mean + variance * weighted) * kept
            mean += np.sqrt(variance * kept) * random.standard_normal(mean.shape)

        moves = np.ones(len(mean), bool)
        if not at and self._inputs.has_intercepts:
            # The schools' means define the origin, so changing them moves the intercepts.
            shifted = state.intercept + state.slope * mean.mean(axis=1, keepdims=True)
            change = (state.intercept**2 - shifted**2).sum(axis=1)
            moves = accepts(change / (2 * prior.INTERCEPT_SD**2), random)
        np.copyto(state.mean[:, stage.groups], mean, where=moves[:, None])
        np.copyto(state.centre[:, at], centre, where=moves)
        if stage.is_pooled:
            np.copyto(state.spread[:, at], spread[:, 0], where=moves)

    def _next_spread(self, now: Floats, precision: Floats, weighted: Floats, walk: bool) -> Floats:
        """Take a Metropolis step, with the groups' means and their centre integrated out."""
        if walk or self._spread_shape is None:
            log_ratio = self._random.normal(0, 3 / np.sqrt(precision.shape[1]), len(now))
            proposed = now * np.exp(log_ratio)
        else:
            proposed, log_ratio = propose_around(now, *self._spread_shape, self._random)
        variance = np.square([proposed, now])
        kept = 1 / (1 + precision * variance[:, :, None])
        held = weighted * kept
        pooled = (precision * kept).sum(axis=2) + self._centre_precision
        twice = (np.log(kept) + variance[:, :, None] * weighted * held).sum(axis=2)
        twice += held.sum(axis=2) ** 2 / pooled - np.log(pooled) - variance / self._spread_sd**2
        moves = accepts(log_ratio + (twice[0] - twice[1]) / 2, self._random) & (proposed > 0)
        return np.where(moves, proposed, now)

    def _update_support(self, state: Parameters, reading: Level, total: Singles) -> None:
        """Draw the effect of support and the average rate, holding the classrooms' effects."""
        stage, at = self.stage, self.at
        assert stage.support is not None
        mean, sd = self._inputs.effect
        terms = np.stack([stage.gap, stage.support], axis=1).astype(float)
        left = (reading.mean - step_mean(stage, at, state)) / total
        now = np.stack([state.centre[:, at], state.support[:, at] - mean], axis=1)
        priors = np.array([self._centre_precision, 1 / sd**2])
        products = (terms[:, :, None] * terms[:, None, :]).reshape(-1, 4)
        precision = ((1 / total) @ products).reshape(-1, 2, 2) + np.diag(priors)
        change = draw_normal(precision, left @ terms - now * priors, self._random)
        state.centre[:, at] += change[:, 0]
        state.mean[:, stage.groups] += change[:, :1]
        state.support[:, at] += change[:, 1]


def draw_normal(precision: Floats, weighted: Floats, random: np.random.Generator) -> Floats:
    """Draw from a normal in each row, given its precision matrix and that times its mean."""
    noise = np.linalg.cholesky(precision) @ random.standard_normal((*weighted.shape, 1))
    return np.asarray(np.linalg.solve(precision, weighted[:, :, None] + noise)[:, :, 0], float)
