"""A study as the model sees it: standardised scores, groups and priors.

Each occasion has a *stage*: the step by which a child's level got there. The first stage is the
start, grouped by school; the others are growth, grouped by classroom. Both are a group mean times
a gap, plus noise whose variance is a group's sd squared times that gap, so one update serves both.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesgrade_xl.arrays import Floats, Ints
from bayesgrade_xl.growth.model.untested import filled_classrooms, filled_months, gaps_between
from bayesgrade_xl.growth.study import Study
from bayesgrade_xl.names import fold

Singles = NDArray[np.float32]
"""Whatever has a value for each chain and child is in single precision, which halves the time."""

GUESSED_RELIABILITY = 0.8
_MOST_WEIGHT_ON_A_GUESS = 5
_UNSTATED_EFFECT_SD = 0.5
_FEW_GROUPS = 32


class Stage(NamedTuple):
    """The children's groups and gaps on the way to one occasion."""

    groups: slice
    """Its part of the arrays that hold a value for every group of every stage."""
    labels: Ints
    """Each group's school or classroom in the study."""
    group: Ints
    """Each child's group, from 0."""
    order: Ints | None
    """Sorts the children by group, unless they are sorted already."""
    starts: Ints
    gap: Singles
    support: Singles | None
    """The gap of those who had support, if any did."""
    members: Singles | None
    """Groups by children: the gap of each member. For a few groups, this is the fastest way."""

    @property
    def is_pooled(self) -> bool:
        """Whether there are several groups, which then share a prior."""
        return len(self.labels) > 1

    def over_gap(self, values: Floats) -> Singles:
        """Return each child's gap times their group's value, from chains by groups."""
        single = values.astype(np.float32)
        if not self.is_pooled:
            return single * self.gap
        if self.members is not None:
            return single @ self.members
        spread = single.take(self.group, axis=1, mode="wrap")
        spread *= self.gap
        return spread

    def total(self, values: Singles) -> Floats:
        """Sum chains by children to chains by groups."""
        if self.order is not None:
            values = values.take(self.order, axis=1, mode="wrap")
        return np.add.reduceat(values, self.starts, axis=1).astype(float)

    def gap_total(self, values: Singles) -> Floats:
        """Sum as `total` does, with each value times the child's gap."""
        if self.members is None:
            return self.total(values * self.gap)
        return (values @ self.members.T).astype(float)


class Design(NamedTuple):
    """Everything that the sampler reads. Children are sorted by group."""

    order: Ints
    """The study's index of each child here."""
    stages: tuple[Stage, ...]
    centre: Floats
    scale: Floats
    """A raw score is centre + scale * the standardised one."""
    cells: Singles
    """Occasions by (each measure's scores, then its 0/1 for having one) by children."""
    noise_shape: Floats
    noise_guess: Floats
    """The prior's centre for each measure's noise variance."""
    has_intercepts: bool
    effect: tuple[float, float]
    """The prior mean and sd of what support adds to a monthly rate."""
    months: Floats
    rooms: Ints
    """The study's times and classrooms, filled in, and in the study's order."""
    span: float
    """The usual months from the first occasion to the last."""

    @property
    def scores(self) -> Singles:
        """Occasions by measures by children; 0 where there is none."""
        return self.cells[:, : len(self.scale)]

    @property
    def scored(self) -> Singles:
        """1 where `scores` has a score."""
        return self.cells[:, len(self.scale) :]


def design_of(study: Study) -> Design:
    """Arrange the occasions that have happened."""
    settings, seen = study.settings, study.seen
    rooms = filled_classrooms(study)
    months = filled_months(study, rooms)
    gaps = gaps_between(months)
    # Ties go by the scores, so that the order of the table's rows changes nothing.
    records = np.nan_to_num(study.scores).reshape(len(rooms), -1)
    keys = (*records.T, *months.T, rooms[:, seen - 1], rooms[:, 1], study.school[:, 0])
    order = np.lexsort(keys)
    stages, groups = [], 0
    for at in range(seen):
        labels = (rooms[:, at] if at else study.school[:, 0])[order]
        support = study.supported[order, at] * gaps[order, at] * (at > 0)
        stages.append(_stage(labels, groups, gaps[order, at], support))
        groups = stages[-1].groups.stop

    scores = study.scores[order, :seen]
    centre, scale = np.nanmean(scores, axis=(0, 1)), np.nanstd(scores, axis=(0, 1), ddof=1)
    if settings.standardise_at:
        reference = [fold(name) for name in study.occasions].index(fold(settings.standardise_at))
        centre = np.nanmean(scores[:, reference], axis=0)
    standard = (scores - centre) / scale
    cells = np.concatenate([np.nan_to_num(standard), ~np.isnan(standard)], axis=2)

    stated = [getattr(settings.measures.get(name), "reliability", None) for name in study.measures]
    weight = settings.reliability_weight
    unreliable = 1 - np.array([each or GUESSED_RELIABILITY for each in stated])
    span = float(np.median(gaps[:, 1:].sum(axis=1)))
    effect = settings.support.effect if settings.support else None
    mean, sd = (effect.mean, max(effect.sd, 1e-3)) if effect else (0, _UNSTATED_EFFECT_SD)
    return Design(
        order,
        tuple(stages),
        centre,
        scale,
        np.ascontiguousarray(cells.transpose(1, 2, 0), np.float32),
        np.array([weight if each else min(weight, _MOST_WEIGHT_ON_A_GUESS) for each in stated]),
        unreliable * variance_within_occasions(standard),
        not settings.standardise_at,
        (mean / span, sd / span),
        months,
        rooms,
        span,
    )


def cell_means(scores: Floats) -> Floats:
    """Return the mean over children, which is NaN where nobody has a score."""
    counts = (~np.isnan(scores)).sum(axis=0)
    return np.asarray(np.nansum(scores, axis=0) / np.where(counts, counts, np.nan))


def variance_within_occasions(scores: Floats) -> Floats:
    """Return each measure's variance at an occasion, averaged, so that growth is not in it."""
    counts = (~np.isnan(scores)).sum(axis=0)
    variances = np.nansum((scores - cell_means(scores)) ** 2, axis=0) / (counts - 1).clip(1)
    return np.asarray(variances.sum(axis=0) / (counts > 1).sum(axis=0).clip(1))


def _stage(labels: Ints, first_group: int, gap: Floats, support: Floats) -> Stage:
    names, firsts, group = np.unique(labels, return_index=True, return_inverse=True)
    # Numbered as they first appear, groups are in order whenever their children sit together.
    appearance = firsts.argsort()
    names, group = names[appearance], appearance.argsort()[group]
    is_sorted = bool((np.diff(group) >= 0).all())
    return Stage(
        slice(first_group, first_group + len(names)),
        names,
        group,
        None if is_sorted else group.argsort(kind="stable"),
        np.searchsorted(np.sort(group), np.arange(len(names))),
        gap.astype(np.float32),
        support.astype(np.float32) if support.any() else None,
        (np.eye(len(names))[:, group] * gap).astype(np.float32, order="C")
        if len(names) <= _FEW_GROUPS
        else None,
    )
