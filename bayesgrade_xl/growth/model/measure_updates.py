"""Updates the measures' intercepts, slopes and noise, given a draw of every child's path."""

from functools import cached_property

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.model import parameters as prior
from bayesgrade_xl.growth.model.group_updates import draw_normal
from bayesgrade_xl.growth.model.inputs import ModelInputs, Singles
from bayesgrade_xl.growth.model.metropolis import accepts
from bayesgrade_xl.growth.model.parameters import Parameters

_OVERSHOOT = 0.6


class MeasureUpdates:
    """The sums of the scores, which never change, and the updates that use them."""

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
        self._stage_of = inputs.stage_of_group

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
        slope = (products - levels * sums * weight) / spread + normal[0] * np.sqrt(
            variance / spread
        )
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
        inputs, slope, intercept = self._inputs, state.slope, state.intercept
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
        weighted = np.concatenate(
            [left - intercept / prior.INTERCEPT_SD**2, pushed - state.centre * rate_prior], axis=1
        )
        # Either the intercepts or the mean starting level is free, never both.
        free = np.delete(np.arange(size), measures if inputs.has_intercepts else slice(measures))
        change = np.zeros_like(weighted)
        change[:, free] = draw_normal(
            precision[:, free[:, None], free], weighted[:, free], self._random
        )
        state.intercept = intercept + change[:, :measures]
        state.centre += change[:, measures:]
        state.mean += change[:, measures + self._stage_of]
