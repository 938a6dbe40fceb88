"""From category totals to the traditional grade, the estimate and their uncertainty."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.course import Totals
from bayesgrade_xl.grading.posterior import Ability, Evidence
from bayesgrade_xl.grading.weighted_sum import WeightedSum
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules.letters import thresholds
from bayesgrade_xl.rules.weightings import Shares, Weighed, best_of, shares_under_each


class Spread(NamedTuple):
    """The posterior's central interval, and each letter's chance (students by letters)."""

    low: Floats
    high: Floats
    letter_probabilities: Floats


class Belief:
    """The grade for each row of totals: unrounded, from 0 to 100, NaN where there is none.

    Each figure is worked out when it is first asked for.
    """

    def __init__(self, plan: Plan, totals: Totals) -> None:
        self.plan, self.totals = plan, totals
        self._fraction = totals.fraction
        self._extra_credit = np.maximum(self._fraction - 1, 0)
        self._weightings = list(shares_under_each(plan, totals))
        self._is_pooled = plan.policy.combine == "pooled"
        estimator = plan.policy.estimator
        self.estimator = estimator if isinstance(estimator, str) else estimator.quantile
        self._figures: dict[tuple[bool, str | float], Floats] = {}

    @cached_property
    def traditional(self) -> Weighed:
        """The weighted sum of the categories' percentages."""
        return best_of(self._weightings, lambda shares: shares.weigh(self._fraction))

    @cached_property
    def estimate(self) -> Weighed:
        """The Bayesian grade, by the policy's estimator."""
        return best_of(self._weightings, lambda shares: self._location(shares, self.estimator))

    @property
    def official(self) -> Floats:
        """The figure that the policy makes the student's grade."""
        choice = self.plan.policy.official
        if choice == "higher":
            return np.maximum(self.traditional.grade, self.estimate.grade)
        return self.estimate.grade if choice == "bayes" else self.traditional.grade

    def location(self, which: str | float) -> Floats:
        """Return the course's `mean`, `mode`, `median` or quantile, as that estimator would."""
        return 100 * self._location(self.estimate.shares, which)

    @cached_property
    def sd(self) -> Floats:
        """The posterior sd of the course grade."""
        return np.where(np.isnan(self.estimate.grade), np.nan, 100 * self._sum.sd)

    @cached_property
    def spread(self) -> Spread:
        """The interval and the letters' chances, before any cap on the letter."""
        added = self.estimate.shares.weigh(self._extra_credit)[:, None]
        tail = (1 - self.plan.policy.interval) / 2
        limits = thresholds(self.plan)[:-1] / 100 - np.nan_to_num(added)
        ends, under = self._sum.spread([tail, 1 - tail], limits)
        low, high = 100 * (ends + added).T
        chances = np.maximum(-np.diff(under, prepend=1, append=0), 0)
        return Spread(low, high, np.where(np.isnan(added), np.nan, chances))

    def by_category(self, which: str | float) -> Floats:
        """Return a figure of each category's own posterior; NaN where no points are counted."""
        figures = self._figure(False, which) + (0 if which == "sd" else self._extra_credit)
        return np.where(self.totals.possible > 0, 100 * figures, np.nan)

    @property
    def category_percent(self) -> Floats:
        """Each category's ordinary percentage; NaN where no points are counted."""
        return np.where(self.totals.possible > 0, 100 * self._fraction, np.nan)

    @cached_property
    def evidence(self) -> list[Evidence]:
        """What each category shows of each student."""
        fraction = np.clip(self._fraction, 0, 1)
        return [
            Evidence(category.sigma, self.totals.n[:, number], fraction[:, number])
            for number, category in enumerate(self.plan.categories)
        ]

    @cached_property
    def pooled_evidence(self) -> list[Evidence]:
        """The same, with none from a category that every weighting gives a weight of 0."""
        weightings = self.plan.weightings
        return [
            each._replace(
                n=each.n * (not weightings or any(way.weights[number] for way in weightings))
            )
            for number, each in enumerate(self.evidence)
        ]

    @cached_property
    def _of_categories(self) -> list[Ability]:
        pairs = zip(self.plan.categories, self.evidence, strict=True)
        return [Ability.shown_by(category.prior, [evidence]) for category, evidence in pairs]

    @cached_property
    def _of_course(self) -> list[Ability]:
        return [Ability.shown_by(self.plan.policy.prior, self.pooled_evidence)]

    @cached_property
    def _sum(self) -> WeightedSum:
        shares = self.estimate.shares.of_categories
        if self._is_pooled:
            return WeightedSum(self._of_course, shares.any(axis=1, keepdims=True).astype(float))
        return WeightedSum(self._of_categories, shares)

    def _figure(self, pooled: bool, which: str | float) -> Floats:
        if (pooled, which) not in self._figures:
            abilities = self._of_course if pooled else self._of_categories
            self._figures[pooled, which] = np.array([each.figure(which) for each in abilities]).T
        return self._figures[pooled, which]

    def _location(self, shares: Shares, which: str | float) -> Floats:
        if self._is_pooled:
            return shares.weigh(self._extra_credit) + self._figure(True, which)[:, 0]
        return shares.weigh(self._figure(False, which) + self._extra_credit)
