"""Fits the two things that Driscoll's model takes as given: its prior, and each sigma.

The model is his own. A student's ability in a category comes from the prior, and each score is
a normal reading of it, both cut to 0-1. Abilities are integrated out, and the posterior of the
rest is worked out on a grid that closes in on it. Nothing is drawn at random.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from bayesgrade_xl.arrays import Floats, ratio
from bayesgrade_xl.calibration.samples import (
    ABILITIES,
    FEWEST_STUDENTS,
    Sample,
    misfits,
    prior_mass,
    sample_of,
)
from bayesgrade_xl.course import Category
from bayesgrade_xl.errors import GradebookError, Place, listed
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.grading.evaluation import evaluate
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.categories import Prior
from bayesgrade_xl.progress import progress

_UNLIKE_LEVELS = 0.05
_TOO_NARROW = 1.5
_LARGE_SHIFT = 10
_MEANS = (0.0, 1.0)
_LOG_SDS = (float(np.log(0.005)), 0.0)
"""The mean has a uniform prior within its limits, and so has the log of every sd and sigma."""
_POINTS = 17
_ROUNDS = 4
_DEPTH = 9.0
"""The grid closes in on where the log posterior is within this of its peak."""


class Estimate(NamedTuple):
    """A posterior's median and central interval."""

    value: float
    low: float
    high: float


class FittedPrior(NamedTuple):
    """The course's prior, or one category's own."""

    category: str | None
    mean: Estimate
    sd: Estimate
    was: Prior
    written: Prior
    """Wider than the fitted one, where that would lift students who miss work."""


class FittedSigma(NamedTuple):
    category: str
    sigma: Estimate
    was: float
    written: float
    scores: int
    is_measured: bool
    """False where too few students have two scores, so that noise looks like ability."""
    misfits: tuple[str, ...]


class Shift(NamedTuple):
    """The past students' estimates less their traditional grades, in points."""

    mean: float
    lowest: float
    highest: float


class Calibration(NamedTuple):
    """What past courses say of the prior and the sigmas."""

    policy: Policy
    courses: tuple[str, ...]
    priors: tuple[FittedPrior, ...]
    sigmas: tuple[FittedSigma, ...]
    shift_before: Shift
    shift_after: Shift
    warnings: tuple[str, ...]


def calibrate_courses(policy: Policy, courses: Sequence[Results]) -> Calibration:
    """Fit the policy's categories to the scores of finished courses."""
    files = tuple(course.gradebook.sheets[0].grid.path.name for course in courses)
    found = {name: sample_of(name, courses) for name in policy.categories_or_all}
    samples = {name: each for name, each in found.items() if (each.n > 0).sum() >= FEWEST_STUDENTS}
    if not samples:
        problem = f"No category has scores from {FEWEST_STUDENTS} students."
        place = Place(listed(files), argument="past")
        raise GradebookError.at(place, problem, "Give more, or larger, past courses.")
    skipped = [name for name in found if name not in samples]
    warnings = [f"Too few scores to fit: {listed(skipped)}."] if skipped else []
    own = {name: each.prior for name, each in policy.categories_or_all.items() if each.prior}
    was = dict.fromkeys(samples, policy.sigma)
    was |= {name: each.sigma for name, each in policy.categories_or_all.items() if each.sigma}

    def fit(names: list[str]) -> list[Estimate]:
        sigmas = [was[name] for name in names]
        return list(_estimates([samples[name] for name in names], sigmas, policy.interval))

    alone = {name: fit([name]) for name in progress(samples, "Fitting")}
    sharing = [name for name in samples if name not in own]
    if policy.combine == "pooled":
        sharing = list(samples)
    elif _are_at_unlike_levels([(samples[name], alone[name]) for name in sharing]):
        sharing = []
        warnings.append("The categories' scores are at unlike levels, so each has its own prior.")
    groups: dict[str | None, list[str]] = {None: sharing} if sharing else {}
    groups |= {name: [name] for name in samples if name not in sharing}

    priors, sigmas = [], {}
    for owner, members in groups.items():
        mean, sd, *fitted = fit(members) if len(members) > 1 else alone[members[0]]
        overrides = own[owner].model_dump(exclude_unset=True) if owner in own else {}
        written = _prior_to_write(mean.value, sd.value, [samples[name] for name in members])
        before_fit = policy.prior.model_copy(update=overrides)
        priors.append(FittedPrior(owner, mean, sd, before_fit, written))
        for name, sigma in zip(members, fitted, strict=True):
            sample = samples[name]
            sigmas[name] = FittedSigma(
                category=name,
                sigma=sigma,
                was=was[name],
                written=round(sigma.value, 3) if sample.is_measured else was[name],
                scores=int(sample.n.sum()),
                is_measured=sample.is_measured,
                misfits=tuple(misfits(sample)),
            )
    in_order = tuple(sigmas[name] for name in samples)
    before = _shift([course.belief for course in courses])
    after = _shift([_refitted(course, priors, in_order) for course in courses])
    if max(after.highest - before.highest, before.lowest - after.lowest) > _LARGE_SHIFT:
        warning = "The fitted values move some estimates a long way. Think before using them."
        warnings.append(warning)
    return Calibration(policy, files, tuple(priors), in_order, before, after, tuple(warnings))


