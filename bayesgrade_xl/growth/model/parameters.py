"""The model's parameters and their priors. Rates are per month, and scores are standardised.

A classroom's *volatility* is the sd of its children's growth in a month.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.model.inputs import ModelInputs

INTERCEPT_SD = 5.0
SLOPE_SD = 2.0
RATE_SD = 1.0
SCHOOL_SPREAD_SD = 0.5
SCHOOL_LOG_SD_SD = 0.2
CLASSROOM_SPREAD_SD = 0.1
LOG_VOLATILITY_MEAN = math.log(0.25)
LOG_VOLATILITY_SD = 1.0
LOG_SD_SPREAD_SD = 0.3


@dataclass
class Parameters:
    """One row for each chain, or for each draw. The paper's symbols are in brackets."""

    intercept: Floats
    """By measure [a]."""
    slope: Floats
    """By measure [b]."""
    noise: Floats
    """By measure, as an sd [omega]."""
    centre: Floats
    """By stage: the mean starting level, then the average rates [gamma_0]."""
    spread: Floats
    """By stage: the sd of the groups' means [kappa, psi]."""
    typical_log_sd: Floats
    """By stage: the mean of the groups' log sds [lambda]."""
    log_sd_spread: Floats
    """One column: the sd of classrooms' log sds [xi]."""
    support: Floats
    """By stage: what support adds to the rate [delta]."""
    mean: Floats
    """By group: its starting level or rate [mu, gamma_0 + gamma_c]."""
    log_sd: Floats
    """By group [log sigma, log tau]."""

    @property
    def log_slope(self) -> Floats:
        """The mean log slope, as a column. Its sum with a log sd does not depend on the unit."""
        return np.asarray(np.log(self.slope).sum(axis=1, keepdims=True) / self.slope.shape[1])

    def copy(self, rows: slice = slice(None)) -> Self:
        """Return a copy of some rows, or of all."""
        return type(self)(**{name: each[rows].copy() for name, each in vars(self).items()})

    def change_unit(self, unit: Floats) -> None:
        """Measure levels in a new unit, given as a column. No score's distribution changes."""
        self.slope *= unit
        for linear in (self.centre, self.spread, self.support, self.mean):
            linear /= unit
        log_unit = np.log(unit)
        self.typical_log_sd -= log_unit
        self.log_sd -= log_unit


class UnitPrior:
    """The priors whose density depends on the unit of the levels.

    The groups' own priors are left out, because they are rescaled together with the groups.
    """

    def __init__(self, inputs: ModelInputs) -> None:
        stages = inputs.stages
        pooled = np.array([stage.is_pooled for stage in stages])
        supported = np.array([stage.support is not None for stage in stages])
        spread_sd = np.array([SCHOOL_SPREAD_SD] + [CLASSROOM_SPREAD_SD] * (len(stages) - 1))
        self._spread_weight = pooled / spread_sd**2
        self._support_weight = supported / inputs.effect[1] ** 2
        self._effect = inputs.effect[0]
        # The Jacobian: slopes grow with the unit, and every level, rate and spread shrinks.
        levels = len(stages) - inputs.has_intercepts
        self._power = len(inputs.scale) - levels - int(pooled.sum() + supported.sum())

    def __call__(self, state: Parameters, unit: Floats | float = 1.0) -> Floats:
        """Return the log density that the state would have after `change_unit`."""
        log_unit = np.log(unit)
        volatility = state.typical_log_sd[:, 1:] - (log_unit + LOG_VOLATILITY_MEAN)
        volatility /= LOG_VOLATILITY_SD
        squares = (
            np.square(state.slope * (unit / SLOPE_SD)).sum(axis=1)
            + (np.square(state.centre[:, 1:] / (unit * RATE_SD)) + volatility**2).sum(axis=1)
            + np.square(state.spread / unit) @ self._spread_weight
            + np.square(state.support / unit - self._effect) @ self._support_weight
        )
        return np.asarray(self._power * np.ravel(log_unit) - squares / 2)


def starting_point(inputs: ModelInputs, chains: int, random: np.random.Generator) -> Parameters:
    """Return a rough fit to the occasions' means, scattered so that the chains start apart."""
    counts = inputs.scored.sum(axis=2, dtype=float)
    means = inputs.scores.sum(axis=2, dtype=float) / counts.clip(1)
    within = np.square(inputs.scores).sum(axis=(0, 2)) - (counts * means**2).sum(axis=0)
    slope = np.sqrt(0.7 * within / counts.sum(axis=0)).clip(0.01)
    occasion, measure = np.nonzero(counts)
    stages, measures = counts.shape
    growth = np.eye(stages)[occasion, 1:] * slope[measure, None]
    terms = np.hstack([np.eye(measures)[measure], growth])
    weights = np.sqrt(counts[occasion, measure])
    solved = np.linalg.lstsq(terms * weights[:, None], means[occasion, measure] * weights)[0]
    intercept, level = solved[:measures], np.append(0, solved[measures:])
    gaps = np.array([stage.gap.mean() for stage in inputs.stages], float)
    centre = np.diff(level, prepend=0) / gaps
    if not inputs.has_intercepts:
        centre[0], intercept = np.mean(intercept / slope), np.zeros(measures)

    def scattered(values: Floats, sd: float) -> Floats:
        return values * random.lognormal(0, sd, (chains, len(values)))

    typical = np.log(scattered(np.sqrt(0.15 / gaps), 0.3))
    typical[:, 0] = 0
    stage_of, centres = inputs.stage_of_group, scattered(centre, 0.05)
    return Parameters(
        intercept=np.tile(intercept, (chains, 1)),
        slope=scattered(slope, 0.1),
        noise=scattered(slope * 0.65, 0.2),
        centre=centres,
        spread=scattered(np.append(0.3, 0.15 / gaps[1:].clip(2)), 0.4),
        typical_log_sd=typical,
        log_sd_spread=scattered(np.array([0.2]), 0.4),
        support=np.zeros((chains, stages)),
        mean=centres[:, stage_of],
        log_sd=typical[:, stage_of]
        + random.normal(0, 0.2, (chains, len(stage_of))) * (stage_of > 0),
    )
