"""The sampler's updates of the groups and of the measures, and their Metropolis proposals."""

from functools import cached_property

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.growth.model import parameters as prior
from bayesgrade_xl.growth.model.inputs import ModelInputs, Singles, Stage
from bayesgrade_xl.growth.model.kalman_filter import Level, step_mean, step_variance
from bayesgrade_xl.growth.model.parameters import Parameters, UnitPrior

_OVERSHOOT = 0.6
# A logistic of this scale is a little wider than a standard normal, and has heavier tails.
_LOGISTIC_SCALE = 0.62
_DEGREES_OF_FREEDOM = 12
_LEAST_ACCEPTANCE = 0.42
_LONGEST_STRIDE = 2.1


class GroupUpdates:
    """Updates one stage's schools or classrooms, with the children's levels integrated out.

    The scores before and after the stage give a noisy *reading* of each child's step, so this is a
    random-effects analysis of those readings. It mixes well even if the true steps hardly vary.
    """

    def __init__(self, inputs: ModelInputs, stage: Stage, random: np.random.Generator) -> None:
        self.stage, self._inputs, self._random = stage, inputs, random
        self._unit_prior = UnitPrior(inputs)
        self._spread_sd = prior.CLASSROOM_SPREAD_SD if stage.at else prior.SCHOOL_SPREAD_SD
        self._centre_precision = 1 / prior.RATE_SD**2 if stage.at else 1e-9
        # A normal approximation to each group's likelihood in its log sd: the precision, and the
        # mean times the precision. If it depended on the unit, a move that changes the unit would
        # not be reversible, so `log_slope` is added to the log sds.
        self.likelihood_fit = np.zeros((2, len(stage.labels)))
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
        stage, at = self.stage, self.stage.at
        total = step.variance + reading.variance
        self._update_means(state, reading, total, walk)
        drift = step_mean(stage, state)
        squares = np.square(reading.mean - drift)
        squares /= total
        log_sd = state.log_sd[:, stage.groups]
        if learning:
            share = step.variance / total
            information = 2 * stage.total(share * share)
            score = stage.total(share * (squares - 1))
            weighted = information * (log_sd + state.log_slope) + score
            self._fit_total += information.mean(axis=0), weighted.mean(axis=0)
            self._fit_count += 1
            if self._spread_shape is None:
                self.likelihood_fit = self._fit_total / self._fit_count

        centre, width = self._log_sd_prior(state)
        fit_precision, fit_weighted = self.likelihood_fit
        precision = fit_precision + 1 / width**2
        sd = 1 / np.sqrt(precision)
        if walk:
            proposed = log_sd + 2 * sd * self._random.standard_normal(log_sd.shape)
            log_ratio = np.zeros(log_sd.shape)
        else:
            mean = (fit_weighted - fit_precision * state.log_slope + centre / width**2) / precision
            proposed, log_ratio = _propose_around(log_sd, mean, sd, self._random)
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
        if not self.stage.at:
            # The unit is restored after the sweep, so the schools' common log sd has a flat prior.
            log_sd = state.log_sd[:, self.stage.groups]
            error = prior.SCHOOL_LOG_SD_SD / np.sqrt(log_sd.shape[1])
            centre = self._random.normal(log_sd.mean(axis=1, keepdims=True), error)
            return (centre, prior.SCHOOL_LOG_SD_SD) if self.stage.is_pooled else (0.0, np.inf)
        if self.stage.is_pooled:
            return state.typical_log_sd[:, self.stage.at, None], state.log_sd_spread
        return prior.LOG_VOLATILITY_MEAN, prior.LOG_VOLATILITY_SD

    def _update_means(self, state: Parameters, reading: Level, total: Singles, walk: bool) -> None:
        stage, at, random = self.stage, self.stage.at, self._random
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
            proposed, log_ratio = _propose_around(now, *self._spread_shape, self._random)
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
        stage, at = self.stage, self.stage.at
        assert stage.support is not None
        mean, sd = self._inputs.effect
        terms = np.stack([stage.gap, stage.support], axis=1).astype(float)
        left = (reading.mean - step_mean(stage, state)) / total
        now = np.stack([state.centre[:, at], state.support[:, at] - mean], axis=1)
        priors = np.array([self._centre_precision, 1 / sd**2])
        products = (terms[:, :, None] * terms[:, None, :]).reshape(-1, 4)
        precision = ((1 / total) @ products).reshape(-1, 2, 2) + np.diag(priors)
        change = _draw_normal(precision, left @ terms - now * priors, self._random)
        state.centre[:, at] += change[:, 0]
        state.mean[:, stage.groups] += change[:, :1]
        state.support[:, at] += change[:, 1]


