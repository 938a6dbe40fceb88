"""The paper's forecast: each child's filtered level, carried on to the last occasion."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.model.inputs import ModelInputs
from bayesgrade_xl.growth.model.kalman_filter import filter_forward
from bayesgrade_xl.growth.model.parameters import Parameters
from bayesgrade_xl.growth.model.sampler import Posterior
from bayesgrade_xl.growth.study import Study, column_means, pooled_variances

_LEVELS_AT_ONCE = 200_000
# The next rate's sd is the largest of three: a share of the latest rate, a share of the latest
# change in the rate, and a number of a score's sds for each year.
_OF_RATE, _OF_CHANGE, _SDS_A_YEAR = 0.4, 0.75, 0.2
_FEWEST_CHILDREN = 30
_RIDGE = 10


class Forecast(NamedTuple):
    """A normal distribution for each child's raw score on each measure."""

    mean: Floats
    variance: Floats


def latent_forecast(inputs: ModelInputs, draws: Parameters, known: int, target: int) -> Forecast:
    """Forecast the occasion `target` from the scores up to and including the occasion `known`.

    After `known`, each child's classroom is treated as one of which nothing is known. Beyond the
    occasions that have happened the latest rate is used, and the caller must add its uncertainty.
    """
    rows = max(1, _LEVELS_AT_ONCE // len(inputs.order))
    count = len(draws.slope)
    # These add up each score's first and second moments over the draws.
    first, second = np.zeros((2, len(inputs.order), len(inputs.scale)))
    for start in range(0, count, rows):
        state = draws.copy(slice(start, start + rows))
        level = filter_forward(inputs, state, until=known + 1).levels[known]
        mean, variance = level.mean.astype(float), level.variance.astype(float)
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


def next_rate_sd(rates: Floats, sd: float) -> float:
    """Return the sd of the next monthly rate around the last of these, for scores of this sd."""
    change = np.abs(np.diff(rates[-2:])).sum()
    return float(max(_OF_RATE * abs(rates[-1]), _OF_CHANGE * change, _SDS_A_YEAR * sd / 12))


def carried_forward(study: Study, inputs: ModelInputs, posterior: Posterior) -> Forecast:
    """Forecast an occasion that no cohort has reached, by carrying the latest rate forward.

    Nothing in the scores says that the rate will hold, and in real studies it seldom does. So the
    uncertainty of the rate makes up most of each interval.
    """
    latest, last = study.seen - 1, len(study.occasions) - 1
    mean, variance = latent_forecast(inputs, posterior.draws, latest, last)
    ahead = inputs.months[:, last] - inputs.months[:, latest]
    rates = np.outer(posterior.mean.slope[0] * inputs.scale, posterior.mean.centre[0, 1:])
    sds = np.sqrt(pooled_variances(study.scores))
    now = latent_forecast(inputs, posterior.draws, latest, latest).mean
    one_step_ahead = latent_forecast(inputs, posterior.draws, latest - 1, latest)
    for measure, latent_rates in enumerate(rates):
        own_rates = _own_rates(study, inputs, posterior, measure)
        if own_rates.size:
            misfit = np.nanmean(study.scores[:, latest, measure] - now[:, measure])
            shift = misfit + (own_rates[-1] - latent_rates[-1]) * ahead
            if study.settings.model == "auto":
                trait, widening = _lasting_trait(study, measure, one_step_ahead, mean[:, measure])
                mean[:, measure] += shift + trait
                variance[:, measure] *= widening
            else:
                variance[:, measure] += shift**2
        rate_sd = next_rate_sd(own_rates if own_rates.size else latent_rates, sds[measure])
        variance[:, measure] += np.square(rate_sd * ahead)
    return Forecast(mean, variance)


def _own_rates(study: Study, inputs: ModelInputs, posterior: Posterior, measure: int) -> Floats:
    """Return a measure's latest rates without support, as far back as enough children took it."""
    rates: list[float] = []
    for at in range(study.seen - 1, 0, -1):
        both = study.scored[:, at - 1 : at + 1, measure].all(axis=1)
        if both.sum() < _FEWEST_CHILDREN:
            break
        gain = np.diff(study.scores[both, at - 1 : at + 1, measure]).mean()
        helped = study.supported[both, at].mean() * posterior.mean.support[0, at]
        helped *= posterior.mean.slope[0, measure] * inputs.scale[measure]
        rates.append(gain / np.diff(inputs.months[both, at - 1 : at + 1]).mean() - helped)
    return np.array(rates[::-1])


def _lasting_trait(
    study: Study, measure: int, one_step_ahead: Forecast, forecast: Floats
) -> tuple[Floats, float]:
    """Learn from the latest step how much of a child's own standing on this measure lasts.

    Return the correction to the forecast, and the factor by which the variance of the latest
    step's forecast was too small.
    """
    latest = study.seen - 1
    departures = study.scores[:, :, measure] - column_means(study.scores[:, :, measure])

    def standings(known: int, expected: Floats) -> Floats:
        own = np.column_stack([departures[:, known], column_means(departures[:, : known + 1].T)])
        own -= (expected - expected[study.scored[:, known, measure]].mean())[:, None]
        return np.nan_to_num(own)

    both = study.scored[:, latest - 1 : latest + 1, measure].all(axis=1)
    terms = standings(latest - 1, one_step_ahead.mean[:, measure])[both]
    errors = (study.scores[:, latest, measure] - one_step_ahead.mean[:, measure])[both]
    terms, errors = terms - terms.mean(axis=0), errors - errors.mean()
    ridge = _RIDGE * errors.var() * np.eye(2)
    weights = linalg.solve(terms.T @ terms + ridge, terms.T @ errors).clip(0)
    weights /= max(1, weights.sum())
    widening = (errors - terms @ weights).var() / one_step_ahead.variance[both, measure].mean()
    return standings(latest, forecast) @ weights, float(np.clip(widening, 0.7, 4))
