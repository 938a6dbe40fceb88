"""Fits a study, and gathers all that is reported of it, on the measures' own scales."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.errors import counted, listed
from bayesgrade_xl.growth.forecasting import equating, from_levels
from bayesgrade_xl.growth.forecasting.error_correction import corrected
from bayesgrade_xl.growth.forecasting.from_levels import Forecast, carried_forward, latent_forecast
from bayesgrade_xl.growth.model.inputs import ModelInputs
from bayesgrade_xl.growth.model.sampler import Diagnostics, Posterior, sample
from bayesgrade_xl.growth.model.scale_check import Link, check_scale
from bayesgrade_xl.growth.planning import SupportPlan, plan_support
from bayesgrade_xl.growth.study import UNKNOWN, ConvergenceError, Study, pooled_variances
from bayesgrade_xl.names import natural
from bayesgrade_xl.policy.growth import MONTHS_IN

_SWEEPS_BEFORE_RESCALING = 8000

Basis = Literal["classmates", "history", "carried forward"]


class Estimate(NamedTuple):
    """A posterior mean and sd."""

    mean: float
    sd: float


class Instrument(NamedTuple):
    """A measure's raw score is intercept + slope * level, give or take the noise."""

    intercept: Estimate
    slope: Estimate
    noise: Estimate
    explained: float
    """The share of its variance at an occasion that the common level accounts for."""


class Rate(NamedTuple):
    """Average growth between two occasions, in latent units for each unit of time."""

    earlier: str
    later: str
    mean: float
    sd: float
    is_assumed: bool
    support: Estimate | None
    """What support added to it, where any child had some."""


class ClassroomGrowth(NamedTuple):
    """How much more a classroom grew than the average one, in latent units."""

    school: str
    classroom: str
    earlier: str
    later: str
    children: int
    mean: float
    low: float
    high: float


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
    settings, size, benchmark = study.settings, len(study.children), study.main_measure
    # Only support that has been given counts, so that forecasts are of teaching as usual.
    supported = study.supported.copy()
    supported[:size, study.latest + 1 :] &= study.tested[:size, -1:]
    study = replace(study, supported=supported)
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

    instruments, months = _instruments(fitted, inputs, posterior), inputs.months[:size]
    chance = plan = None
    if settings.benchmark:
        margin = mean[:, benchmark] - _threshold(study, benchmark, settings.benchmark.score)
        is_reached = study.scores[:size, -1, benchmark] >= settings.benchmark.score
        chance = np.where(np.isnan(margin), is_reached, ndtr(margin / sd[:, benchmark]))
        chance[is_absent] = np.nan
        if settings.support and not np.isnan(margin).all():
            share = (months[:, -1] - months[:, study.latest]).clip(0) / inputs.span
            points = share * instruments[study.measures[benchmark]].slope.mean * gain
            plan = plan_support(study, settings.support, margin, sd[:, benchmark], points)
    return GrowthResults(
        study,
        instruments,
        _rates(study, posterior),
        tuple(_classrooms(study, inputs, posterior)),
        links,
        posterior.diagnostics,
        _basis(study),
        Forecasts(shown, sd, low, high),
        chance,
        plan,
        months,
        (*study.notes, *notes, *_warnings(study, mean)),
    )


def _sampled(study: Study) -> tuple[ModelInputs, Posterior, equating.Equated | None]:
    """Fit the scores as they are or, if `model: auto` fails to, after rescaling them."""
    inputs, seed = ModelInputs(study), study.settings.seed
    if study.settings.model == "paper":
        return inputs, sample(study, inputs, seed), None
    with suppress(ConvergenceError):
        return inputs, sample(study, inputs, seed, _SWEEPS_BEFORE_RESCALING), None
    rescaling = equating.Equated(study, inputs.months)
    inputs = ModelInputs(rescaling.study)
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


def _instruments(study: Study, inputs: ModelInputs, posterior: Posterior) -> dict[str, Instrument]:
    """Return each measure on its raw scale."""
    mean, sd, instruments = posterior.mean, posterior.sd, {}
    for at, variance in enumerate(pooled_variances(study.scores).tolist()):
        centre, scale = inputs.centre.item(at), inputs.scale.item(at)
        origin = Estimate(centre + scale * mean.intercept.item(at), scale * sd.intercept.item(at))
        slope = Estimate(scale * mean.slope.item(at), scale * sd.slope.item(at))
        noise = Estimate(scale * mean.noise.item(at), scale * sd.noise.item(at))
        explained = max(1 - noise.mean**2 / variance, 0.0)
        instruments[study.measures[at]] = Instrument(origin, slope, noise, explained)
    return instruments


