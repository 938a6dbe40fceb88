"""Each student's categories, set out so that they add up to the average and to the estimate."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.course import Category
from bayesgrade_xl.course.phrases import short
from bayesgrade_xl.errors import counted
from bayesgrade_xl.grading import Results
from bayesgrade_xl.render.numbers import fixed
from bayesgrade_xl.reports.differences import evidence_shares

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


class CategoryRows:
    """Works out the whole class's figures, and puts some students' into words."""

    def __init__(self, results: Results) -> None:
        belief, self._plan = results.belief, results.plan
        self._totals = belief.totals
        self._is_pooled = self._plan.policy.combine == "pooled"
        by_average, by_estimate = belief.traditional.shares, belief.estimate.shares
        self._shares = 100 * by_average.of_categories, 100 * by_estimate.of_categories
        weights = np.array([each.weights for each in self._plan.weightings])
        self._stated = weights[belief.traditional.weighting] if len(weights) else self._shares[0]
        self._average = belief.category_percent
        self._average_adds = _adds(self._average, *by_average)
        if self._is_pooled:
            self._estimate = np.where(self._totals.n > 0, 100 * evidence_shares(results), np.nan)
            self._estimate_adds = _adds(np.maximum(self._average - 100, 0), *by_estimate)
            self._estimate_adds[self._estimate_adds == 0] = np.nan
        else:
            self._estimate = belief.by_category(belief.estimator)
            self._estimate_adds = _adds(self._estimate, *by_estimate)

    def of(self, rows: slice) -> list[tuple[CategoryRow, ...]]:
        """Return the rows of each student."""
        columns = [self._column(rows, number) for number in range(len(self._plan.categories))]
        return list(zip(*columns, strict=True))

    def _column(self, rows: slice, number: int) -> list[CategoryRow]:
        category, at = self._plan.categories[number], (rows, number)
        totals = (each[at].tolist() for each in self._totals)
        shares = (each[at].round(_DECIMALS).tolist() for each in (*self._shares, self._stated))
        on_offer = float((self._plan.points * self._plan.scale)[list(category.items)].sum())
        return [
            CategoryRow(category.name, said, *weight, *figures)
            for said, weight, *figures in zip(
                (_counted(category, on_offer, *each) for each in zip(*totals, strict=True)),
                (_weight(category.on_top, *each) for each in zip(*shares, strict=True)),
                fixed(self._average[at], _DECIMALS),
                _added(self._average_adds[at]),
                fixed(self._estimate[at], _DECIMALS, "%" * self._is_pooled),
                _added(self._estimate_adds[at]),
                strict=True,
            )
        ]


def _adds(figures: Floats, shares: Floats, bonus: Floats) -> Floats:
    adds = shares * np.nan_to_num(figures) + 100 * bonus
    return np.where(np.isnan(figures) & (bonus == 0), np.nan, adds)


def _added(adds: Floats) -> list[str]:
    return [f"adds {each}" if each[-1].isdigit() else "" for each in fixed(adds, _DECIMALS)]


def _counted(
    category: Category, on_offer: float, earned: float, possible: float, count: float
) -> str:
    if category.on_top and category.weight is not None:
        return f"Extra credit, {short(earned)} of {short(on_offer)} points on offer"
    if not possible:
        return f"Extra credit, {short(earned)} points" if earned else "Nothing counted"
    if category.within == "points":
        return f"{_scores(count)}, {short(earned)} of {short(possible)} points"
    return f"{_scores(count)}, {'weighed equally' if category.within == 'equal' else 'by weight'}"


@lru_cache(maxsize=1024)
def _scores(count: float) -> str:
    return counted(int(count), "score")


@lru_cache(maxsize=1024)
def _weight(on_top: bool, share: float, for_estimate: float, stated: float) -> tuple[str, str]:
    if on_top:
        return "", f"up to {short(stated)} on top" if stated else "on top"
    remarks = [f"syllabus: {short(stated)}%"] if stated != share else []
    if for_estimate != share:
        remarks.append(f"estimate: {short(for_estimate)}%")
    return f"{short(share)}%", ", ".join(remarks)
