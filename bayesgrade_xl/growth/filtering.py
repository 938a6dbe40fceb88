"""The Kalman filter, for every chain and child at once. Arrays are chains by children."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.design import Design, Singles, Stage
from bayesgrade_xl.growth.parameters import Parameters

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
    drift = stage.each_child(state.mean[:, stage.groups]) * stage.gap
    if stage.support is not None:
        drift += state.support[:, at, None].astype(np.float32) * stage.support
    return drift


def wander_of(stage: Stage, log_sd: Floats) -> Singles:
    """Return the variance of each child's step, from the log sds of the stage's groups."""
    return stage.each_child(np.exp(2 * log_sd)) * stage.gap


def steps_of(design: Design, state: Parameters) -> list[Level]:
    """Return the step to each occasion."""
    return [
        Level(drift_of(stage, at, state), wander_of(stage, state.log_sd[:, stage.groups]))
        for at, stage in enumerate(design.stages)
    ]


def filter_forward(steps: list[Level], evidence: Evidence) -> tuple[list[Level], Floats]:
    """Return each occasion's level given the scores so far, and each chain's log likelihood.

    The likelihood leaves out the terms that hold no level.
    """
    levels: list[Level] = []
    total: Singles | float = 0.0
    for (mean, variance), precision, weighted in zip(steps, *evidence, strict=True):
        if levels:
            mean, variance = mean + levels[-1].mean, variance + levels[-1].variance
        surprise = weighted - precision * mean
        widening = variance * precision
        widening += 1
        variance = variance / widening
        updated = variance * surprise
        updated += mean
        levels.append(Level(updated, variance))
        surprise *= updated
        surprise += weighted * mean
        surprise -= np.log(widening, out=widening)
        total = total + surprise
    return levels, np.sum(total, axis=1, dtype=float) / 2
