"""Adds up each category as Canvas does, and weighs the categories into the traditional grade."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, ratio
from bayesgrade_xl.grading.drops import kept_after_drops
from bayesgrade_xl.plan import Plan


class Totals(NamedTuple):
    """Students by categories. Each column is contiguous, which makes sums across them quick."""

    earned: Floats
    possible: Floats
    n: Floats
    """The n of the posterior; 0 where no points are counted."""

    @property
    def fraction(self) -> Floats:
        """Earned over possible; 0 where no points are counted."""
        return ratio(self.earned, self.possible)


class Shares(NamedTuple):
    """How one weighting turns each student's categories into a grade, on the 0-1 scale."""

    of_categories: Floats
    """Students by categories. A row of zeros is a student without a grade."""
    bonus: Floats
    """Students by categories: what categories without points of their own add on top."""

    def weigh(self, figures: Floats) -> Floats:
        """Return the weighted sum of a figure for each category, or NaN where there is no grade."""
        total = (self.of_categories * figures + self.bonus).sum(axis=1)
        return np.where(self.of_categories.any(axis=1), total, np.nan)


def tally_category(plan: Plan, number: int, earned: Floats, counted: Flags) -> tuple[Flags, Totals]:
    """Return which of one category's scores are kept, in its counting order, and its totals."""
    members = plan.counting_order[number]
    possible, counted = plan.possible[members], counted.take(members, axis=1)
    earned = earned.take(members, axis=1) * plan.scale[members]
    protected = np.array([plan.items[index].never_drop for index in members], dtype=bool)
    kept = (
        kept_after_drops(plan.categories[number], earned, possible, counted, protected)
        if members
        else counted
    )
    points = np.einsum("ij,j->i", kept, possible)
    count = (counted & (possible > 0)).sum(axis=1) - (counted & ~kept).sum(axis=1)
    count = np.where(points > 0, np.maximum(count, 1.0), 0.0)
    totals = Totals(np.einsum("ij,ij->i", kept, earned), points, count)
    if plan.keeps_own_points(number):
        totals = out_of(totals, np.einsum("ij,j->i", kept, plan.points[members] * (possible > 0)))
    return kept, totals


def out_of(totals: Totals, points: Floats) -> Totals:
    """Return the same fractions, out of other points."""
    earned = np.where(totals.possible > 0, totals.fraction * points, totals.earned)
    return Totals(earned, points, totals.n)


def tally(plan: Plan, earned: Floats, counted: Flags) -> tuple[Flags, Totals]:
    """Return which scores are kept after drops, and the totals. Inputs are students by items."""
    kept = np.zeros_like(counted)
    totals = np.zeros((3, len(plan.categories), len(earned)))
    for number, members in enumerate(plan.counting_order):
        kept[:, members], sums = tally_category(plan, number, earned, counted)
        totals[:, number] = np.array(sums)
    return kept, Totals(*totals.transpose(0, 2, 1))


def shares_under_each_weighting(plan: Plan, totals: Totals) -> Iterator[Shares]:
    """Yield the shares for each of the Plan's weightings, or once for a total-points course."""
    has_points = totals.possible > 0
    if not plan.weightings:
        points = totals.possible.sum(axis=1, keepdims=True)
        yield Shares(ratio(totals.possible, points), ratio(totals.earned * ~has_points, points))
    on_offer = np.array(
        [
            (plan.points * plan.scale)[members].sum() * category.on_top
            for category, members in zip(plan.categories, plan.counting_order, strict=True)
        ]
    )
    for weighting in plan.weightings:
        weights = np.array(weighting.weights) / 100
        in_use = weights * has_points
        # As in Canvas, weights that add up to under 100 are scaled up, and over 100 are not.
        scaled = ratio(in_use, np.minimum(in_use.sum(axis=1, keepdims=True), 1))
        yield Shares(scaled, weights * ratio(totals.earned, on_offer))
