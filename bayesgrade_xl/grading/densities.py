"""The belief itself: the posterior density of the grade, today or after any earlier score."""

from numbers import Integral
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats, Ints
from bayesgrade_xl.errors import BayesgradeError, Place
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.grading.results import Results
from bayesgrade_xl.grading.running import totals_so_far
from bayesgrade_xl.rules.letters import FLOAT_SLACK

MOST_POINTS = 10_001


class Densities(NamedTuple):
    """A curve for each student, who has NaN throughout if there is none."""

    grades: Floats
    """Students by points: even steps over the student's own range, on the 0-100 scale."""
    density: Floats
    """The chance per point of grade. The trapezoid rule adds it up to 1."""
    low: Floats
    """With `high`, the central interval."""
    high: Floats


def densities(results: Results, *, after: int | None = None, points: int = 401) -> Densities:
    """Return the curve of belief about the level that each student's work shows.

    Args:
        results: A graded class, or one of its terms.
        after: Use only this many of each student's scores, as in `results.running`. A student who
            has fewer gets no curve. By default, all are used.
        points: How many grades each curve is given at.

    Raises:
        BayesgradeError: If `after` or `points` is out of range.
    """
    if not (isinstance(points, Integral) and 2 <= points <= MOST_POINTS):
        problem = f"Must be a whole number from 2 to {MOST_POINTS:,}."
        raise BayesgradeError.at(Place.of_argument("points"), problem, "Leave it out for 401.")
    if after is None:
        return _with_reported_interval(results.belief, points)
    if not (isinstance(after, Integral) and after >= 1):
        problem = "Must be a whole number of scores, from 1."
        raise BayesgradeError.at(Place.of_argument("after"), problem, "Leave it out to use all.")
    rows = np.flatnonzero(results.running.is_step.sum(axis=1) >= after)
    size = len(results.students)
    found = Densities(*np.full((2, size, points), np.nan), *np.full((2, size), np.nan))
    if len(rows):
        belief = belief_after(results, rows, np.full((len(rows), 1), after))
        for whole, part in zip(found, _with_reported_interval(belief, points), strict=True):
            whole[rows] = part
    return found


def belief_after(results: Results, rows: Ints, counts: Ints) -> Belief:
    """Return a row for each of some students and each of their `counts` of scores."""
    plan, running = results.plan, results.running
    steps = (running.is_step[rows].cumsum(axis=1)[:, None] >= counts[:, :, None]).argmax(axis=2)
    own = (results.earned[rows], results.kept[rows], results.belief.totals.n[rows])
    totals = totals_so_far(plan, running.items, *own, steps)
    return Belief(plan, totals, results.tracks[rows].repeat(counts.shape[1]))


def curves(belief: Belief, points: int, reach: float = np.inf) -> Densities:
    """Return each row's curve, up to `reach` standard deviations from its mean."""
    (first, last), mean = belief.window, belief.location("mean")
    first = np.maximum(first, mean - reach * belief.sd)
    last = np.minimum(last, mean + reach * belief.sd)
    grades = first[:, None] + (last - first)[:, None] * np.linspace(0, 1, points)
    # Each point gets the mass that is nearest to it, so none is lost where the curve is steep.
    edges = np.column_stack([first, (grades[:, 1:] + grades[:, :-1]) / 2, last])
    limits = np.nan_to_num(edges)
    limits[:, [0, -1]] += [-FLOAT_SLACK, FLOAT_SLACK]
    low, high, under = belief.interval_and_under(limits)
    return Densities(grades, np.maximum(np.diff(under), 0) / np.diff(edges), low, high)


def _with_reported_interval(belief: Belief, points: int) -> Densities:
    # Many points take a finer lattice, whose interval could differ in the last decimal.
    return curves(belief, points)._replace(low=belief.spread.low, high=belief.spread.high)
