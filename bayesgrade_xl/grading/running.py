"""Driscoll's running table: the grade after each score, in time order."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.grading.tally import Totals
from bayesgrade_xl.plan import Plan

_CELLS_AT_A_TIME = 600_000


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


def running_grades(plan: Plan, earned: Floats, kept: Flags, totals: Totals) -> Running:
    """Return the grade after each kept score."""
    order = np.array(
        [index for index in plan.time_order if plan.has_column[index] and plan.scale[index]],
        dtype=np.intp,
    )
    size = len(plan.categories)
    belongs = np.array([plan.items[index].category for index in order])[:, None] == np.arange(size)
    figures = np.empty((5, len(earned), len(order)))
    block = max(_CELLS_AT_A_TIME // max(belongs.size, 1), 1)
    for start in range(0, len(earned) if len(order) else 0, block):
        rows = slice(start, start + block)
        counts = kept[rows][:, order]
        added = (
            earned[rows][:, order] * plan.scale[order],
            plan.possible[order],
            plan.possible[order] > 0,
        )
        so_far = [
            np.cumsum((counts * each)[:, :, None] * belongs, axis=1, dtype=float) for each in added
        ]
        so_far[2] = np.minimum(so_far[2], totals.n[rows, None, :])
        belief = Belief(plan, Totals(*(each.reshape(-1, size) for each in so_far)))
        shown = (
            belief.traditional.grade,
            belief.estimate.grade,
            belief.location("mode"),
            belief.location("mean"),
            belief.sd,
        )
        figures[:, rows] = np.reshape(shown, (5, -1, len(order)))
    return Running(order, kept[:, order] & ~np.isnan(figures[0]), *figures)
