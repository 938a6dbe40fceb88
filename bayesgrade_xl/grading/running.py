"""Driscoll's running table: the grade after each score, in time order."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.course import Totals
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules.caps import capped

_CELLS_AT_A_TIME = 150_000


class Running(NamedTuple):
    """Students by steps, unrounded and from 0 to 100. The last step is the grade itself.

    Only the scores that are kept in the end are steps, so a dropped score never appears.
    """

    items: Ints
    """The item of each step, as an index into Plan.items."""
    is_step: Flags
    """Whether the item counted for the student, and they had a grade after it."""
    traditional: Floats
    estimate: Floats
    mode: Floats
    mean: Floats
    sd: Floats


def running_grades(
    plan: Plan, earned: Floats, kept: Flags, totals: Totals, tracks: Ints
) -> Running:
    """Return the grade after each kept score."""
    graded = plan.has_column & (plan.scale > 0) & plan.is_reported
    order = np.array([index for index in plan.time_order if graded[index]], dtype=np.intp)
    figures = np.empty((5, len(earned), len(order)))
    block = max(_CELLS_AT_A_TIME // max(len(order) * len(plan.categories), 1), 1)
    for start in range(0, len(earned) if len(order) else 0, block):
        rows = slice(start, start + block)
        so_far = totals_so_far(plan, order, earned[rows], kept[rows], totals.n[rows])
        belief = Belief(plan, so_far, tracks[rows].repeat(len(order)))
        shown = (
            belief.traditional.grade,
            belief.estimate.grade,
            belief.location("mode"),
            belief.location("mean"),
            belief.sd,
        )
        for figure, values in zip(figures, shown, strict=True):
            figure[rows] = values.reshape(-1, len(order))
    return Running(order, kept[:, order] & ~np.isnan(figures[0]), *figures)


def totals_so_far(
    plan: Plan, order: Ints, earned: Floats, kept: Flags, final_n: Floats, steps: Ints | None = None
) -> Totals:
    """Return the totals with a row for each student and step: every step, or their own `steps`."""
    count = len(order) if steps is None else steps.shape[1]
    totals = np.empty((3, len(plan.categories), len(earned), count))
    for number in range(len(plan.categories)):
        belongs = np.array([plan.items[index].category == number for index in order])
        own = order[belongs]
        sums = np.zeros((3, len(earned), len(own) + 1))
        added = (earned[:, own] * plan.scale[own], plan.possible[own], plan.possible[own] > 0)
        for total, each in zip(sums, added, strict=True):
            np.cumsum(kept[:, own] * each, axis=1, out=total[:, 1:])
        np.minimum(sums[2], final_n[:, number, None], out=sums[2])
        if plan.keeps_own_points(number):
            points = np.cumsum(kept[:, own] * plan.points[own] * (plan.possible[own] > 0), axis=1)
            sums[:, :, 1:] = np.array(Totals(*sums[:, :, 1:]).out_of(points))
        if steps is None:
            totals[:, number] = sums.take(belongs.cumsum(), axis=2)
        else:
            totals[:, number] = np.take_along_axis(sums, belongs.cumsum()[steps][None], axis=2)
    return capped(plan, Totals(*totals.reshape(3, len(plan.categories), -1).transpose(0, 2, 1)))
