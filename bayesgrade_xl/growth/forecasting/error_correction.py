"""`model: auto`: learns the errors of the paper's forecast from children who have the last score.

The paper's model has one level behind all measures, growth that ignores the level reached, and
the same noise throughout. Real tests break all three. So its errors are regressed on the earlier
scores, a curve, the times, classmates' standing, and schools and classrooms. Each block of terms
is shrunk as far as the data allow, so the forecast changes little where the model is right.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, optimize, special

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.growth.forecasting.from_levels import Forecast
from bayesgrade_xl.growth.forecasting.regression import Regression, regress
from bayesgrade_xl.growth.model.inputs import ModelInputs
from bayesgrade_xl.growth.study import UNKNOWN, Study, column_means
from bayesgrade_xl.progress import progress

FEWEST_CHILDREN = 40
_MOST_CELLS = 30
_FEWEST_IN_CELL = 10
_FEWEST_GROUPS = 3
_FEWEST_PEER_GROUPS = 10
# How much of a school's effect on one cohort is assumed to carry on to the next.
_SCHOOL_PERSISTENCE = 0.6
_EM_ROUNDS = 25
_ENTRIES_AT_ONCE = 1_000_000
_PRIOR_CHILDREN, _PRIOR_CORRELATION = 5, 0.5


def corrected(study: Study, inputs: ModelInputs, base: Forecast, fallback: Forecast) -> Forecast:
    """Correct `base`, a forecast that uses no score from after this cohort's latest occasion.

    A measure that too few children have at the last occasion keeps its `fallback`.
    """
    order = inputs.order
    learner = _Learner(study, inputs)
    mean, variance = fallback.mean[order], fallback.variance[order]
    surprises = np.full(mean.shape, np.nan)
    for measure in progress(range(len(study.measures)), "Forecasting"):
        outcome = study.scores[order, -1, measure]
        known = ~np.isnan(outcome) & study.tested[order, : study.latest + 1].any(axis=1)
        if known.sum() >= FEWEST_CHILDREN and learner.is_ready and outcome[known].std() > 0:
            start = Forecast(base.mean[order, measure], base.variance[order, measure])
            mean[:, measure], variance[:, measure] = learner.learn(measure, outcome, known, start)
            surprises[:, measure] = (outcome - mean[:, measure]) / np.sqrt(variance[:, measure])
    is_learnt = ~np.isnan(surprises).all(axis=0)
    if is_learnt.sum() > 1:
        shift, share = _from_other_measures(surprises[:, is_learnt])
        mean[:, is_learnt] += shift * np.sqrt(variance[:, is_learnt])
        variance[:, is_learnt] *= share
    return Forecast(mean[order.argsort()], variance[order.argsort()])


class _Learner:
    """What is known of each child by the latest occasion, in the order of the model's inputs."""

    def __init__(self, study: Study, inputs: ModelInputs) -> None:
        order, latest = inputs.order, study.latest
        self._interval = study.policy.interval
        self._random = np.random.default_rng(study.settings.seed)
        cells = study.scores[order, : latest + 1].reshape(len(order), -1)
        cells = cells - column_means(cells)
        sds = np.sqrt(column_means(cells**2))
        counts = (~np.isnan(cells)).sum(axis=0)
        kept = np.flatnonzero((counts >= _FEWEST_IN_CELL) & (sds > 0))[-_MOST_CELLS:]
        self.is_ready = len(kept) > 0
        if not self.is_ready:
            return
        self._cells = cells[:, kept] / sds[kept]
        self._imputer = Imputer(self._cells)
        self._filled = self._imputer.fill(self._cells)
        self._is_recent = kept // len(study.measures) == kept[-1] // len(study.measures)
        self._measure_of = kept % len(study.measures)
        self._is_present = study.tested[order, latest]
        months = inputs.months[order]
        self._circumstances = [
            (~study.tested[order, : latest + 1][:, -6:]).astype(float),
            np.column_stack([months[:, -1] - months[:, latest], months[:, latest]]),
            study.supported[order, 1:].astype(float),
        ]
        self._schools = len(study.schools)
        self._school = study.cohort[order] * self._schools + study.school[order, -1]
        self._rooms = inputs.rooms[order, latest], inputs.rooms[order, -1]

    def learn(self, measure: int, outcome: Floats, known: Flags, base: Forecast) -> Forecast:
        """Forecast one measure. A child whose outcome is `known` is forecast without using it."""
        filled, recent = self._filled, self._filled[:, self._is_recent]
        standing, noisiness = self._plain_regression(outcome, known)
        clipped = standing.clip(*np.quantile(standing[known], [0.005, 0.995]))
        knots = np.quantile(standing[known], [0.1, 0.3, 0.5, 0.7, 0.9])
        factors = self._factors(known)
        peers = [
            self._among_peers(standing, each)
            for each in (self._school, self._rooms[0])
            if len(np.unique(each[known])) >= _FEWEST_PEER_GROUPS
        ]
        is_own = self._measure_of == measure
        own = filled[:, is_own]
        # These average the measure's own scores: over all occasions, and mostly the latest.
        decays = np.power.outer([1.0, 0.6], np.arange(own.shape[1])[::-1])
        blocks = [
            base.mean[:, None],
            own @ decays.T,
            own,
            filled[:, ~is_own & ~self._is_recent],
            recent,
            np.abs(clipped[:, None] - knots),
            np.hstack([recent.clip(-3, 3) ** 2, recent.clip(-3, 3) * clipped[:, None]]),
            np.reshape(peers, (-1, len(known))).T,
            *self._circumstances,
        ]
        errors = np.nan_to_num(outcome - base.mean)
        fit = regress(errors, known, 1 / noisiness, blocks, factors, self._random)

        # Leaving a child out undoes the pull of their own outcome on the fit.
        noise = fit.noise * noisiness
        leverage = np.where(known, fit.variance / noise, 0).clip(0, 0.8)
        mean = errors - (errors - fit.mean) / (1 - leverage)
        inherited, explained = self._from_earlier_cohorts(fit, factors)
        variance = noise + fit.variance / (1 - leverage) + fit.new_groups - explained
        squares = (errors - mean) ** 2 / variance
        shape = np.column_stack([clipped, clipped**2, np.log(base.variance), np.log(noisiness)])
        variance *= self._widening(squares, known, shape)
        return Forecast(base.mean + mean + inherited, variance)

    def _plain_regression(self, outcome: Floats, known: Flags) -> tuple[Floats, Floats]:
        """Return a standardised first forecast, and the factor by which missing scores widen it."""
        terms = self._filled - self._filled[known].mean(axis=0)
        seen, target = terms[known], outcome[known] - outcome[known].mean()
        ridge = terms.shape[1] * np.eye(terms.shape[1])
        weights = linalg.solve(seen.T @ seen + ridge, seen.T @ target, assume_a="pos")
        extra = self._imputer.variance_left(self._cells, weights)
        total = np.mean((target - seen @ weights) ** 2)
        noise = max(total - extra[known].mean(), total / 3)
        standing = terms @ weights
        return standing / (standing[known].std() + 1e-12), 1 + extra / noise

    def _factors(self, known: Flags) -> list[Ints]:
        """Return the groupings, by school or classroom, whose effects can be learnt."""
        before, after = self._rooms
        factors = [self._school, after]
        if (before != after)[known].mean() > 0.5:
            factors.append(before)
        return [f for f in factors if len(np.unique(f[known & (f != UNKNOWN)])) >= _FEWEST_GROUPS]

    def _among_peers(self, standing: Floats, group: Ints) -> Floats:
        """Return the mean standing of the others in each child's group, shrunk if they are few."""
        counted = self._is_present & (group != UNKNOWN)
        own, index = np.where(counted, standing, 0), group - UNKNOWN
        others = np.bincount(index, counted)[index] - counted
        return np.asarray((np.bincount(index, own)[index] - own) / (others + 3))

    def _from_earlier_cohorts(self, fit: Regression, factors: list[Ints]) -> tuple[Floats, Floats]:
        """Return the school effects that earlier cohorts predict, and the variance they explain."""
        if not factors or factors[0] is not self._school:
            return np.zeros(len(self._school)), np.zeros(len(self._school))
        effects = np.append(fit.effects[0], np.full(-len(fit.effects[0]) % self._schools, np.nan))
        usual = column_means(effects.reshape(-1, self._schools))[self._school % self._schools]
        inherited = np.where(np.isnan(effects[self._school]), _SCHOOL_PERSISTENCE * usual, np.nan)
        explained = min(_SCHOOL_PERSISTENCE**2 * np.nanmean(effects**2), fit.group_variances[0])
        return np.nan_to_num(inherited), explained * ~np.isnan(inherited)

    def _widening(self, squares: Floats, known: Flags, shape: Floats) -> Floats:
        """Return the factor on each variance under which the known outcomes fit their intervals."""
        terms = (shape - shape[known].mean(axis=0)) / (shape[known].std(axis=0) + 1e-3)
        terms = np.column_stack([np.ones(len(terms)), terms.clip(-4, 4)])
        seen, squares = terms[known], squares[known].clip(0, 12)
        penalty = np.array([20, *[200] * shape.shape[1]])

        def misfit(weights: Floats) -> tuple[float, Floats]:
            """Return the penalised deviance of a Gamma regression, and its gradient."""
            ratios = squares * np.exp(-seen @ weights)
            value = np.sum(ratios + seen @ weights) + penalty @ weights**2 / 2
            return float(value), seen.T @ (1 - ratios) + penalty * weights

        weights = optimize.minimize(misfit, np.zeros(len(penalty)), jac=True).x
        factor = np.exp((terms[:, 1:] @ weights[1:]).clip(-1.2, 1.2) + weights[0])
        reached = np.quantile(squares / factor[known], min(self._interval, 0.95))
        wanted = special.ndtri((1 + min(self._interval, 0.95)) / 2) ** 2
        trust = len(squares) / (len(squares) + 200)
        return np.asarray(factor * np.clip(reached / wanted, 0.25, 4) ** trust)


