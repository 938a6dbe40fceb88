"""The paper's forecast: each child's filtered level, carried on to the last occasion."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.model.inputs import ModelInputs
from bayesgrade_xl.growth.model.kalman_filter import filter_forward, measurements_of, steps_of
from bayesgrade_xl.growth.model.parameters import Parameters

_LEVELS_AT_ONCE = 200_000


class Forecast(NamedTuple):
    """A normal distribution for each child's raw score on each measure."""

    mean: Floats
    variance: Floats


def latent_forecast(inputs: ModelInputs, draws: Parameters, known: int, target: int) -> Forecast:
    """Forecast the occasion `target` from the scores up to and including the occasion `known`.

    After `known`, each child's classroom is treated as one of which nothing is known. Beyond the
    occasions that have happened the latest rate is used, and the caller must add its uncertainty.
    """
    so_far = inputs._replace(stages=inputs.stages[: known + 1], cells=inputs.cells[: known + 1])
    rows = max(1, _LEVELS_AT_ONCE // len(inputs.order))
    count = len(draws.slope)
    # These add up each score's first and second moments over the draws.
    first, second = np.zeros((2, len(inputs.order), len(inputs.scale)))
    for start in range(0, count, rows):
        state = draws.copy(slice(start, start + rows))
        levels, _ = filter_forward(steps_of(so_far, state), measurements_of(so_far, state))
        mean, variance = (each.astype(float) for each in levels[known])
        for at in range(known + 1, target + 1):
            source, gap = min(at, len(inputs.stages) - 1), inputs.gaps[:, at]
            stage = inputs.stages[source]
            mean += state.centre[:, source, None] * gap
            if at == source and stage.support is not None:
                mean += state.support[:, at, None] * stage.support
            variance += np.exp(2 * state.log_sd[:, stage.groups]).mean(axis=1)[:, None] * gap
            variance += np.square(state.spread[:, source, None] * gap) * stage.is_pooled
        intercept, slope = state.intercept, state.slope
        first += intercept.sum(axis=0) + mean.T @ slope
        second += np.square([intercept, state.noise]).sum(axis=(0, 1))
        second += 2 * mean.T @ (intercept * slope) + (mean * mean + variance).T @ slope**2
    first, second = (each[inputs.order.argsort()] / count for each in (first, second))
    return Forecast(inputs.centre + inputs.scale * first, inputs.scale**2 * (second - first**2))
