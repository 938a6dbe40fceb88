"""Drops the scores whose loss helps, or hurts, a category most.

Dropping the lowest percentages is not the best choice when items have unequal points. The
best subset is found as Dinkelbach does: rank items by `earned - ratio * possible`, keep the
top ones, take their ratio, and repeat until it stops changing. A few rounds are enough.
"""

import numpy as np

from bayesgrade_xl import arrays
from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.plan import Category

# Among equally good subsets, this tips the ranking towards the one with more points.
_TIE = 1e-11


def kept_after_drops(
    category: Category, earned: Floats, possible: Floats, counted: Flags, protected: Flags
) -> Flags:
    """Return what stays of the `counted` scores. Arrays are students by the category's items."""
    if not (category.drop_lowest or category.drop_highest or category.keep_best):
        return counted
    droppable = counted & ~protected
    available = droppable.sum(axis=1)
    wanted = available - category.keep_best if category.keep_best else category.drop_lowest
    lowest = np.maximum(np.minimum(wanted, available - 1), 0)
    kept = _best_subset(earned, possible, counted, droppable, lowest, 1)
    if not category.drop_highest:
        return kept
    highest = np.where(lowest + category.drop_highest < available, category.drop_highest, 0)
    # With both rules Canvas's first step may keep zero-point items alone; see docs/grade.md.
    bonus = droppable & (possible == 0)
    spare = bonus.sum(axis=1) - (available - lowest)
    has_points = (counted & protected & (possible > 0)).any(axis=1)
    bonus_only = (lowest > 0) & (highest > 0) & (spare >= 0) & ~has_points
    bonus_only &= (bonus & (earned > 0)).any(axis=1)
    kept[bonus_only] = _without_lowest(
        np.where(bonus, earned, np.inf), bonus | (counted & protected), np.maximum(spare, 0)
    )[bonus_only]
    return _best_subset(earned, possible, kept, kept & ~protected, highest, -1)


def _best_subset(
    earned: Floats, possible: Floats, counted: Flags, droppable: Flags, drops: Ints, direction: int
) -> Flags:
    kept = counted.copy()
    ratio = _ratio(earned, possible, counted)
    # A subset with no points has no ratio, so the best item with points is always kept.
    is_exposed = (
        (counted & ~droppable & (possible > 0)).sum(axis=1) == 0 if (possible == 0).any() else None
    )
    rows = np.flatnonzero(drops)
    for _ in range(100):
        if not len(rows):
            break
        scores, candidates = earned[rows], droppable[rows]
        merit = direction * (scores - (ratio[rows, None] - direction * _TIE) * possible)
        if is_exposed is not None:
            pointed = np.where(candidates & (possible > 0), merit, -np.inf)
            anchors = np.flatnonzero(is_exposed[rows] & (pointed.max(axis=1) > -np.inf))
            candidates[anchors, pointed[anchors].argmax(axis=1)] = False
        chosen = _without_lowest(np.where(candidates, merit, np.inf), counted[rows], drops[rows])
        kept[rows] = chosen
        before, after = ratio[rows], _ratio(scores, possible, chosen)
        ratio[rows] = after
        # Among equal items the ranking does not depend on the ratio, so one round settles it.
        rows = rows[(np.abs(after - before) > 1e-14) & (possible.min() < possible.max())]
    return kept


def _without_lowest(merit: Floats, counted: Flags, drops: Ints) -> Flags:
    kept = counted.copy()
    for done in range(drops.max(initial=0)):
        rows = np.flatnonzero(drops > done)
        worst = merit.argmin(axis=1)[rows]
        kept[rows, worst] = False
        merit[rows, worst] = np.inf
    return kept


def _ratio(earned: Floats, possible: Floats, kept: Flags) -> Floats:
    points = np.einsum("ij,j->i", kept, possible)
    total = np.einsum("ij,ij->i", kept, earned)
    return arrays.ratio(total, points)