def _from_other_measures(surprises: Floats) -> tuple[Floats, Floats]:
    """Return what the scores that a child has at the last occasion say of those they lack.

    That is a shift in sds, and the share of the variance that is left.
    """
    has_some = ~np.isnan(surprises).all(axis=1)
    shift, share = np.zeros(surprises.shape), np.ones(surprises.shape)
    some = surprises[has_some]
    imputer = Imputer(some)
    shift[has_some] = np.where(np.isnan(some), imputer.fill(some), 0)
    left = np.column_stack([imputer.variance_left(some, unit) for unit in np.eye(some.shape[1])])
    share[has_some] = np.where(np.isnan(some), left.clip(0.05, 1), 1)
    return shift, share


class Imputer:
    """Fills in children's missing standardised scores from a multivariate normal, fitted by EM."""

    def __init__(self, scores: Floats) -> None:
        size = scores.shape[1]
        self._rows = max(1, _ENTRIES_AT_ONCE // size**2)
        sample = scores[:: len(scores) // self._rows + 1]
        patterns = _patterns(sample)
        prior = _PRIOR_CORRELATION + (1 - _PRIOR_CORRELATION) * np.eye(size)
        self._mean, self._precision = np.zeros(size), np.linalg.inv(prior)
        for _ in range(_EM_ROUNDS if np.isnan(sample).any() else 1):
            filled, covariances = self._filled(sample, *patterns)
            self._mean = filled.sum(axis=0) / (len(sample) + 1)
            filled -= self._mean
            scatter = filled.T @ filled + np.tensordot(np.bincount(patterns[1]), covariances, 1)
            covariance = (scatter + _PRIOR_CHILDREN * prior) / (len(sample) + _PRIOR_CHILDREN)
            self._precision = np.linalg.inv(covariance)

    def fill(self, scores: Floats) -> Floats:
        """Return the scores, with the expected value of each missing one."""
        return np.concatenate([filled for filled, _, _ in self._in_parts(scores)])

    def variance_left(self, scores: Floats, weights: Floats) -> Floats:
        """Return the variance that the missing scores leave in each child's weighted sum."""
        parts = self._in_parts(scores)
        return np.concatenate([(left @ weights @ weights)[which] for _, left, which in parts])

    def _in_parts(self, scores: Floats) -> Iterator[tuple[Floats, Floats, Ints]]:
        for start in range(0, len(scores), self._rows):
            part = scores[start : start + self._rows]
            missing, which = _patterns(part)
            yield *self._filled(part, missing, which), which

    def _filled(self, scores: Floats, missing: Floats, which: Ints) -> tuple[Floats, Floats]:
        """Return the filled scores, and the covariance of what each pattern lacks."""
        both = missing[:, :, None] * missing[:, None, :]
        present = np.eye(len(self._mean)) * (1 - missing[:, :, None])
        covariances = np.linalg.inv(self._precision * both + present) * both
        departures = np.nan_to_num(scores - self._mean)
        pulls = covariances[which] @ (departures @ self._precision)[:, :, None]
        return self._mean + departures - pulls[:, :, 0], covariances


def _patterns(scores: Floats) -> tuple[Floats, Ints]:
    """Return the distinct patterns of missing scores, and each child's."""
    missing = np.isnan(scores)
    keys = missing @ (1 << np.arange(scores.shape[1], dtype=np.int64))
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    return missing[firsts].astype(float), which