class MeasureUpdates:
    """Updates the measures' intercepts, slopes and noise, given a draw of every child's path."""

    def __init__(self, inputs: ModelInputs, random: np.random.Generator) -> None:
        self._inputs, self._random = inputs, random
        self._counts = inputs.scored.sum(axis=(0, 2), dtype=float)
        self._sums = inputs.scores.sum(axis=(0, 2), dtype=float)
        self._squares = np.square(inputs.scores, dtype=float).sum(axis=(0, 2))
        self._cells = np.ascontiguousarray(inputs.cells.transpose(0, 2, 1))
        self._scored = np.ascontiguousarray(inputs.scored.transpose(0, 2, 1))
        # A change in a stage's centre moves every later level, by the child's gap.
        self._gaps = np.array([stage.gap for stage in inputs.stages])
        stages, measures, _ = inputs.scored.shape
        self._reach = np.tri(stages, dtype=np.float32)
        self._by_measure = np.zeros((2, measures, stages))
        self._products = np.zeros((measures, stages, stages))
        for at in range(stages):
            gaps = (self._gaps * self._reach[at, :, None]).astype(float)
            self._by_measure += inputs.scores[at] @ gaps.T, inputs.scored[at] @ gaps.T
            self._products += [(gaps * scored) @ gaps.T for scored in inputs.scored[at]]

    @cached_property
    def _by_pattern(self) -> tuple[Floats, Floats]:
        """Each set of measures that were taken together, and the sums of products of its scores."""
        cells = self._cells.reshape(-1, self._cells.shape[2]).astype(float)
        taken = cells[:, len(self._counts) :]
        keys = taken @ 2.0 ** np.arange(taken.shape[1])
        order = keys.argsort(kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)[int(not keys.all()) :]
        products = [(cells[part].T @ cells[part]).ravel() for part in parts]
        return taken[[part[0] for part in parts]].T, np.array(products).T

    def log_density(self, state: Parameters) -> Floats:
        """Return the noise's prior, with the part of the likelihood that the filter leaves out."""
        inputs, intercept = self._inputs, state.intercept
        squares = self._squares + intercept * (intercept * self._counts - 2 * self._sums)
        rate = squares / 2 + inputs.noise_shape * inputs.noise_guess
        power = self._counts + 2 * inputs.noise_shape + 1
        weight = state.slope / state.noise**2
        terms = np.concatenate([weight, -weight * intercept], axis=1)
        taken, products = self._by_pattern
        agreed = (terms[:, :, None] * terms[:, None, :]).reshape(len(terms), -1) @ products
        agreed /= (weight * state.slope) @ taken
        apart = power * np.log(state.noise) + rate / state.noise**2
        return np.asarray(agreed.sum(axis=1) / 2 - apart.sum(axis=1))

    def update(self, state: Parameters, paths: Singles, *, walk: bool, shift: bool) -> None:
        """Draw each measure's line and noise. `paths` is occasions by chains by children."""
        inputs, random, counts, sums = self._inputs, self._random, self._counts, self._sums
        both = (paths @ self._cells).sum(axis=0, dtype=float)
        products, levels = both[:, : len(counts)], both[:, len(counts) :]
        squares = (np.square(paths) @ self._scored).sum(axis=0, dtype=float)

        variance = state.noise**2
        normal = random.standard_normal((2, *variance.shape))
        weight = inputs.has_intercepts / (counts + variance / prior.INTERCEPT_SD**2)
        spread = squares + variance / prior.SLOPE_SD**2 - levels**2 * weight
        slope = (products - levels * sums * weight) / spread
        slope += normal[0] * np.sqrt(variance / spread)
        # Slopes must be positive. Keeping the old one after a negative draw is a Metropolis step.
        state.slope = slope = np.where(slope > 0, slope, state.slope)
        intercept = (sums - slope * levels) * weight + normal[1] * np.sqrt(variance * weight)
        state.intercept = intercept
        left = self._squares + intercept * (intercept * counts - 2 * sums)
        left += slope * (slope * squares + 2 * (intercept * levels - products))
        rate = inputs.noise_shape * inputs.noise_guess + left.clip(0) / 2
        shape = inputs.noise_shape + counts / 2
        if walk:
            state.noise = np.sqrt(rate / random.standard_gamma(shape, rate.shape))
        else:
            # The paths were drawn under the old noise, and so pull the new one towards it.
            # Proposing on the far side of the conditional mode (overrelaxation) offsets that.
            now = np.log(rate / (shape * variance))
            error = np.sqrt((1 - _OVERSHOOT**2) / shape) * random.standard_normal(now.shape)
            both = np.array([error - _OVERSHOOT * now, now])
            misfit = shape * (both - np.exp(both) + both**2 / 2)
            change = np.where(accepts(misfit[0] - misfit[1], random), both[1] - both[0], 0)
            state.noise = state.noise * np.exp(change / 2)
        if shift:
            self._shift(state, paths, levels)

    def _shift(self, state: Parameters, paths: Singles, levels: Floats) -> None:
        """Redraw the intercepts and average rates together, keeping each child's own departures.

        Where few measures link two occasions, these are so correlated that separate draws are slow.
        """
        inputs, random, slope, intercept = self._inputs, self._random, state.slope, state.intercept
        measures, stages = self._products.shape[:2]
        weight = 1 / state.noise**2
        loading = weight * slope
        pulls = (loading * slope).astype(np.float32) @ inputs.scored
        pulls *= paths
        pulled = ((pulls @ self._gaps.T) * self._reach[:, None, :]).sum(axis=0, dtype=float)
        with_scores, with_ones = self._by_measure
        rate_prior = np.append(0, np.full(stages - 1, 1 / prior.RATE_SD**2))
        size = measures + stages
        precision = np.zeros((len(slope), size, size))
        precision[:, :measures, measures:] = loading[:, :, None] * with_ones
        precision[:, measures:, :measures] = precision[:, :measures, measures:].swapaxes(1, 2)
        products = (loading * slope) @ self._products.reshape(measures, -1)
        precision[:, measures:, measures:] = products.reshape(-1, stages, stages)
        diagonal = precision.reshape(len(slope), -1)[:, :: size + 1]
        diagonal[:, :measures] = weight * self._counts + 1 / prior.INTERCEPT_SD**2
        diagonal[:, measures:] += rate_prior
        left = weight * (self._sums - intercept * self._counts - slope * levels)
        pushed = loading @ with_scores - (loading * intercept) @ with_ones - pulled
        left -= intercept / prior.INTERCEPT_SD**2
        weighted = np.concatenate([left, pushed - state.centre * rate_prior], axis=1)
        # Either the intercepts or the mean starting level is free, never both.
        free = np.delete(np.arange(size), measures if inputs.has_intercepts else slice(measures))
        change = np.zeros_like(weighted)
        change[:, free] = _draw_normal(precision[:, free[:, None], free], weighted[:, free], random)
        state.intercept = intercept + change[:, :measures]
        state.centre += change[:, measures:]
        state.mean += change[:, measures + inputs.stage_of_group]


