"""The paper's forecast: each child's filtered level, carried on to the last occasion."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.model.inputs import Design
from bayesgrade_xl.growth.model.kalman_filter import evidence_of, filter_forward, steps_of
from bayesgrade_xl.growth.model.parameters import Parameters
from bayesgrade_xl.growth.model.untested import gaps_between
from bayesgrade_xl.growth.study import Study

_LEVELS_AT_ONCE = 200_000


class Forecast(NamedTuple):
    """A normal distribution for each child's raw score on each measure."""

    mean: Floats
    variance: Floats


def latent_forecast(
    study: Study, design: Design, draws: Parameters, known: int, target: int
) -> Forecast:
    """Forecast the occasion `target` from the scores up to and including the occasion `known`.

    After `known` every classroom is taken for a new one. Past the occasions that have happened,
    the last rate carries on; the doubt about that is for the caller to add.
    """
    gaps = gaps_between(design.months)[design.order]
    so_far = design._replace(stages=design.stages[: known + 1], cells=design.cells[: known + 1])
    rows = max(1, _LEVELS_AT_ONCE // len(gaps))
    count = len(draws.slope)
    line = np.stack([draws.intercept, draws.slope])
    first, second = np.zeros((2, len(gaps), len(design.scale)))
    for start in range(0, count, rows):
        part = slice(start, start + rows)
        state = draws.rows(part)
        levels, _ = filter_forward(steps_of(so_far, state), evidence_of(so_far, state))
        mean, variance = (each.astype(float) for each in levels[known])
        for at in range(known + 1, target + 1):
            like, gap = min(at, study.seen - 1), gaps[:, at]
            stage = design.stages[like]
            mean += state.centre[:, like, None] * gap
            if at == like and stage.support is not None:
                mean += state.support[:, at, None] * stage.support
            variance += np.exp(2 * state.log_sd[:, stage.groups]).mean(axis=1)[:, None] * gap
            variance += np.square(state.spread[:, like, None] * gap) * stage.is_pooled
        intercept, slope = line[:, part]
        first += intercept.sum(axis=0) + mean.T @ slope
        second += np.square([intercept, state.noise]).sum(axis=(0, 1))
        second += 2 * mean.T @ (intercept * slope) + (mean * mean + variance).T @ slope**2
    first, second = (each[design.order.argsort()] / count for each in (first, second))
    return Forecast(design.centre + design.scale * first, design.scale**2 * (second - first**2))
