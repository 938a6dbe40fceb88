"""Fits the two things that Driscoll's model takes as given: its prior, and each sigma."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.calibration.misfit import misfits
from bayesgrade_xl.calibration.posterior import Estimate, estimates
from bayesgrade_xl.calibration.samples import (
    ABILITIES,
    FEWEST_STUDENTS,
    Sample,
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
from bayesgrade_xl.policy.model import Prior
from bayesgrade_xl.progress import progress

_UNLIKE_LEVELS = 0.05
_TOO_NARROW = 1.5
_LARGE_SHIFT = 10


class FittedPrior(NamedTuple):
    """The course's prior, or one category's own."""

    category: str | None
    mean: Estimate
    sd: Estimate
    was: Prior
    written: Prior
    """Wider than the fitted one, where that would lift students who miss work."""


class FittedSigma(NamedTuple):
    """One category's sigma."""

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
    found = {name: sample_of(name, courses) for name in policy.categories or ["All"]}
    samples = {name: each for name, each in found.items() if (each.n > 0).sum() >= FEWEST_STUDENTS}
    if not samples:
        problem = f"No category has scores from {FEWEST_STUDENTS} students."
        place = Place(listed(files), argument="past")
        raise GradebookError.at(place, problem, "Give more, or larger, past courses.")
    skipped = [name for name in found if name not in samples]
    warnings = [f"Too few scores to fit: {listed(skipped)}."] if skipped else []
    own = {name: each.prior for name, each in policy.categories.items() if each.prior}
    was = dict.fromkeys(samples, policy.sigma)
    was |= {name: each.sigma for name, each in policy.categories.items() if each.sigma}

    def fit(names: list[str]) -> list[Estimate]:
        return list(
            estimates([samples[n] for n in names], [was[n] for n in names], policy.interval)
        )

    alone = {name: fit([name]) for name in progress(samples, "Fitting")}
    sharing = [name for name in samples if name not in own]
    if policy.combine == "pooled":
        sharing = list(samples)
    elif _are_at_unlike_levels(
        [(samples[name], alone[name][0], alone[name][1]) for name in sharing]
    ):
        sharing = []
        warnings.append("The categories' scores are at unlike levels, so each has its own prior.")
    groups: dict[str | None, list[str]] = {None: sharing} if sharing else {}
    groups |= {name: [name] for name in samples if name not in sharing}

    priors, sigmas = [], {}
    for owner, members in groups.items():
        mean, sd, *fitted = fit(members) if len(members) > 1 else alone[members[0]]
        overrides = own[owner].model_dump(exclude_unset=True) if owner in own else {}
        written = _prior_to_write(mean.value, sd.value, [samples[name] for name in members])
        priors.append(
            FittedPrior(owner, mean, sd, policy.prior.model_copy(update=overrides), written)
        )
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
        warnings.append(
            "The fitted values move some estimates a long way. Think before using them."
        )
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


def _are_at_unlike_levels(fits: list[tuple[Sample, Estimate, Estimate]]) -> bool:
    """Say whether the categories' mean abilities are too far apart to share a prior."""
    ranges = []
    for sample, mean, sd in fits:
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
        if (own := fitted.get(fold(category.name))) is None:
            return category
        prior = prior_of.get(own.category) or prior_of[None]
        return category._replace(prior=prior, sigma=own.written)

    policy = plan.policy.model_copy(update={"prior": prior_of.get(None, plan.policy.prior)})
    plan = replace(plan, policy=policy, categories=tuple(map(refitted, plan.categories)))
    return evaluate(plan, course.work).belief


def _shift(beliefs: list[Belief]) -> Shift:
    gaps: Floats = np.concatenate(
        [each.estimate.grade - each.traditional.grade for each in beliefs]
    )
    return Shift(float(np.nanmean(gaps)), float(np.nanmin(gaps)), float(np.nanmax(gaps)))