def _prior_to_write(mean: float, sd: float, samples: list[Sample]) -> Prior:
    """Widen a fitted prior that would lift the students who miss work.

    Blanks and zeros are not in the fit, but they are in the percentages that a prior pulls on.
    """
    counted = np.concatenate([each.counted for each in samples])
    handed_in = np.concatenate([each.mean[each.n > 0] for each in samples])
    with_misses, without = (np.sqrt(np.mean((each - mean) ** 2)) for each in (counted, handed_in))
    if with_misses > _TOO_NARROW * without:
        sd = max(float(with_misses), sd)
    return Prior(mean=round(mean, 3), sd=round(sd, 3))


def _are_at_unlike_levels(fits: list[tuple[Sample, list[Estimate]]]) -> bool:
    """Say whether the categories' mean abilities are too far apart to share a prior."""
    ranges = []
    for sample, (mean, sd, _) in fits:
        level = prior_mass(np.array(mean.value), np.array(sd.value)) @ ABILITIES
        means = sample.mean[sample.n > 0]
        # Where sigma is assumed and not measured, the level is a little less sure.
        doubt = 2 * means.std() / np.sqrt(len(means)) + 0.01 * (not sample.is_measured)
        ranges.append((level - doubt, level + doubt))
    return any(low - high > _UNLIKE_LEVELS for low, _ in ranges for _, high in ranges)


def _refitted(course: Results, priors: list[FittedPrior], sigmas: Sequence[FittedSigma]) -> Belief:
    plan = course.plan
    prior_of = {each.category: each.written for each in priors}
    fitted = {fold(each.category): each for each in sigmas}

    def refitted(category: Category) -> Category:
        if (own := fitted.get(fold(category.title))) is None:
            return category
        prior = prior_of.get(own.category) or prior_of[None]
        return category._replace(prior=prior, sigma=own.written)

    policy = plan.policy.model_copy(update={"prior": prior_of.get(None, plan.policy.prior)})
    plan = replace(plan, policy=policy, categories=tuple(map(refitted, plan.categories)))
    return evaluate(plan, course.work).belief


def _shift(beliefs: list[Belief]) -> Shift:
    gaps = np.concatenate([each.estimate.grade - each.traditional.grade for each in beliefs])
    return Shift(float(np.nanmean(gaps)), float(np.nanmin(gaps)), float(np.nanmax(gaps)))


