"""Other ways to forecast a traditional total, for benchmarks/forecast.py.

Each takes a finished course whose columns are in time order, and looks at the first `seen`.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from bayesgrade_xl.grading.forecast import QUANTILES

SIGMA = 0.15
DRAWS = 400


class Summaries(NamedTuple):
    rows: np.ndarray
    """The students with a score by then. The other arrays are for them alone."""
    skipped: np.ndarray
    zeroed: np.ndarray
    features: np.ndarray
    banked: np.ndarray
    left: float
    remaining_average: np.ndarray


def shares_of(course):
    """Return each item's points of the final grade."""
    plan = course.plan
    shares = np.zeros(len(plan.items))
    for category in plan.categories:
        possible = plan.possible[list(category.items)]
        shares[list(category.items)] = category.weight * possible / (possible.sum() or 1)
    return shares


def lms_average(course, fraction, counted):
    """Average each category over the counted items, and weigh the categories that have any."""
    shares = shares_of(course)[: fraction.shape[1]] + 1e-9
    total = weight = 0
    for number, category in enumerate(course.plan.categories):
        belongs = [item.category == number for item in course.plan.items[: len(shares)]]
        possible = counted @ (shares * belongs)
        total += category.weight * (fraction @ (shares * belongs)) / np.maximum(possible, 1e-12)
        weight += category.weight * (possible > 0)
    return 100 * total / weight


def summaries(course, seen):
    rows = course.work.scored[:, :seen].any(axis=1)
    whole, shares = (course.work.earned / course.plan.points)[rows], shares_of(course)
    fraction, scored = whole[:, :seen], course.work.scored[rows, :seen]
    skipped, zeroed = (lms_average(course, fraction, each) for each in (scored, scored | True))
    done = np.where(scored, fraction, np.nan)
    recent = 0.5 ** (np.arange(seen)[::-1] / max(seen / 4, 1))
    features = [
        skipped / 100,
        zeroed / 100,
        scored.mean(axis=1),
        np.argmax(scored[:, ::-1], axis=1) / seen,
        fraction[:, -1],
        fraction @ recent / recent.sum(),
        scored @ recent / recent.sum(),
        *(summary(done, axis=1) for summary in (np.nanmean, np.nanmin, np.nanstd)),
    ]
    left = shares[seen:].sum()
    average = whole[:, seen:] @ shares[seen:] / left
    banked = fraction @ shares[:seen]
    return Summaries(rows, skipped, zeroed, np.column_stack(features), banked, left, average)


def one_ability(course, seen):
    """Driscoll's model, with the remaining work drawn from its posterior predictive."""
    known, shares = summaries(course, seen), shares_of(course)
    fraction = (course.work.earned / course.plan.points)[known.rows, :seen].clip(0, 1)
    grid = np.linspace(0, 1, 501)
    mass = ndtr((1 - grid) / SIGMA) - ndtr(-grid / SIGMA)
    misfit = (fraction.mean(axis=1, keepdims=True) - grid) ** 2 / (2 * SIGMA**2) + np.log(mass)
    logs = -((grid - 0.7) ** 2) / (2 * 0.3**2) - seen * misfit
    below = np.exp(logs - logs.max(axis=1, keepdims=True)).cumsum(axis=1)
    picks = (np.arange(DRAWS) + 0.5) / DRAWS
    at = np.array([np.searchsorted(row, picks * row[-1]) for row in below])
    random, totals = np.random.default_rng(0), known.banked[:, None]
    for share in shares[seen:]:
        tail = ndtr(-grid[at] / SIGMA) + random.random(at.shape) * mass[at]
        totals = totals + share * (grid[at] + SIGMA * ndtri(tail))
    return totals.mean(axis=1), np.quantile(totals, QUANTILES, axis=1).T


def regression(method, past, known):
    """Predict the remaining average, with the out-of-fold errors of like students around it."""
    from sklearn.ensemble import GradientBoostingRegressor
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import KFold, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    features = np.vstack([each.features for each in past])
    target = np.concatenate([each.remaining_average for each in past])
    model = make_pipeline(StandardScaler(), Ridge(alpha=10))
    if method == "Boosting":
        model = GradientBoostingRegressor(
            n_estimators=60, learning_rate=0.06, max_depth=2, min_samples_leaf=5, random_state=0
        )
    held_out = cross_val_predict(model, features, target, cv=KFold(5, shuffle=True, random_state=0))
    predicted = model.fit(features, target).predict(known.features)
    distance = np.abs(predicted[:, None] - held_out)
    nearest = np.argsort(distance, axis=1)[:, : max(30, min(len(target) // 4, 200))]
    errors = np.quantile((target - held_out)[nearest], QUANTILES, axis=1).T
    quantiles = known.banked[:, None] + known.left * (predicted[:, None] + errors).clip(0, 1.05)
    return known.banked + known.left * predicted.clip(0, 1.05), quantiles
