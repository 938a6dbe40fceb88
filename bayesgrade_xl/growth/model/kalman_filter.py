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


class Measurement(NamedTuple):
    """What an occasion's own scores say of the level, as occasions by chains by children."""

    precision: Singles
    weighted: Singles
    """The level that the scores point to, times the precision."""


def measurements_of(inputs: ModelInputs, state: Parameters) -> Measurement:
    """Combine the scores that each child has at each occasion."""
    weight = state.slope / state.noise**2
    precision = (weight * state.slope).astype(np.float32) @ inputs.scored
    precision += _LEAST_PRECISION
    terms = np.concatenate([weight, -weight * state.intercept], axis=1).astype(np.float32)
    return Measurement(precision, terms @ inputs.cells)


def step_mean(stage: Stage, at: int, state: Parameters) -> Singles:
    """Return each child's expected step."""
    drift = stage.over_gap(state.mean[:, stage.groups])
    if stage.support is not None:
        drift += state.support[:, at, None].astype(np.float32) * stage.support
    return drift


def step_variance(stage: Stage, log_sd: Floats) -> Singles:
    """Return the variance of each child's step, from the log sds of the stage's groups."""
    return stage.over_gap(np.exp(2 * log_sd))


def steps_of(inputs: ModelInputs, state: Parameters) -> list[Level]:
    """Return the step to each occasion."""
    return [
        Level(step_mean(stage, at, state), step_variance(stage, state.log_sd[:, stage.groups]))
        for at, stage in enumerate(inputs.stages)
    ]


def filter_forward(steps: list[Level], measured: Measurement) -> tuple[list[Level], Singles]:
    """Return each occasion's level given the scores so far, and twice each child's log likelihood.

    The likelihood leaves out how far an occasion's measures disagree with one another. That does
    not depend on the level, and `MeasureUpdates.log_density` supplies it.
    """
    levels: list[Level] = []
    total = np.zeros_like(steps[0].mean)
    for (mean, variance), precision, weighted in zip(steps, *measured, strict=True):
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
    return levels, total
