"""Weights: the categories' own, and other sets of which each student gets their best."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from bayesgrade_xl.arrays import Floats, Ints, ratio
from bayesgrade_xl.course import Course, Reason, Totals, Weighting
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.rule import Rule
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.rules.extra_credit import points_on_offer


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


class Weighed(NamedTuple):
    """A grade on the 0-100 scale, and the weighting that gave each student theirs."""

    grade: Floats
    shares: Shares
    weighting: Ints


class Weightings(Rule):
    """Without weights, categories weigh by their counted points."""

    key = "weightings"
    order = 10

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        categories = binding.categories
        own = {name: each.weight for name, each in categories.items() if each.weight is not None}
        if not own:
            return None
        on_top = [category.extra_credit is True for category in categories.values()]
        for title, by_name in [("Standard", own), *binding.policy.weightings.items()]:
            folded = {fold(name): weight for name, weight in by_name.items()}
            weights = [
                folded.get(fold(name), own[name] if is_extra else 0.0)
                for name, is_extra in zip(own, on_top, strict=True)
            ]
            binding.weightings += (Weighting(title, _as_percentages(weights, on_top)),)
        return cls(())

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        if policy.weightings:
            yield "There are several sets of weights. You get the one that is best for you."
        has_weights = any(each.weight is not None for each in policy.categories.values())
        if has_weights and policy.total_weight != 100:
            effect = "scaled up to 100%" if policy.total_weight < 100 else "not scaled down"
            yield f"The weights add up to {policy.total_weight:g}%, and are {effect}."


def shares_under_each(course: Course, totals: Totals) -> Iterator[Shares]:
    """Yield the shares for each of the course's weightings, or once for a total-points course."""
    has_points = totals.possible > 0
    if not course.weightings:
        points = totals.possible.sum(axis=1, keepdims=True)
        yield Shares(ratio(totals.possible, points), ratio(totals.earned * ~has_points, points))
    for weighting in course.weightings:
        weights = np.array(weighting.weights) / 100
        in_use = weights * has_points
        # As in Canvas, weights that add up to under 100 are scaled up, and over 100 are not.
        scaled = ratio(in_use, np.minimum(in_use.sum(axis=1, keepdims=True), 1))
        yield Shares(scaled, weights * ratio(totals.earned, points_on_offer(course)))


def best_of(choices: Sequence[Shares], grade_under: Callable[[Shares], Floats]) -> Weighed:
    """Give each student the weighting under which their grade is highest, or else the first."""
    shares, *others = choices
    grade = grade_under(shares)
    chosen = np.zeros(len(grade), dtype=np.intp)
    for number, other in enumerate(others, start=1):
        candidate = grade_under(other)
        is_better = candidate > np.nan_to_num(grade, nan=-np.inf) + 1e-12
        grade, chosen = np.where(is_better, candidate, grade), np.where(is_better, number, chosen)
        pairs = zip(other, shares, strict=True)
        shares = Shares(*(np.where(is_better[:, None], new, old) for new, old in pairs))
    return Weighed(100 * grade, shares, chosen)


def reason(weighting: Weighting) -> Reason:
    """Tell a student which weighting they were given."""
    return Reason("weighting", f"The weighting '{weighting.name}' is used, as it is your best.")


def _as_percentages(weights: list[float], on_top: list[bool]) -> tuple[float, ...]:
    """Scale up weights that were written as fractions of 1."""
    pairs = list(zip(weights, on_top, strict=True))
    if not math.isclose(math.fsum(weight for weight, is_extra in pairs if not is_extra), 1):
        return tuple(weights)
    return tuple(
        weight if is_extra and weight >= 1 else round(100 * weight, 10)
        for weight, is_extra in pairs
    )