def _rates(study: Study, posterior: Posterior) -> tuple[Rate, ...]:
    """Return the rate between each two occasions. One still to come repeats the latest."""
    mean, sd, unit = posterior.mean, posterior.sd, MONTHS_IN[study.settings.time_unit]
    rates = []
    for at, (earlier, later) in enumerate(pairwise(study.occasions), start=1):
        source, is_assumed = min(at, study.seen - 1), at >= study.seen
        extra_sd = from_levels.next_rate_sd(mean.centre[0, 1:], 1) * is_assumed
        rate_sd = float(unit * np.hypot(sd.centre[0, source], extra_sd))
        rate, support = float(unit * mean.centre[0, source]), None
        if not is_assumed and study.supported[:, at].any():
            support = Estimate(float(unit * mean.support[0, at]), float(unit * sd.support[0, at]))
        rates.append(Rate(earlier, later, rate, rate_sd, is_assumed, support))
    return tuple(rates)


def _classrooms(study: Study, inputs: ModelInputs, posterior: Posterior) -> list[ClassroomGrowth]:
    """Return this cohort's classrooms in the order of their names, never of their effects."""
    draws, tail, found = posterior.draws, (1 - study.policy.interval) / 2, []
    for stage in (each for each in inputs.stages[1:] if each.is_pooled):
        at = stage.at
        effects = (draws.mean[:, stage.groups] - draws.centre[:, at, None]) * np.median(stage.gap)
        if study.settings.model == "auto":
            # Near a spread of 0 the ranges would collapse. Resampling the draws in proportion to
            # their spread has the effect of a prior that avoids 0.
            shares = draws.spread[:, at].cumsum() / draws.spread[:, at].sum()
            effects = effects[np.searchsorted(shares, (np.arange(1000) + 0.5) / 1000)]
        summary = np.vstack([effects.mean(axis=0), np.quantile(effects, [tail, 1 - tail], axis=0)])
        counts = np.bincount(stage.group, study.tested[inputs.order, at]).astype(int).tolist()
        for label, count, figures in zip(stage.labels, counts, summary.T.tolist(), strict=True):
            if label != UNKNOWN and count and study.classrooms[label][0] == 0:
                _, school, name = study.classrooms[label]
                names = study.schools[school], name, study.occasions[at - 1], study.occasions[at]
                found.append(ClassroomGrowth(*names, count, *figures))
    return sorted(found, key=lambda each: (natural(each.school), natural(each.classroom)))


def _scores_to_come(study: Study) -> Flags:
    """Return this cohort's children by measures: the last occasion's scores that they lack."""
    size = len(study.children)
    # A measure that is not given at the last occasion is forecast only until the child is tested.
    is_due = study.scored[:, -1].any(axis=0) | ~study.tested[:size, -1:]
    is_due[:, study.main_measure] = True
    return np.asarray(is_due & ~study.scored[:size, -1])


def _threshold(study: Study, measure: int, score: float) -> float:
    """Return the least forecast that reaches a score, allowing for scores that are rounded."""
    scores = study.scores[:, :, measure][study.scored[:, :, measure]]
    return float(np.ceil(score) - 0.5) if np.mean(scores % 1 == 0) > 0.95 else score


def _basis(study: Study) -> Basis:
    finished = study.cohort[study.tested[:, -1]]
    if not len(finished):
        return "carried forward"
    return "history" if np.mean(finished > 0) > 0.5 else "classmates"


def _warnings(study: Study, mean: Floats) -> Iterator[str]:
    if ids := [study.children[row].id for row in np.flatnonzero(study.is_absent)]:
        withheld = "No forecast and no seat" if study.settings.support else "No forecast"
        yield (
            f"{withheld} for {counted(len(ids), 'student')} with no scores from the last two "
            f"occasions held: {listed(ids)}. Test any who are still with you, and run this again."
        )
    last, finished = study.occasions[-1], int(study.tested[:, -1].sum())
    if not finished:
        yield (
            f"Nobody has a score at {last} yet, so the latest rate is carried forward and "
            "the intervals are wider. All the forecasts may be too high or too low together. An "
            "earlier cohort under 'history' would make them much better."
        )
    elif np.isnan(mean).all():
        who = "Every other child" if ids else "Every child"
        yield f"{who} has their scores at {last}. To forecast, add the next occasion."
    elif finished < 30:
        few = counted(finished, "student")
        yield f"Growth by {last} is known from only {few}, who may not be like the others."
