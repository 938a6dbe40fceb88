"""One sweep of the blocked Gibbs sampler, for all chains at once.

1. Propose the slowly mixing variances together, with all levels integrated out.
2. From the last stage to the first, update its groups, again with all levels integrated out.
3. Draw every child's path of levels, and from the paths the measures' parameters.
4. Update the mean and the spread of the classrooms' log volatilities.
"""

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.model import parameters as prior
from bayesgrade_xl.growth.model.inputs import ModelInputs, Singles
from bayesgrade_xl.growth.model.kalman_filter import Filtered, Level, filter_forward
from bayesgrade_xl.growth.model.parameters import Parameters, UnitPrior, starting_point
from bayesgrade_xl.growth.model.updates import GroupUpdates, JointProposal, MeasureUpdates, accepts

WARM_UP = 82
_SLOW_CORRELATION = 0.65
_SHORT_STRIDE = 1.6
# With more measures than this, no single one dominates the level, so its noise mixes well anyway.
_MOST_MEASURES_PROPOSED = 12


class Chains:
    """Several chains, which start apart and share only the shape of their proposals."""

    def __init__(self, inputs: ModelInputs, count: int, seed: int) -> None:
        self._inputs = inputs
        self._random = random = np.random.Generator(np.random.SFC64(seed))
        self.state = starting_point(inputs, count, random)
        self._groups = [GroupUpdates(inputs, stage, random) for stage in inputs.stages]
        self._measures = MeasureUpdates(inputs, random)
        self._unit_prior = UnitPrior(inputs)
        self._schools = inputs.stages[0].groups
        # The next arrays are over the groups of the growth stages. A stage with a single group
        # has no classrooms to pool.
        self._stage_of = inputs.stage_of_group[self._schools.stop :]
        self._is_classroom = np.array([inputs.stages[at].is_pooled for at in self._stage_of], float)
        self._members = np.eye(len(inputs.stages))[self._stage_of] * self._is_classroom[:, None]
        self._proposal: JointProposal | None = None
        self._slow = np.zeros(0, np.intp)
        self._likelihood_fit = np.zeros((2, len(self._stage_of)))
        self._history: list[tuple[Floats, Floats]] = []
        self._sweeps, self._next_tuning = 0, 20

    def sweep(self) -> None:
        inputs, state = self._inputs, self.state
        self._sweeps += 1
        learning = self._sweeps <= WARM_UP or self._sweeps % 12 == 0
        filtered = filter_forward(inputs, state)
        if self._proposal is not None:
            # A short stride means that these variances are the bottleneck, so they get two tries.
            for _ in range(1 if self._proposal.stride > _SHORT_STRIDE else 2):
                self._update_variances(self._proposal, filtered)

        # An occasional random walk frees a chain that is stuck where the tuned proposals are thin.
        every = 11 if self._sweeps > WARM_UP else 3
        walk = self._proposal is None or self._sweeps % every == 0
        # Two updates only help the others to mix, so after the warm-up every third sweep is enough.
        is_full = self._sweeps <= WARM_UP or self._sweeps % 3 == 0
        # `ahead` is what the scores from each occasion on say of the level at that occasion.
        ahead: list[Level] = []
        steps, precision, weighted = filtered.steps, filtered.precision[-1], filtered.weighted[-1]
        for groups in reversed(self._groups):
            at, variance = groups.stage.at, 1 / precision
            reading = later = Level(weighted * variance, variance)
            ahead.append(later)
            if at:
                earlier = filtered.levels[at - 1]
                reading = Level(later.mean - earlier.mean, variance + earlier.variance)
            steps[at] = groups.update(state, steps[at], reading, walk=walk, learning=learning)
            if at:
                passed = 1 / (variance + steps[at].variance)
                precision = passed + filtered.precision[at - 1]
                weighted = passed * (later.mean - steps[at].mean) + filtered.weighted[at - 1]

        paths = self._draw_paths(steps, ahead[::-1])
        self._restore_scale(paths)
        self._measures.update(state, paths, walk=walk, shift=is_full)
        if is_full and self._is_classroom.any():
            self._update_volatility()
        self._history.append((self._variances(state), state.spread.copy()))
        if self._sweeps == self._next_tuning:
            self._next_tuning = int(1.6 * self._sweeps)
            self._tune()

    def _tune(self) -> None:
        """Fit the proposals to the recent sweeps. This grows rarer, so that the chains converge."""
        self._history = history = self._history[-2 * self._sweeps // 3 :]
        variances, spreads = (np.array(each) for each in zip(*history, strict=True))
        for groups in self._groups:
            groups.tune(spreads[:, :, groups.stage.at])
        fits = [groups.likelihood_fit for groups in self._groups[1:]]
        self._likelihood_fit = np.hstack(fits) * self._is_classroom
        moved = np.square(np.diff(variances, axis=0)).mean(axis=(0, 1))
        is_slow = moved < 2 * (1 - _SLOW_CORRELATION) * variances.var(axis=(0, 1))
        is_slow[self._slow] = True
        is_slow &= len(self._inputs.scale) <= _MOST_MEASURES_PROPOSED
        is_slow &= self._sweeps > WARM_UP / 2  # Early on, everything seems slow.
        is_slow[len(self._inputs.scale) :] = True
        is_slow[-1] = self._is_classroom.any()
        self._slow = np.flatnonzero(is_slow)
        draws = variances[:, :, self._slow].reshape(-1, len(self._slow))
        self._proposal = JointProposal(draws, self._proposal)

    def _variances(self, state: Parameters) -> Floats:
        """Return the roots of the noises, the starting sd, the volatilities and `log_sd_spread`.

        They are in a unit that the slopes set, so that changing one moves no expected score.
        The square root of an sd that may be close to 0 is nearer to normal than the sd itself.
        """
        unit = np.exp(state.log_slope)
        volatility = unit * np.exp(state.typical_log_sd[:, 1:])
        return np.asarray(np.sqrt(np.hstack([state.noise, unit, volatility, state.log_sd_spread])))

    def _update_variances(self, proposal: JointProposal, filtered: Filtered) -> None:
        """Take one Metropolis step, and update the filter's arrays for the chains that move."""
        inputs, state, measures = self._inputs, self.state, len(self._inputs.scale)
        now = self._variances(state)
        values = now.copy()
        values[:, self._slow], log_ratio = proposal.propose(now[:, self._slow], self._random)
        is_possible = values.min(axis=1) > 1e-3
        factor = np.where(is_possible[:, None], values / now, 1) ** 2
        log_factor = np.log(factor)
        new = state.copy()
        new.noise *= factor[:, :measures]
        new.log_sd_spread *= factor[:, -1:]
        new.typical_log_sd += log_factor[:, measures:-1]
        new.log_sd[:, self._schools] += log_factor[:, measures, None]
        unit = factor[:, measures, None]
        log_ratio += self._move_volatilities(state, new) - log_factor[:, measures:-1].sum(axis=1)
        log_ratio += log_factor.sum(axis=1) / 2
        log_ratio += self._unit_prior(new, unit) - self._unit_prior(state)

        if self._slow[0] < measures:
            log_ratio += self._measures.log_density(new) - self._measures.log_density(state)
        new.change_unit(unit)
        refiltered = filter_forward(inputs, new)
        log_ratio += (refiltered.likelihood - filtered.likelihood).sum(axis=1) / 2
        accepted = accepts(log_ratio, self._random) & is_possible
        proposal.learn(accepted, min(0.5, 30 / self._sweeps))
        olds = [*vars(state).values(), *filtered.arrays()]
        for old, changed in zip(olds, [*vars(new).values(), *refiltered.arrays()], strict=True):
            np.copyto(old, changed, where=accepted[:, None])

    def _move_volatilities(self, old: Parameters, new: Parameters) -> Floats:
        """Give each classroom's log volatility the z-score under `new` that it had under `old`.

        The z-score is in a normal approximation to its conditional distribution. Return the change
        in the log priors of the volatilities and their spread, with the Jacobian.
        """
        rooms = slice(self._schools.stop, None)
        typical = np.array([old.typical_log_sd, new.typical_log_sd]).take(self._stage_of, axis=2)
        pull = 1 / np.square([old.log_sd_spread, new.log_sd_spread])
        fit_precision, fit_weighted = self._likelihood_fit
        precision = fit_precision + pull
        mean = (fit_weighted - fit_precision * old.log_slope + typical * pull) / precision
        stretch = np.sqrt(precision[0] / precision[1])
        new.log_sd[:, rooms] = mean[1] + (old.log_sd[:, rooms] - mean[0]) * stretch
        squares = np.square(np.array([old.log_sd[:, rooms], new.log_sd[:, rooms]]) - typical) * pull
        stretch *= old.log_sd_spread / new.log_sd_spread
        change = (np.log(stretch) + (squares[0] - squares[1]) / 2) @ self._is_classroom
        fall = (old.log_sd_spread**2 - new.log_sd_spread**2)[:, 0]
        return np.asarray(change + fall / 2 / prior.LOG_SD_SPREAD_SD**2)

    def _draw_paths(self, steps: list[Level], ahead: list[Level]) -> Singles:
        paths = self._random.standard_normal((len(steps), *steps[0].mean.shape), np.float32)
        for at, (step, later) in enumerate(zip(steps, ahead, strict=True)):
            expected = step.mean + paths[at - 1] if at else step.mean
            gain = step.variance / (step.variance + later.variance)
            paths[at] *= np.sqrt(gain * later.variance)
            gain *= later.mean - expected
            gain += expected
            paths[at] += gain
        return paths

    def _restore_scale(self, paths: Singles) -> None:
        """Return to the paper's scale: schools' means sum to 0, and their sds average 1."""
        state, schools = self.state, self._schools
        if self._inputs.has_intercepts:
            origin = state.mean[:, schools].mean(axis=1, keepdims=True)
            state.intercept += state.slope * origin
            state.mean[:, schools] -= origin
            state.centre[:, 0] = 0
            paths -= origin.astype(np.float32)
        unit = np.exp(state.log_sd[:, schools]).mean(axis=1, keepdims=True)
        state.change_unit(unit)
        state.typical_log_sd[:, 0] = 0
        paths *= (1 / unit).astype(np.float32)

    def _update_volatility(self) -> None:
        """Draw each stage's typical log volatility, and then the classrooms' spread around it."""
        state, random = self.state, self._random
        log_sd, counts = state.log_sd[:, self._schools.stop :], self._members.sum(axis=0)
        pull = 1 / prior.LOG_VOLATILITY_SD**2
        precision = counts / state.log_sd_spread**2 + pull
        typical = log_sd @ self._members / state.log_sd_spread**2 + prior.LOG_VOLATILITY_MEAN * pull
        typical += np.sqrt(precision) * random.standard_normal(precision.shape)
        np.copyto(state.typical_log_sd, typical / precision, where=counts > 0)
        squares = np.square(log_sd - state.typical_log_sd[:, self._stage_of]) @ self._is_classroom
        proposed = squares / random.chisquare(counts.sum() - 1, len(squares))
        change = (state.log_sd_spread[:, 0] ** 2 - proposed) / (2 * prior.LOG_SD_SPREAD_SD**2)
        np.copyto(state.log_sd_spread[:, 0], np.sqrt(proposed), where=accepts(change, random))
