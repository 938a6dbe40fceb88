"""The fitted measures, rates and classrooms, in the units that the user knows."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.growth.forecasting.extrapolation import rate_doubt
from bayesgrade_xl.growth.model.inputs import Design, variance_within_occasions
from bayesgrade_xl.growth.model.sampler import Posterior
from bayesgrade_xl.growth.study import UNKNOWN, Study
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


def instruments_of(study: Study, design: Design, posterior: Posterior) -> dict[str, Instrument]:
    """Return each measure on its raw scale."""
    mean, sd = posterior.mean, posterior.sd
    variances = variance_within_occasions(study.scores)
    return {
        name: Instrument(
            Estimate(
                float(centre + scale * mean.intercept[0, at]), float(scale * sd.intercept[0, at])
            ),
            Estimate(float(scale * mean.slope[0, at]), float(scale * sd.slope[0, at])),
            Estimate(float(scale * mean.noise[0, at]), float(scale * sd.noise[0, at])),
            max(0.0, float(1 - (scale * mean.noise[0, at]) ** 2 / variances[at])),
        )
        for at, (name, centre, scale) in enumerate(
            zip(study.measures, design.centre, design.scale, strict=True)
        )
    }


def rates_of(study: Study, posterior: Posterior) -> tuple[Rate, ...]:
    """Return the rate into each occasion but the first. Those still to come carry on the last."""
    mean, sd, unit = posterior.mean, posterior.sd, MONTHS_IN[study.settings.time_unit]
    rates = []
    for at in range(1, len(study.occasions)):
        like = min(at, study.seen - 1)
        doubt = rate_doubt(mean.centre[0, 1:], 1) * (at > like)
        support = Estimate(float(unit * mean.support[0, like]), float(unit * sd.support[0, like]))
        rates.append(
            Rate(
                study.occasions[at - 1],
                study.occasions[at],
                float(unit * mean.centre[0, like]),
                float(unit * np.hypot(sd.centre[0, like], doubt)),
                at > like,
                support if at == like and study.supported[:, at].any() else None,
            )
        )
    return tuple(rates)


def classrooms_of(
    study: Study, design: Design, posterior: Posterior
) -> tuple[ClassroomGrowth, ...]:
    """Return this cohort's classrooms in the order of their names, never of their effects."""
    draws, tail = posterior.draws, (1 - study.policy.interval) / 2
    found = []
    for at, stage in enumerate(design.stages):
        if not at or not stage.is_pooled:
            continue
        effects = (draws.mean[:, stage.groups] - draws.centre[:, at, None]) * np.median(stage.gap)
        if study.settings.model == "auto":
            # Resampling by the spread gives it a prior that avoids 0, where ranges would collapse.
            shares = draws.spread[:, at].cumsum() / draws.spread[:, at].sum()
            effects = effects[np.searchsorted(shares, (np.arange(1000) + 0.5) / 1000)]
        summary = np.vstack([effects.mean(axis=0), np.quantile(effects, [tail, 1 - tail], axis=0)])
        counts = np.bincount(stage.group, study.tested[design.order, at]).astype(int).tolist()
        for label, count, figures in zip(stage.labels, counts, summary.T.tolist(), strict=True):
            if label != UNKNOWN and count and study.classrooms[label][0] == 0:
                _, school, name = study.classrooms[label]
                between = study.occasions[at - 1], study.occasions[at]
                found.append(
                    ClassroomGrowth(study.schools[school], name, *between, count, *figures)
                )
    return tuple(sorted(found, key=lambda each: (natural(each.school), natural(each.classroom))))