def _estimates(samples: list[Sample], sigmas: list[float], interval: float) -> Iterator[Estimate]:
    """Yield the prior's mean, its sd, and the sigma of each of the categories that share it.

    If none of them can tell noise from ability, they are held at the given `sigmas`.
    """
    limits = np.array([_MEANS, *[_LOG_SDS] * (len(samples) + 1)])
    if not any(each.is_measured for each in samples):
        limits[2:] = np.log(sigmas)[:, None] + [0, 1e-9]
    windows = limits.copy()
    # A category that cannot tell noise from ability would only mislead the others.
    informative = [at for at, each in enumerate(samples) if each.is_measured] or range(len(samples))
    overlap = _overlap([samples[at] for at in informative])
    # Uneven weights shrink the effective number of scores by these factors.
    uneven = [float(each.weight_squares.sum() / each.n.sum()) for each in samples]
    for _ in range(_ROUNDS):
        axes = np.linspace(windows[:, 0], windows[:, 1], _POINTS, axis=1)
        priors = prior_mass(axes[0][:, None, None], np.exp(axes[1])[:, None])
        tables = [
            _log_likelihood(sample, np.exp(axis), priors.reshape(-1, len(ABILITIES)))
            for sample, axis in zip(samples, axes[2:], strict=True)
        ]
        summed = [logsumexp(table, axis=0) for table in tables]
        of_prior = np.sum([summed[at] for at in informative], axis=0) / overlap
        square = of_prior.reshape(_POINTS, _POINTS)
        marginals = [logsumexp(square, axis=1), logsumexp(square, axis=0)]
        marginals += [
            logsumexp(table - total + of_prior, axis=1) / unevenness
            for table, total, unevenness in zip(tables, summed, uneven, strict=True)
        ]
        for window, axis, marginal in zip(windows, axes, marginals, strict=True):
            inside = axis[marginal > marginal.max() - _DEPTH]
            window[:] = inside[[0, -1]] + (axis[1] - axis[0]) * np.array([-1, 1])
        windows = windows.clip(limits[:, :1], limits[:, 1:])
    for number, (axis, marginal) in enumerate(zip(axes, marginals, strict=True)):
        fine = np.linspace(axis[0], axis[-1], 1001)
        mass = np.exp(np.interp(fine, axis, marginal - marginal.max())).cumsum()
        found = np.interp([0.5, (1 - interval) / 2, (1 + interval) / 2], mass / mass[-1], fine)
        yield Estimate(*(np.exp(found) if number else found).tolist())


def _log_likelihood(sample: Sample, sigmas: Floats, priors: Floats) -> Floats:
    """Return sigmas by priors. Students with like scores share one integral over ability."""
    has_scores = sample.n > 0
    keys = np.column_stack([sample.n, np.rint(sample.mean * 500) / 500])[has_scores]
    distinct, students = np.unique(keys, axis=0, return_counts=True)
    count, mean = distinct.T[:, :, None]
    table = np.empty((len(sigmas), len(priors)))
    for row, sigma in zip(table, sigmas.tolist(), strict=True):
        # A likelihood that is narrower than the grid of abilities is spread to fit it.
        variance = np.maximum(sigma**2 / count, (ABILITIES[1] - ABILITIES[0]) ** 2)
        logs = -((mean - ABILITIES) ** 2) / (2 * variance) - count * sample.log_cut(sigma)
        logs += np.log(sigma**2 / count / variance) / 2
        peak = logs.max(axis=1, keepdims=True)
        likelihood = np.exp(np.maximum(logs - peak, -300))
        row[:] = students @ (np.log(likelihood @ priors.T) + peak)
        row -= sample.n.sum() * np.log(sigma) + sample.squares.sum() / (2 * sigma**2)
    return table


def _overlap(samples: list[Sample]) -> float:
    """Return how many times a student is counted over, as each is in several categories."""
    has_scores = np.array([sample.n > 0 for sample in samples])
    means = np.array([sample.mean for sample in samples])
    centred = (means - np.mean(means, axis=1, where=has_scores, keepdims=True)) * has_scores
    scaled = ratio(centred, np.sqrt((centred**2).sum(axis=1, keepdims=True)))
    return max(float((scaled @ scaled.T).sum()) / len(samples), 1.0)
