"""Fits a study, and gathers all that is reported of it, on the measures' own scales."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.errors import counted, listed
from bayesgrade_xl.growth.estimates import (
    ClassroomGrowth,
    Instrument,
    Rate,
    classrooms_of,
    instruments_of,
    rates_of,
)
from bayesgrade_xl.growth.forecasting import equating
from bayesgrade_xl.growth.forecasting.error_correction import corrected
from bayesgrade_xl.growth.forecasting.extrapolation import carried_forward
from bayesgrade_xl.growth.forecasting.from_levels import Forecast, latent_forecast
from bayesgrade_xl.growth.model.inputs import ModelInputs, model_inputs
from bayesgrade_xl.growth.model.sampler import Diagnostics, Posterior, sample
from bayesgrade_xl.growth.model.scale_check import Link, check_scale
from bayesgrade_xl.growth.planning import SupportPlan, plan_support
from bayesgrade_xl.growth.study import ConvergenceError, Study

_SWEEPS_BEFORE_RESCALING = 8000


Basis = Literal["classmates", "history", "carried forward"]


class Forecasts(NamedTuple):
    """This cohort's children by measures, at the last occasion; NaN where there is none."""

    mean: Floats
    sd: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class GrowthResults:
    """A converged fit of a study, with its forecasts and its plan for support."""

    study: Study
    instruments: dict[str, Instrument]
    rates: tuple[Rate, ...]
    classrooms: tuple[ClassroomGrowth, ...]
    links: tuple[Link, ...]
    diagnostics: Diagnostics
    basis: Basis
    """Whose scores show how much children grow by the last occasion."""
    forecasts: Forecasts
    chance: Floats | None
    """Each child's chance of reaching the benchmark; 0 or 1 once they have the score.

    It is NaN for a child who is absent from the study, as is every forecast of theirs.
    """
    plan: SupportPlan | None
    months: Floats
    """Children by occasions: when each was tested, or is expected to be."""
    warnings: tuple[str, ...]


def fit_study(study: Study, *, is_trial: bool = False) -> GrowthResults:
    """Check the scale, fit the model, forecast and plan.

    A trial hides scores that children do have, so nobody in it is taken to be absent.
    """
    links, notes = check_scale(study)
    study = _without_planned_support(study)
    settings, size, benchmark = study.settings, len(study.children), study.main_measure
    inputs, posterior, rescaling = _sampled(study)
    fitted = rescaling.study if rescaling else study
    forecast, gain = _forecast(fitted, inputs, posterior), 1.0
    if rescaling:
        forecast, gain = rescaling.restored(forecast), rescaling.gain[benchmark]
        notes.append(equating.NOTE)
    # Without recent scores, a forecast would describe the classmates and not the child.
    is_absent = study.is_absent & (not is_trial)
    mean = np.where(_scores_to_come(study) & ~is_absent[:, None], forecast.mean[:size], np.nan)
    sd = np.where(np.isnan(mean), np.nan, np.sqrt(forecast.variance[:size]))
    reach = ndtri((1 + study.policy.interval) / 2) * sd
    floor = np.where(np.nanmin(study.scores, axis=(0, 1)) >= 0, 0, -np.inf)
    shown, low, high = (np.maximum(each, floor) for each in (mean, mean - reach, mean + reach))

    instruments = instruments_of(fitted, inputs, posterior)
    chance = plan = None
    if settings.benchmark:
        margin = mean[:, benchmark] - _threshold(study, benchmark, settings.benchmark.score)
        is_reached = study.scores[:size, -1, benchmark] >= settings.benchmark.score
        chance = np.where(np.isnan(margin), is_reached, ndtr(margin / sd[:, benchmark]))
        chance[is_absent] = np.nan
        if settings.support and not np.isnan(margin).all():
            months = inputs.months
            share = (months[:size, -1] - months[:size, study.latest]).clip(0) / inputs.span
            points = share * instruments[study.measures[benchmark]].slope.mean * gain
            plan = plan_support(study, settings.support, margin, sd[:, benchmark], points)
    return GrowthResults(
        study,
        instruments,
        rates_of(study, posterior),
        classrooms_of(study, inputs, posterior),
        links,
        posterior.diagnostics,
        _basis(study),
        Forecasts(shown, sd, low, high),
        chance,
        plan,
        inputs.months[:size],
        (*study.notes, *notes, *_absence_warnings(study), *_basis_warnings(study, mean)),
    )


