"""The Kalman filter, for every chain and child at once. Arrays are chains by children."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.model.inputs import Design, Singles, Stage
from bayesgrade_xl.growth.model.parameters import Parameters

# Having no score is a score of no precision, but for this trace that spares dividing by zero.
_FAINTEST = np.float32(1e-9)


class Level(NamedTuple):
    """A normal belief about each child's level, or about a step in it."""

    mean: Singles
    variance: Singles


class Evidence(NamedTuple):
    """What each occasion's scores say alone. Occasions come first."""

    precision: Singles
    weighted: Singles
    """The level that the scores point to, times the precision."""


def evidence_of(design: Design, state: Parameters) -> Evidence:
    """Pool each occasion's measures."""
    weight = state.slope / state.noise**2
    precision = (weight * state.slope).astype(np.float32) @ design.scored
    precision += _FAINTEST
    terms = np.concatenate([weight, -weight * state.intercept], axis=1).astype(np.float32)
    return Evidence(precision, terms @ design.cells)


def drift_of(stage: Stage, at: int, state: Parameters) -> Singles:
    """Return each child's expected step."""
    drift = stage.over_gap(state.mean[:, stage.groups])
    if stage.support is not None:
        drift += state.support[:, at, None].astype(np.float32) * stage.support
    return drift


def wander_of(stage: Stage, log_sd: Floats) -> Singles:
    """Return the variance of each child's step, from the log sds of the stage's groups."""
    return stage.over_gap(np.exp(2 * log_sd))


def steps_of(design: Design, state: Parameters) -> list[Level]:
    """Return the step to each occasion."""
    return [
        Level(drift_of(stage, at, state), wander_of(stage, state.log_sd[:, stage.groups]))
        for at, stage in enumerate(design.stages)
    ]


def filter_forward(steps: list[Level], evidence: Evidence) -> tuple[list[Level], Singles]:
    """Return each occasion's level given the scores so far, and twice each child's log likelihood.

    It leaves out how far an occasion's measures disagree, in which the level plays no part.
    """
    levels: list[Level] = []
    total = np.zeros_like(steps[0].mean)
    for (mean, variance), precision, weighted in zip(steps, *evidence, strict=True):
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
