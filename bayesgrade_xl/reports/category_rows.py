"""Each student's categories, set out so that they add up to the average and to the estimate."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.course import Category
from bayesgrade_xl.course.phrases import short
from bayesgrade_xl.errors import counted
from bayesgrade_xl.grading import Results
from bayesgrade_xl.render.numbers import NOTHING, fixed
from bayesgrade_xl.reports.gap_causes import evidence_shares

_DECIMALS = 2


class CategoryRow(NamedTuple):
    """One category of one student, as shown."""

    name: str
    counted: str
    """How many scores and points are in it."""
    weight: str
    """Its share of this student's average."""
    weight_remark: str
    average: str
    average_adds: str
    estimate: str
    """Under `pooled`, its share of the evidence."""
    estimate_adds: str


def category_rows(results: Results) -> Iterator[tuple[CategoryRow, ...]]:
    """Return the rows of each student."""
    plan, belief = results.plan, results.belief
    is_pooled = plan.policy.combine == "pooled"
    for_average, for_estimate = belief.traditional.shares, belief.estimate.shares
    shares = [100 * for_average.of_categories, 100 * for_estimate.of_categories]
    weights = np.array([each.weights for each in plan.weightings])
    shares.append(weights[belief.traditional.weighting] if len(weights) else shares[0])
    average = belief.category_percent
    average_adds = _adds(average, *for_average)
    if is_pooled:
        estimate = np.where(belief.totals.n > 0, 100 * evidence_shares(results), np.nan)
        # The pooled estimate is no sum of categories, so only their extra credit adds to it.
        estimate_adds = _adds(np.maximum(average - 100, 0), *for_estimate)
        estimate_adds[estimate_adds == 0] = np.nan
    else:
        estimate = belief.by_category(belief.estimator)
        estimate_adds = _adds(estimate, *for_estimate)

    def rows_for(at: int, category: Category) -> list[CategoryRow]:
        on_offer = float((plan.points * plan.scale)[list(category.items)].sum())
        totals = (each[:, at].tolist() for each in belief.totals)
        own_shares = (each[:, at].round(_DECIMALS).tolist() for each in shares)
        return [
            CategoryRow(category.name, said, *weight, *figures)
            for said, weight, *figures in zip(
                map(partial(_counted, category, on_offer), *totals),
                map(cache(partial(_weight, category.on_top)), *own_shares),
                fixed(average[:, at], _DECIMALS),
                _adds_in_words(average_adds[:, at]),
                fixed(estimate[:, at], _DECIMALS, "%" * is_pooled),
                _adds_in_words(estimate_adds[:, at]),
                strict=True,
            )
        ]

    return zip(*(rows_for(at, each) for at, each in enumerate(plan.categories)), strict=True)


def _adds(figures: Floats, shares: Floats, bonus: Floats) -> Floats:
    """Return the points that each category adds to the grade; NaN where it has no part in it."""
    adds = shares * np.nan_to_num(figures) + 100 * bonus
    return np.where(np.isnan(figures) & (bonus == 0), np.nan, adds)


def _adds_in_words(adds: Floats) -> list[str]:
    return [f"adds {each}" if each != NOTHING else "" for each in fixed(adds, _DECIMALS)]


def _counted(
    category: Category, on_offer: float, earned: float, possible: float, count: float
) -> str:
    if category.on_top and category.weight is not None:
        return f"Extra credit, {short(earned)} of {short(on_offer)} points on offer"
    if not possible:
        return f"Extra credit, {short(earned)} points" if earned else "Nothing counted"
    scores = counted(int(count), "score")
    if category.within == "points":
        return f"{scores}, {short(earned)} of {short(possible)} points"
    return f"{scores}, {'weighed equally' if category.within == 'equal' else 'by weight'}"


def _weight(on_top: bool, share: float, for_estimate: float, stated: float) -> tuple[str, str]:
    """Return the weight in the average, and a remark on any other weight that differs."""
    if on_top:
        return "", f"up to {short(stated)} on top" if stated else "on top"
    remarks = [f"syllabus: {short(stated)}%"] if stated != share else []
    if for_estimate != share:
        remarks.append(f"estimate: {short(for_estimate)}%")
    return f"{short(share)}%", ", ".join(remarks)
