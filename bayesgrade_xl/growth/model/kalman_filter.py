"""The Kalman filter, for every chain and child at once. Arrays are chains by children."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.model.inputs import ModelInputs, Singles, Stage
from bayesgrade_xl.growth.model.parameters import Parameters

# An occasion with no score gets this precision in place of 0, which would be divided by.
_LEAST_PRECISION = np.float32(1e-9)


class Level(NamedTuple):
    """A normal belief about each child's level, or about a step in it."""

    mean: Singles
    variance: Singles


class Filtered(NamedTuple):
    """What the filter found. All but the likelihood are by occasion."""

    precision: Singles
    weighted: Singles
    """The precision of an occasion's own scores, and that times the level they point to."""
    steps: list[Level]
    levels: list[Level]
    """Given the scores so far."""
    likelihood: Singles
    """Twice each child's log likelihood. It leaves out how far an occasion's measures disagree,
    which does not depend on the level, and which `MeasureUpdates.log_density` supplies."""

    def arrays(self) -> list[Singles]:
        """Return all the arrays that a sweep goes on to read."""
        beliefs = [array for level in (*self.steps, *self.levels[:-1]) for array in level]
        return [self.precision, self.weighted, self.likelihood, *beliefs]


def step_mean(stage: Stage, state: Parameters) -> Singles:
    """Return each child's expected step."""
    drift = stage.over_gap(state.mean[:, stage.groups])
    if stage.support is not None:
        drift += state.support[:, stage.at, None].astype(np.float32) * stage.support
    return drift


def step_variance(stage: Stage, log_sd: Floats) -> Singles:
    """Return the variance of each child's step, from the log sds of the stage's groups."""
    return stage.over_gap(np.exp(2 * log_sd))


def filter_forward(inputs: ModelInputs, state: Parameters, until: int | None = None) -> Filtered:
    """Follow each child's level through the occasions before `until`, or through all."""
    weight = state.slope / state.noise**2
    precisions = (weight * state.slope).astype(np.float32) @ inputs.scored[:until]
    precisions += _LEAST_PRECISION
    terms = np.concatenate([weight, -weight * state.intercept], axis=1).astype(np.float32)
    scores = terms @ inputs.cells[:until]
    steps = [
        Level(step_mean(stage, state), step_variance(stage, state.log_sd[:, stage.groups]))
        for stage in inputs.stages[:until]
    ]
    levels: list[Level] = []
    total = np.zeros_like(steps[0].mean)
    for (mean, variance), precision, weighted in zip(steps, precisions, scores, strict=True):
        if levels:
            mean, variance = mean + levels[-1].mean, variance + levels[-1].variance
        surprise = weighted - precision * mean
        widening = variance * precision
        widening += 1
        change = surprise / widening
        levels.append(Level(mean + variance * change, variance / widening))
        surprise *= change
        surprise /= precision
        total -= surprise
        total -= np.log(widening, out=widening)
    return Filtered(precisions, scores, steps, levels, total)
