"""Runs the chains until their R-hat and effective sample size pass, or the budget is spent."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, special, stats

from bayesgrade_xl.arrays import Floats, Ints
from bayesgrade_xl.growth.model.gibbs import WARM_UP, Chains
from bayesgrade_xl.growth.model.inputs import ModelInputs, Singles
from bayesgrade_xl.growth.model.parameters import Parameters
from bayesgrade_xl.growth.study import ConvergenceError, Study
from bayesgrade_xl.progress import progress

MOST_RHAT = 1.01
LEAST_ESS = 400
FIRST_SWEEPS = 400
MOST_SWEEPS = 40_000
_MOST_GROUPS_WATCHED = 300
_HOPELESS_RHAT = 1.4
_KEPT_DRAWS = 400
_FIX = (
    "Check that the measures rise together and keep one scale over time, and leave out any that "
    "does not with 'ignore'. Stating reliabilities also helps."
)
_DRAWS_AT_ONCE = 500_000

_Draws = NDArray[np.floating[Any]]


class Diagnostics(NamedTuple):
    """The worst figures over the parameters that were watched."""

    max_rhat: float
    min_ess: float
    chains: int
    draws: int
    """Kept from each chain."""
    parameters: int


class Posterior(NamedTuple):
    """A converged fit."""

    mean: Parameters
    sd: Parameters
    """Each has one row. The groups' values come from `draws`, and the others from every sweep."""
    draws: Parameters
    """A few hundred, spread over the run."""
    diagnostics: Diagnostics