def _sampled(study: Study) -> tuple[ModelInputs, Posterior, equating.Equated | None]:
    """Fit the scores as they are or, if `model: auto` fails to, after rescaling them."""
    inputs, seed = model_inputs(study), study.settings.seed
    if study.settings.model == "paper":
        return inputs, sample(study, inputs, seed), None
    with suppress(ConvergenceError):
        return inputs, sample(study, inputs, seed, _SWEEPS_BEFORE_RESCALING), None
    rescaling = equating.equated(study, inputs.months)
    inputs = model_inputs(rescaling.study)
    return inputs, sample(rescaling.study, inputs, seed), rescaling


def _forecast(study: Study, inputs: ModelInputs, posterior: Posterior) -> Forecast:
    last = len(study.occasions) - 1
    if study.seen <= last:
        return carried_forward(study, inputs, posterior)
    forecast = latent_forecast(inputs, posterior.draws, last, last)
    if study.settings.model == "paper":
        return forecast
    base = latent_forecast(inputs, posterior.draws, study.latest, last)
    return corrected(study, inputs, base, forecast)


def _scores_to_come(study: Study) -> Flags:
    """Return this cohort's children by measures: the last occasion's scores that they lack."""
    size = len(study.children)
    # A measure that is not given at the last occasion is forecast only until the child is tested.
    is_due = study.scored[:, -1].any(axis=0) | ~study.tested[:size, -1:]
    is_due[:, study.main_measure] = True
    return np.asarray(is_due & ~study.scored[:size, -1])


def _without_planned_support(study: Study) -> Study:
    """Keep only support that has been given, so that forecasts are of teaching as usual."""
    supported = study.supported.copy()
    size, coming = len(study.children), study.latest + 1
    supported[:size, coming:] &= study.tested[:size, -1:]
    return replace(study, supported=supported)


def _threshold(study: Study, measure: int, score: float) -> float:
    """Return the least forecast that reaches a score, allowing for scores that are rounded."""
    scores = study.scores[:, :, measure][study.scored[:, :, measure]]
    return float(np.ceil(score) - 0.5) if np.mean(scores % 1 == 0) > 0.95 else score


def _basis(study: Study) -> Basis:
    finished = study.cohort[study.tested[:, -1]]
    if not len(finished):
        return "carried forward"
    return "history" if np.mean(finished > 0) > 0.5 else "classmates"


def _absence_warnings(study: Study) -> list[str]:
    if not (ids := [study.children[row].id for row in np.flatnonzero(study.is_absent)]):
        return []
    withheld = "No forecast and no seat" if study.settings.support else "No forecast"
    return [
        f"{withheld} for {counted(len(ids), 'student')} with no scores from the last two "
        f"occasions held: {listed(ids)}. Test any who are still with you, and run this again."
    ]


def _basis_warnings(study: Study, mean: Floats) -> list[str]:
    last, finished = study.occasions[-1], int(study.tested[:, -1].sum())
    if not finished:
        return [
            f"Nobody has a score at {last} yet, so the latest rate is carried forward and "
            "the intervals are wider. All the forecasts may be too high or too low together. An "
            "earlier cohort under 'history' would make them much better."
        ]
    if np.isnan(mean).all():
        who = "Every other child" if study.is_absent.any() else "Every child"
        return [f"{who} has their scores at {last}. To forecast, add the next occasion."]
    if finished < 30:
        few = counted(finished, "student")
        return [f"Growth by {last} is known from only {few}, who may not be like the others."]
    return []
