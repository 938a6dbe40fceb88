"""Fits a study, and gathers all that is reported of it, on the measures' own scales."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from bayesgrade_xl.arrays import Floats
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
from bayesgrade_xl.growth.model.inputs import Design, design_of
from bayesgrade_xl.growth.model.sampler import Diagnostics, Posterior, sample
from bayesgrade_xl.growth.model.scale_check import Link, check_scale
from bayesgrade_xl.growth.planning import SupportPlan, plan_support
from bayesgrade_xl.growth.study import ConvergenceError, Study

_SWEEPS_BEFORE_RESCALING = 8000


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
    basis: Literal["classmates", "history", "carried forward"]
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
    settings, size = study.settings, len(study.children)
    design, posterior, rescaling = _sampled(study)
    fitted, gain = study, np.ones(len(study.measures))
    if rescaling:
        fitted, gain = rescaling.study, rescaling.gain
        notes.append(equating.NOTE)
    forecast = _forecast(fitted, design, posterior)
    mean, variance = (
        each[:size] for each in (rescaling.restored(forecast) if rescaling else forecast)
    )
    # A measure that is not given at the last occasion is forecast only until the child is tested.
    is_due = study.scored[:, -1].any(axis=0) | ~study.tested[:size, -1:]
    benchmark = study.main_measure
    is_due[:, benchmark] = True
    # Without recent scores, a forecast would describe the classmates and not the child.
    is_absent = study.is_absent & (not is_trial)
    is_due[is_absent] = False
    mean = np.where(is_due & ~study.scored[:size, -1], mean, np.nan)
    sd = np.where(np.isnan(mean), np.nan, np.sqrt(variance))
    reach = ndtri((1 + study.policy.interval) / 2) * sd
    floor = np.where(np.nanmin(study.scores, axis=(0, 1)) >= 0, 0, -np.inf)
    shown, low, high = (np.maximum(each, floor) for each in (mean, mean - reach, mean + reach))

    instruments = instruments_of(fitted, design, posterior)
    chance = plan = None
    if settings.benchmark:
        margin = mean[:, benchmark] - _continuous(study, benchmark, settings.benchmark.score)
        is_reached = study.scores[:size, -1, benchmark] >= settings.benchmark.score
        standard = np.nan_to_num(margin / sd[:, benchmark])
        chance = np.where(np.isnan(margin), is_reached, ndtr(standard))
        chance[is_absent] = np.nan
        if settings.support and not np.isnan(margin).all():
            months = design.months
            share = (months[:size, -1] - months[:size, study.latest]).clip(0) / design.span
            points = share * instruments[study.measures[benchmark]].slope.mean * gain[benchmark]
            plan = plan_support(study, settings.support, margin, sd[:, benchmark], points)
    basis = _basis(study)
    return GrowthResults(
        study,
        instruments,
        rates_of(study, posterior),
        classrooms_of(study, design, posterior),
        links,
        posterior.diagnostics,
        basis,
        Forecasts(shown, sd, low, high),
        chance,
        plan,
        design.months[:size],
        (*study.notes, *notes, *_absent(study), *_cautions(study, mean)),
    )


def _sampled(study: Study) -> tuple[Design, Posterior, equating.Equated | None]:
    design, seed = design_of(study), study.settings.seed
    if study.settings.model == "paper":
        return design, sample(study, design, seed), None
    with suppress(ConvergenceError):
        return design, sample(study, design, seed, _SWEEPS_BEFORE_RESCALING), None
    rescaling = equating.equated(study, design.months)
    design = design_of(rescaling.study)
    return design, sample(rescaling.study, design, seed), rescaling


def _forecast(study: Study, design: Design, posterior: Posterior) -> Forecast:
    last = len(study.occasions) - 1
    if study.seen <= last:
        return carried_forward(study, design, posterior)
    forecast = latent_forecast(study, design, posterior.draws, last, last)
    if study.settings.model == "paper":
        return forecast
    base = latent_forecast(study, design, posterior.draws, study.latest, last)
    return corrected(study, design, base, forecast)


def _without_planned_support(study: Study) -> Study:
    """Keep only support that has been given, so that forecasts are of teaching as usual."""
    supported = study.supported.copy()
    size, coming = len(study.children), study.latest + 1
    supported[:size, coming:] &= study.tested[:size, -1:]
    return replace(study, supported=supported)


def _continuous(study: Study, measure: int, score: float) -> float:
    """Where scores are whole numbers, anything that rounds to the benchmark reaches it."""
    scores = study.scores[:, :, measure][study.scored[:, :, measure]]
    return float(np.ceil(score) - 0.5) if np.mean(scores % 1 == 0) > 0.95 else score


def _basis(study: Study) -> Literal["classmates", "history", "carried forward"]:
    finished = study.cohort[study.tested[:, -1]]
    if not len(finished):
        return "carried forward"
    return "history" if np.mean(finished > 0) > 0.5 else "classmates"


def _absent(study: Study) -> list[str]:
    if not (ids := [study.children[row].id for row in np.flatnonzero(study.is_absent)]):
        return []
    withheld = "No forecast and no seat" if study.settings.support else "No forecast"
    return [
        f"{withheld} for {counted(len(ids), 'student')} with no scores from the last two "
        f"occasions held: {listed(ids)}. Test any who are still with you, and run this again."
    ]


def _cautions(study: Study, mean: Floats) -> list[str]:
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
