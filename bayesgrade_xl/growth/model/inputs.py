"""A study as the model sees it: standardised scores, groups and priors.

Each occasion has a *stage*: the step by which a child's level got there. The first stage is the
start, and its groups are schools. The others are growth, and their groups are classrooms. A child's
*gap* is the months since the occasion before, or 1 at the start. Every step has the mean
`group mean * gap` and the variance `group sd ** 2 * gap`, so the same code serves all stages.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesgrade_xl.arrays import Floats, Ints
from bayesgrade_xl.growth.study import (
    UNKNOWN,
    Study,
    fill_from_neighbours,
    variance_within_occasions,
)
from bayesgrade_xl.names import fold

Singles = NDArray[np.float32]
"""Arrays of chains by children are in single precision, which halves the sampler's time."""

GUESSED_RELIABILITY = 0.8
_MOST_WEIGHT_ON_A_GUESS = 5
_UNSTATED_EFFECT_SD = 0.5
_FEW_GROUPS = 32
_SHORTEST_MONTHS = 0.01
_STAYING_SHARE = 0.8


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
    """Where each group begins among the sorted children."""
    gap: Singles
    support: Singles | None
    """The gap of those who had support, if any did."""
    members: Singles | None
    """Groups by children: each member's gap. It is given for a few groups, where it is faster."""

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
        by_child = single.take(self.group, axis=1, mode="wrap")
        by_child *= self.gap
        return by_child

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


class ModelInputs(NamedTuple):
    """Everything that the sampler reads. Children are sorted by group."""

    order: Ints
    """The study's index of each child here."""
    stages: tuple[Stage, ...]
    centre: Floats
    scale: Floats
    """A raw score is centre + scale * the standardised one."""
    cells: Singles
    """`scores` and `scored` side by side, so that one matrix product covers both."""
    noise_shape: Floats
    noise_guess: Floats
    """The Gamma shape and the centre of the prior on each measure's noise variance."""
    has_intercepts: bool
    effect: tuple[float, float]
    """The prior mean and sd of what support adds to a monthly rate."""
    months: Floats
    rooms: Ints
    """The study's times and classrooms, filled in, and in the study's order."""
    gaps: Floats
    """Children by occasions, including those still to come."""
    span: float
    """The usual months from the first occasion to the last."""

    @property
    def stage_of_group(self) -> Ints:
        """The stage that each group belongs to."""
        return np.repeat(np.arange(len(self.stages)), [len(each.labels) for each in self.stages])

    @property
    def scores(self) -> Singles:
        """Occasions by measures by children; 0 where there is none."""
        return self.cells[:, : len(self.scale)]

    @property
    def scored(self) -> Singles:
        """1 where `scores` has a score."""
        return self.cells[:, len(self.scale) :]


def model_inputs(study: Study) -> ModelInputs:
    """Prepare a study for the sampler, with a stage for each occasion that has happened."""
    settings, seen = study.settings, study.seen
    rooms = _filled_classrooms(study)
    months = _filled_months(study, rooms)
    gaps = np.diff(months, axis=1, prepend=months[:, :1] - 1).clip(_SHORTEST_MONTHS)
    # Classmates are sorted by their scores, so that the order of the table's rows changes nothing.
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
    return ModelInputs(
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
        gaps[order],
        span,
    )


def _stage(labels: Ints, first_group: int, gap: Floats, support: Floats) -> Stage:
    names, firsts, group = np.unique(labels, return_index=True, return_inverse=True)
    # Numbering the groups as they first appear avoids a sort wherever their children are adjacent.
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


def _filled_classrooms(study: Study) -> Ints:
    """Carry a child's classroom across occasions, unless children usually change there."""
    rooms = study.classroom.copy()
    stays = [True]
    for before, after in pairwise(study.classroom.T):
        both = (before != UNKNOWN) & (after != UNKNOWN)
        stays.append((before == after)[both].mean() >= _STAYING_SHARE if both.any() else stays[-1])
    fill_from_neighbours(rooms, np.flatnonzero(stays)[1:].tolist())
    return rooms


def _filled_months(study: Study, rooms: Ints) -> Floats:
    """Give an untested child their classmates' time, or else the occasion's usual one."""
    months = study.months.copy()
    usual: list[float] = []
    for at, (start, end) in enumerate(study.windows):
        column, known = months[:, at], ~np.isnan(months[:, at])
        if known.any():
            usual.append(float(np.median(column[known])))
        elif at and np.isclose(start, study.windows[at - 1, 1]):
            # Windows that touch are usually cut about halfway between two rounds of testing.
            usual.append(
                float(np.clip(2 * start - usual[-1], (3 * start + end) / 4, (start + end) / 2))
            )
        else:
            usual.append((start + end) / 2)
        room = rooms[:, at] + 1
        known_room = known & (room > 0)
        counts = np.bincount(room, known_room)[room]
        totals = np.bincount(room, np.where(known_room, column, 0))[room]
        guess = np.where(counts > 0, totals / counts.clip(1), usual[-1])
        if at:
            early = months[:, at - 1] - usual[-2]
            guess += np.where(counts > 0, 0, early * _persistence(early[known], column[known]))
        column[~known] = guess[~known]
    return months


def _persistence(before: Floats, after: Floats) -> float:
    """Return how far a child's time at one occasion predicts the next, as an age does fully."""
    if len(before) < 20 or before.var() < 1e-9:
        return 0.0
    return float(np.clip(np.cov(before, after, ddof=0)[0, 1] / before.var(), 0, 1))
