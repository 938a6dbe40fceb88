"""One sweep of the blocked Gibbs sampler, for all chains at once.

1. Leap in the variances that trade off against each other, with all levels integrated out.
2. From the last stage to the first, update its groups, again with all levels integrated out.
3. Draw every child's path, and from it the measures.
4. Update the classrooms' common volatility and its variety.
"""

from itertools import chain

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.model import parameters as prior
from bayesgrade_xl.growth.model.group_updates import Groups
from bayesgrade_xl.growth.model.inputs import Design, Singles
from bayesgrade_xl.growth.model.kalman_filter import (
    Evidence,
    Level,
    evidence_of,
    filter_forward,
    steps_of,
)
from bayesgrade_xl.growth.model.measure_updates import Instruments
from bayesgrade_xl.growth.model.metropolis import LONGEST_STRIDE, Leap, accepts
from bayesgrade_xl.growth.model.parameters import Parameters, UnitPrior, starting_point

WARM_UP = 82
_SLOW_CORRELATION = 0.65
_SHORT_STRIDE = 1.6
# With more measures than this, none says so much of the level that its noise mixes slowly.
_MOST_MEASURES_LEAPT = 12


class Chains:
    """Several chains, which start apart and share only the shape of their proposals."""

    def __init__(self, design: Design, count: int, seed: int) -> None:
        self._design = design
        self._random = random = np.random.Generator(np.random.SFC64(seed))
        self.state = starting_point(design, count, random)
        self._groups = [Groups(design, at, random) for at in range(len(design.stages))]
        self._instruments = Instruments(design, random)
        self._unit_prior = UnitPrior(design)
        sizes = [len(stage.labels) for stage in design.stages]
        self._schools = design.stages[0].groups
        self._stage_of = np.repeat(np.arange(len(sizes)), sizes)[sizes[0] :]
        self._is_classroom = np.repeat(np.array(sizes) > 1, sizes)[sizes[0] :].astype(float)
        self._members = np.eye(len(sizes))[self._stage_of] * self._is_classroom[:, None]
        self._leap: Leap | None = None
        self._slow = np.zeros(0, np.intp)
        self._site = np.zeros((2, len(self._stage_of)))
        self._learnt: list[tuple[Floats, Floats]] = []
        self._sweeps, self._next_tuning = 0, 20

    def sweep(self) -> None:
        """Move every chain once."""
        design, state = self._design, self.state
        self._sweeps += 1
        learning = self._sweeps <= WARM_UP or self._sweeps % 12 == 0
        evidence, steps = evidence_of(design, state), steps_of(design, state)
        levels, likelihood = filter_forward(steps, evidence)
        if self._leap is not None:
            # A short stride shows that the leaps are what holds the chains back.
            for _ in range(1 if self._leap.stride > _SHORT_STRIDE else 2):
                self._take_leap(self._leap, evidence, steps, levels, likelihood)

        local = self._leap is None or self._sweeps % (11 if self._sweeps > WARM_UP else 3) == 0
        # Two of the updates only back up others, and can sit out most sweeps.
        is_full = self._sweeps <= WARM_UP or self._sweeps % 3 == 0
        ahead: list[Level] = []
        precision, weighted = evidence.precision[-1], evidence.weighted[-1]
        for groups in reversed(self._groups):
            at, variance = groups.at, 1 / precision
            ahead.append(later := Level(weighted * variance, variance))
            reading = later
            if at:
                reading = Level(
                    later.mean - levels[at - 1].mean, variance + levels[at - 1].variance
                )
            steps[at] = groups.update(state, steps[at], reading, local=local, learning=learning)
            if at:
                passed = 1 / (variance + steps[at].variance)
                precision = passed + evidence.precision[at - 1]
                weighted = passed * (later.mean - steps[at].mean) + evidence.weighted[at - 1]

        paths = self._draw_paths(steps, ahead[::-1])
        self._restore_scale(paths)
        self._instruments.update(state, paths, local=local, shift=is_full)
        if is_full and self._is_classroom.any():
            self._update_volatility()
        self._learnt.append((self._variances(state), state.spread.copy()))
        if self._sweeps == self._next_tuning:
            self._next_tuning = int(1.6 * self._sweeps)
            self._tune()

    def _tune(self) -> None:
        """Shape the proposals from the later sweeps, ever more rarely so that it fades out."""
        self._learnt = learnt = self._learnt[-2 * self._sweeps // 3 :]
        variances, spreads = (np.array(each) for each in zip(*learnt, strict=True))
        for groups in self._groups:
            groups.tune(spreads[:, :, groups.at])
        self._site = np.hstack([groups.site for groups in self._groups[1:]]) * self._is_classroom
        moved = np.square(np.diff(variances, axis=0)).mean(axis=(0, 1))
        is_slow = moved < 2 * (1 - _SLOW_CORRELATION) * variances.var(axis=(0, 1))
        is_slow[self._slow] = True
        is_slow &= len(self._design.scale) <= _MOST_MEASURES_LEAPT
        is_slow &= self._sweeps > WARM_UP / 2  # on the way in from the start, everything is slow
        is_slow[len(self._design.scale) :] = True
        is_slow[-1] = self._is_classroom.any()
        self._slow = np.flatnonzero(is_slow)
        draws = variances[:, :, self._slow].reshape(-1, len(self._slow))
        self._leap = Leap(draws, self._leap.stride if self._leap else LONGEST_STRIDE)

    def _variances(self, state: Parameters) -> Floats:
        """Return the noises, the starting sd, the volatilities and their variety.

        The slopes set the unit here, so that changing one of these moves no expected score.
        Their square roots are taken, which are nearer normal when a variance may be close to 0.
        """
        unit = np.exp(state.log_slope)
        volatility = unit * np.exp(state.typical[:, 1:])
        return np.asarray(np.sqrt(np.hstack([state.noise, unit, volatility, state.variety])))

    def _take_leap(
        self,
        leap: Leap,
        evidence: Evidence,
        steps: list[Level],
        levels: list[Level],
        likelihood: Singles,
    ) -> None:
        design, state, measures = self._design, self.state, len(self._design.scale)
        now = self._variances(state)
        values = now.copy()
        values[:, self._slow], log_ratio = leap.propose(now[:, self._slow], self._random)
        is_possible = values.min(axis=1) > 1e-3
        factor = np.where(is_possible[:, None], values / now, 1) ** 2
        log_factor = np.log(factor)
        new = state.rows(slice(None))
        new.noise *= factor[:, :measures]
        new.variety *= factor[:, -1:]
        new.typical += log_factor[:, measures:-1]
        new.log_sd[:, self._schools] += log_factor[:, measures, None]
        unit = factor[:, measures, None]
        log_ratio += self._carry_classrooms(state, new) - log_factor[:, measures:-1].sum(axis=1)
        log_ratio += log_factor.sum(axis=1) / 2
        log_ratio += self._unit_prior(new, unit) - self._unit_prior(state)

        if self._slow[0] < measures:
            log_ratio += self._instruments.log_density(new) - self._instruments.log_density(state)
        new.change_unit(unit)
        new_evidence, new_steps = evidence_of(design, new), steps_of(design, new)
        new_levels, new_likelihood = filter_forward(new_steps, new_evidence)
        log_ratio += (new_likelihood - likelihood).sum(axis=1) / 2
        accepted = accepts(log_ratio, self._random) & is_possible
        leap.learn(accepted, min(0.5, 30 / self._sweeps))
        state.adopt(new, accepted)
        rows = accepted[:, None]
        olds = chain([likelihood], evidence, *steps, *levels[:-1])
        news = chain([new_likelihood], new_evidence, *new_steps, *new_levels[:-1])
        for old, changed in zip(olds, news, strict=True):
            np.copyto(old, changed, where=rows)

    def _carry_classrooms(self, old: Parameters, new: Parameters) -> Floats:
        """Keep each log volatility at its place in its approximate conditional distribution.

        Return the change in the log priors of these and the variety, with the Jacobian.
        """
        rooms = slice(self._schools.stop, None)
        typical = np.array([old.typical, new.typical]).take(self._stage_of, axis=2)
        pull = 1 / np.square([old.variety, new.variety])
        precision = self._site[0] + pull
        mean = (self._site[1] - self._site[0] * old.log_slope + typical * pull) / precision
        stretch = np.sqrt(precision[0] / precision[1])
        new.log_sd[:, rooms] = mean[1] + (old.log_sd[:, rooms] - mean[0]) * stretch
        squares = np.square(np.array([old.log_sd[:, rooms], new.log_sd[:, rooms]]) - typical) * pull
        stretch *= old.variety / new.variety
        change = (np.log(stretch) + (squares[0] - squares[1]) / 2) @ self._is_classroom
        return np.asarray(
            change + (old.variety**2 - new.variety**2)[:, 0] / 2 / prior.VARIETY_SD**2
        )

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
        if self._design.has_intercepts:
            origin = state.mean[:, schools].mean(axis=1, keepdims=True)
            state.intercept += state.slope * origin
            state.mean[:, schools] -= origin
            state.centre[:, 0] = 0
            paths -= origin.astype(np.float32)
        unit = np.exp(state.log_sd[:, schools]).mean(axis=1, keepdims=True)
        state.change_unit(unit)
        state.typical[:, 0] = 0
        paths *= (1 / unit).astype(np.float32)

    def _update_volatility(self) -> None:
        state, random = self.state, self._random
        log_sd, counts = state.log_sd[:, self._schools.stop :], self._members.sum(axis=0)
        pull = 1 / prior.LOG_VOLATILITY_SD**2
        precision = counts / state.variety**2 + pull
        typical = log_sd @ self._members / state.variety**2 + prior.LOG_VOLATILITY_MEAN * pull
        typical += np.sqrt(precision) * random.standard_normal(precision.shape)
        np.copyto(state.typical, typical / precision, where=counts > 0)
        squares = np.square(log_sd - state.typical[:, self._stage_of]) @ self._is_classroom
        proposed = squares / random.chisquare(counts.sum() - 1, len(squares))
        change = (state.variety[:, 0] ** 2 - proposed) / (2 * prior.VARIETY_SD**2)
        np.copyto(state.variety[:, 0], np.sqrt(proposed), where=accepts(change, random))
