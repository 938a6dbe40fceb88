"""The fitted measures, rates and classrooms, in the units that the user knows."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.growth.forecasting.extrapolation import next_rate_sd
from bayesgrade_xl.growth.model.inputs import ModelInputs
from bayesgrade_xl.growth.model.sampler import Posterior
from bayesgrade_xl.growth.study import UNKNOWN, Study, variance_within_occasions
from bayesgrade_xl.names import natural
from bayesgrade_xl.policy.growth import MONTHS_IN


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


def instruments_of(
    study: Study, inputs: ModelInputs, posterior: Posterior
) -> dict[str, Instrument]:
    """Return each measure on its raw scale."""
    intercepts, slopes, noises = (
        inputs.scale * np.vstack([getattr(posterior.mean, name), getattr(posterior.sd, name)])
        for name in ("intercept", "slope", "noise")
    )
    intercepts[0] += inputs.centre
    explained = (1 - noises[0] ** 2 / variance_within_occasions(study.scores)).clip(0)
    return {
        name: Instrument(
            Estimate(*intercepts[:, at].tolist()),
            Estimate(*slopes[:, at].tolist()),
            Estimate(*noises[:, at].tolist()),
            float(explained[at]),
        )
        for at, name in enumerate(study.measures)
    }


def rates_of(study: Study, posterior: Posterior) -> tuple[Rate, ...]:
    """Return the rate between each two occasions. One still to come repeats the latest."""
    mean, sd, unit = posterior.mean, posterior.sd, MONTHS_IN[study.settings.time_unit]
    rates = []
    for at in range(1, len(study.occasions)):
        source = min(at, study.seen - 1)
        extra_sd = next_rate_sd(mean.centre[0, 1:], 1) * (at > source)
        support = Estimate(
            float(unit * mean.support[0, source]), float(unit * sd.support[0, source])
        )
        rates.append(
            Rate(
                study.occasions[at - 1],
                study.occasions[at],
                float(unit * mean.centre[0, source]),
                float(unit * np.hypot(sd.centre[0, source], extra_sd)),
                at > source,
                support if at == source and study.supported[:, at].any() else None,
            )
        )
    return tuple(rates)


def classrooms_of(
    study: Study, inputs: ModelInputs, posterior: Posterior
) -> tuple[ClassroomGrowth, ...]:
    """Return this cohort's classrooms in the order of their names, never of their effects."""
    draws, tail = posterior.draws, (1 - study.policy.interval) / 2
    found = []
    for at, stage in enumerate(inputs.stages):
        if not at or not stage.is_pooled:
            continue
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
                between = study.occasions[at - 1], study.occasions[at]
                found.append(
                    ClassroomGrowth(study.schools[school], name, *between, count, *figures)
                )
    return tuple(sorted(found, key=lambda each: (natural(each.school), natural(each.classroom))))
