"""Forecasts an occasion that no cohort has reached, by carrying the latest rate forward.

Nothing in the scores says that the rate will hold, and in real studies it seldom does, so the
doubt about it is most of the interval.
"""

import numpy as np
from scipy import linalg

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.growth.forecasting.from_levels import Forecast, latent_forecast
from bayesgrade_xl.growth.model.inputs import Design, cell_means, variance_within_occasions
from bayesgrade_xl.growth.model.sampler import Posterior
from bayesgrade_xl.growth.study import Study

# The next rate's sd is at least these shares of the latest rate and of its latest change,
# and this many sds of a score for each year.
_OF_RATE, _OF_CHANGE, _SDS_A_YEAR = 0.4, 0.75, 0.2
_FEWEST_CHILDREN = 30
_RIDGE = 10


def rate_doubt(rates: Floats, sd: float) -> float:
    """Return the sd of the next monthly rate around the last of these, for scores of this sd."""
    change = np.abs(np.diff(rates[-2:])).sum()
    return float(max(_OF_RATE * abs(rates[-1]), _OF_CHANGE * change, _SDS_A_YEAR * sd / 12))


def carried_forward(study: Study, design: Design, posterior: Posterior) -> Forecast:
    """Forecast the last occasion, which has no scores."""
    latest, last = study.seen - 1, len(study.occasions) - 1
    mean, variance = latent_forecast(study, design, posterior.draws, latest, last)
    ahead = design.months[:, last] - design.months[:, latest]
    rates = np.outer(posterior.mean.slope[0] * design.scale, posterior.mean.centre[0, 1:])
    sds = np.sqrt(variance_within_occasions(study.scores))
    is_auto = study.settings.model == "auto"
    now = latent_forecast(study, design, posterior.draws, latest, latest).mean
    step_back = latent_forecast(study, design, posterior.draws, latest - 1, latest)
    for measure, latent_rates in enumerate(rates):
        own_rates = _own_rates(study, design, posterior, measure)
        doubt = rate_doubt(latent_rates, sds[measure])
        if own_rates.size:
            misfit = np.nanmean(study.scores[:, latest, measure] - now[:, measure])
            shift = misfit + (own_rates[-1] - latent_rates[-1]) * ahead
            doubt = rate_doubt(own_rates, sds[measure])
            if is_auto:
                trait, widening = _lasting_trait(study, measure, step_back, mean[:, measure])
                mean[:, measure] += shift + trait
                variance[:, measure] *= widening
            else:
                variance[:, measure] += shift**2
        variance[:, measure] += np.square(doubt * ahead)
    return Forecast(mean, variance)


def _own_rates(study: Study, design: Design, posterior: Posterior, measure: int) -> Floats:
    """Return a measure's rates without support, over the run of occasions that ends now."""
    rates: list[float] = []
    for at in range(study.seen - 1, 0, -1):
        both = study.scored[:, at - 1 : at + 1, measure].all(axis=1)
        if both.sum() < _FEWEST_CHILDREN:
            break
        gain = np.diff(study.scores[both, at - 1 : at + 1, measure]).mean()
        helped = study.supported[both, at].mean() * posterior.mean.support[0, at]
        helped *= posterior.mean.slope[0, measure] * design.scale[measure]
        rates.append(gain / np.diff(design.months[both, at - 1 : at + 1]).mean() - helped)
    return np.array(rates[::-1])


def _lasting_trait(
    study: Study, measure: int, step_back: Forecast, forecast: Floats
) -> tuple[Floats, float]:
    """Learn from the latest step how much of a child's own standing on this measure lasts.

    Return the correction to the forecast, and by what factor its variance was then too small.
    """
    latest = study.seen - 1
    departures = study.scores[:, :, measure] - cell_means(study.scores[:, :, measure])

    def standings(known: int, expected: Floats) -> Floats:
        own = np.column_stack([departures[:, known], cell_means(departures[:, : known + 1].T)])
        own -= (expected - expected[study.scored[:, known, measure]].mean())[:, None]
        return np.nan_to_num(own)

    both = study.scored[:, latest - 1 : latest + 1, measure].all(axis=1)
    terms = standings(latest - 1, step_back.mean[:, measure])[both]
    errors = (study.scores[:, latest, measure] - step_back.mean[:, measure])[both]
    terms, errors = terms - terms.mean(axis=0), errors - errors.mean()
    ridge = _RIDGE * errors.var() * np.eye(2)
    weights = linalg.solve(terms.T @ terms + ridge, terms.T @ errors).clip(0)
    weights /= max(1, weights.sum())
    widening = (errors - terms @ weights).var() / step_back.variance[both, measure].mean()
    return standings(latest, forecast) @ weights, float(np.clip(widening, 0.7, 4))