class _Trace:
    """The watched parameters at every sweep, and whole states now and then."""

    def __init__(self, inputs: ModelInputs, chains: int) -> None:
        stages = inputs.stages
        pooled = np.flatnonzero([stage.is_pooled for stage in stages])
        measures, later = np.arange(len(inputs.scale)), np.arange(1, len(stages))
        groups = np.flatnonzero(np.isin(inputs.stage_of_group, pooled))
        groups = groups[:: len(groups) // _MOST_GROUPS_WATCHED + 1]
        self.watched: dict[str, Ints] = {
            "intercept": measures[: len(measures) * inputs.has_intercepts],
            "slope": measures,
            "noise": measures,
            "centre": np.arange(int(inputs.has_intercepts), len(stages)),
            "spread": pooled,
            "typical_log_sd": later,
            "log_sd_spread": np.arange(int(pooled.any())),
            "support": np.flatnonzero([stage.support is not None for stage in stages]),
            "mean": groups,
            "log_sd": groups,
        }
        self.names = [name for name, columns in self.watched.items() for _ in columns]
        self.values: list[Singles] = []
        self.states: list[tuple[int, Parameters]] = []
        self.sweeps = 0
        self._chains, self._every = chains, 2

    def add(self, state: Parameters) -> None:
        parts = [getattr(state, name).take(at, axis=1) for name, at in self.watched.items()]
        self.values.append(np.concatenate(parts, axis=1, dtype=np.float32))
        self.sweeps += 1
        if self.sweeps % self._every == 0:
            self.states.append((self.sweeps, state.copy()))
            if len(self.states) * self._chains > 2 * _KEPT_DRAWS and len(self.states) % 2 == 0:
                self.states, self._every = self.states[1::2], self._every * 2

    def forget(self, count: int) -> None:
        del self.values[:count]
        self.states = [each for each in self.states if each[0] > self.sweeps - len(self.values)]

    def posterior(self, draws: Singles, diagnostics: Diagnostics) -> Posterior:
        states = [vars(state) for _, state in self.states]
        kept = {name: np.concatenate([state[name] for state in states]) for name in states[0]}
        summaries = []
        for summarise in (np.mean, np.std):
            summary = {name: summarise(each, axis=0)[None] for name, each in kept.items()}
            exact: Floats = summarise(draws, axis=(1, 2), dtype=float)
            for name, columns in self.watched.items():
                if name not in ("mean", "log_sd"):
                    summary[name][0, columns] = exact[np.equal(self.names, name)]
            summaries.append(Parameters(**summary))
        return Posterior(summaries[0], summaries[1], Parameters(**kept), diagnostics)


def sample(
    study: Study, inputs: ModelInputs, seed: int, most_sweeps: int = MOST_SWEEPS
) -> Posterior:
    """Fit the model, or raise ConvergenceError."""
    try:
        with np.errstate(all="ignore"):  # A wild proposal may overflow, and is then rejected.
            return _run(study, inputs, seed, most_sweeps)
    except np.linalg.LinAlgError:
        problem = "The fit broke down, so there is no forecast."
        raise ConvergenceError.at(study.place, problem, _FIX) from None


def _run(study: Study, inputs: ModelInputs, seed: int, most_sweeps: int) -> Posterior:
    # Small studies get more chains, as numpy's cost for each call then outweighs the arithmetic.
    count = int(np.clip(15_000 // inputs.scored[:, 0].size, 4, 14))
    chains = Chains(inputs, count, seed)
    for _ in progress(range(WARM_UP), "Warming up"):
        chains.sweep()

    trace, worst = _Trace(inputs, count), np.inf
    more = FIRST_SWEEPS if count > 8 else 3 * FIRST_SWEEPS // 2
    while True:
        label = "Fitting" if worst == np.inf else f"Fitting (R-hat {worst:.3f})"
        for _ in progress(range(more), label):
            chains.sweep()
            trace.add(chains.state)
        draws = np.ascontiguousarray(np.array(trace.values).transpose(2, 1, 0))
        rhat, ess = diagnose(draws)
        worst = float(rhat.max())
        if worst <= MOST_RHAT and ess.min() >= LEAST_ESS:
            found = Diagnostics(worst, float(ess.min()), count, draws.shape[2], len(draws))
            return trace.posterior(draws, found)
        is_hopeless = worst > _HOPELESS_RHAT and trace.sweeps > 2 * FIRST_SWEEPS
        if is_hopeless or trace.sweeps >= most_sweeps or not np.isfinite(draws).all():
            figures = f"R-hat {worst:.3f}, effective draws {ess.min():.0f}"
            problem = f"The fit did not converge in {trace.sweeps:,} sweeps ({figures})"
            raise ConvergenceError.at(study.place, f"{problem}, so there is no forecast.", _FIX)
        # R-hat's excess over 1 is about inversely proportional to the length of the chains.
        needed = max((worst - 1) / (MOST_RHAT - 1), LEAST_ESS / ess.min())
        more = int(len(trace.values) * np.clip(needed - 0.9, 0.2, 1))
        more = min(more, most_sweeps - trace.sweeps)
        if needed > 2.5:
            trace.forget(len(trace.values) // 3)  # The warm-up was evidently too short.


def diagnose(draws: _Draws) -> tuple[Floats, Floats]:
    """Return each parameter's R-hat and ESS, from an array of parameters by chains by draws.

    They are rank-normalised, after Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
    """
    half = draws.shape[2] // 2
    size = 2 * half * draws.shape[1]
    score_of_rank = special.ndtri((np.arange(size + 1) - 0.375) / (size + 0.25)).astype(np.float32)
    step = max(1, _DRAWS_AT_ONCE // size)
    rhats, sizes = [], []
    for start in range(0, len(draws), step):
        values = draws[start : start + step, :, -2 * half :].reshape(-1, size)
        folded = np.abs(values - np.median(values, axis=1, keepdims=True))
        ranks = stats.rankdata([values, folded], "ordinal", axis=2).astype(np.intp)
        # Each half of a chain counts as a chain, so that one which drifts disagrees with itself.
        bulk, tails = score_of_rank[ranks].reshape(2, len(values), -1, half)
        ratios = [pooled / within for within, pooled in map(_variances, (bulk, tails))]
        rhats.append(np.sqrt(np.maximum(*ratios)))
        sizes.append(_effective_size(bulk))
    return np.concatenate(rhats).astype(float), np.concatenate(sizes).astype(float)


def _variances(chains: _Draws) -> tuple[_Draws, _Draws]:
    """Return the variance within chains, and the estimate that pools it with that between them."""
    within = chains.var(axis=2, ddof=1).mean(axis=1)
    return within, within * (1 - 1 / chains.shape[2]) + chains.mean(axis=2).var(axis=1, ddof=1)


def _effective_size(chains: _Draws) -> _Draws:
    _, count, length = chains.shape
    within, pooled = _variances(chains)
    padded = fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(chains - chains.mean(axis=2, keepdims=True), padded)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = fft.irfft(power, padded)[:, : length // 2 * 2] / length
    correlation = 1 - (within[:, None] - covariance) / pooled[:, None]
    correlation[:, 0] = 1
    # Geyer's rule: sums of neighbouring lags count while they are positive and falling.
    pairs = np.minimum.accumulate(correlation[:, ::2] + correlation[:, 1::2], axis=1)
    lag = np.maximum(2 * pairs.clip(0).sum(axis=1) - 1, 1 / np.log10(count * length))
    return np.asarray(count * length / lag)