def _draw_normal(precision: Floats, weighted: Floats, random: np.random.Generator) -> Floats:
    """Draw from a normal in each row, given its precision matrix and that times its mean."""
    noise = np.linalg.cholesky(precision) @ random.standard_normal((*weighted.shape, 1))
    return np.asarray(np.linalg.solve(precision, weighted[:, :, None] + noise)[:, :, 0], float)


def accepts(log_ratio: Floats, random: np.random.Generator) -> Flags:
    """Return which Metropolis proposals are accepted, given their log acceptance ratios."""
    return random.standard_exponential(log_ratio.shape) > -log_ratio


def _propose_around(
    now: Floats, mean: Floats, sd: Floats, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return a proposal that does not depend on `now`, and its log Hastings ratio."""
    scale = _LOGISTIC_SCALE * sd
    share = random.uniform(1e-12, 1, now.shape)
    rest = 1 - share
    distance = np.abs(now - mean) / scale
    back = share * rest * np.square(1 + np.exp(-distance))
    return mean + scale * np.log(share / rest), -distance - np.log(back)


class JointProposal:
    """Proposes several values together, from a Student t fitted to their earlier draws.

    The stride is an angle. Near 0, a proposal stays close to the present values, and at a right
    angle it is independent of them. A wider angle favours the opposite side of the mean, which
    offsets the correlation that rejections cause. The stride shrinks where the t fits poorly.
    """

    def __init__(self, draws: Floats, earlier: "JointProposal | None") -> None:
        self.stride: float = earlier.stride if earlier else _LONGEST_STRIDE
        self._mean = draws.mean(axis=0)
        covariance = np.atleast_2d(np.cov(draws.T))
        covariance += np.diag(np.diag(covariance) * len(covariance) / len(draws) + 1e-14)
        self._root = np.linalg.cholesky(covariance).T
        self._inverse = np.linalg.inv(self._root)

    def propose(self, now: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Return a proposal for each row, and its log Hastings ratio."""
        power = (_DEGREES_OF_FREEDOM + now.shape[1]) / 2
        place = (now - self._mean) @ self._inverse
        before = _DEGREES_OF_FREEDOM + np.square(place).sum(axis=1)
        width = np.sin(self.stride) * np.sqrt(before / 2 / random.standard_gamma(power, len(now)))
        place *= np.cos(self.stride)
        place += width[:, None] * random.standard_normal(now.shape)
        after = _DEGREES_OF_FREEDOM + np.square(place).sum(axis=1)
        return self._mean + place @ self._root, power * np.log(after / before)

    def learn(self, accepted: Flags, gain: float) -> None:
        """Lengthen the stride while enough proposals are accepted, and else shorten it."""
        change = np.exp(gain * (accepted.mean() - _LEAST_ACCEPTANCE))
        self.stride = float(np.clip(self.stride * change, 0.02, _LONGEST_STRIDE))
