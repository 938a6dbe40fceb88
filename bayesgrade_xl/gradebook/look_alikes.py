"""Finds an item that two files have under different names. Its scores give it away."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook.model import Column
from bayesgrade_xl.gradebook.same_item import is_named, item_key
from bayesgrade_xl.policy import Policy

ROUNDING = 0.00501
"""Two files' scores that differ by less are the same score."""

_SAMPLE = 200
_MOST_VALUES_NEEDED = 5


def look_alikes(
    columns: Sequence[Column], earned: Floats, policy: Policy
) -> Iterator[tuple[Column, Column]]:
    """Yield the pairs that are likely one item. `earned` is NaN where there is no score."""
    files = [set(each.sheets) for each in columns]
    points = np.array([each.points or np.nan for each in columns])
    for at, one in enumerate(columns):
        # A file that has both shows them to be two.
        later = [k for k in range(at + 1, len(columns)) if files[k].isdisjoint(files[at])]
        rescaled = np.nan_to_num(points[at] / points[later], nan=1.0)
        found: set[int] = set()
        for scales in (np.ones(len(later)), rescaled):
            gaps = np.abs(earned[:_SAMPLE, later] * scales - earned[:_SAMPLE, [at]])
            is_near = (gaps > ROUNDING).sum(axis=0) <= (gaps <= ROUNDING).sum(axis=0)
            for k in np.flatnonzero(is_near).tolist():
                two, theirs = columns[later[k]], earned[:, later[k]] * scales[k]
                if _are_alike(one, two, earned[:, at], theirs, policy):
                    found.add(later[k])
        yield from ((one, columns[k]) for k in sorted(found))


def _are_alike(one: Column, two: Column, ours: Floats, theirs: Floats, policy: Policy) -> bool:
    if all(is_named(each, list(policy.same_item)) for each in (one, two)):
        return False  # each is the first name of an item
    is_shared = ~np.isnan(ours + theirs)
    ours, is_same = ours[is_shared], np.abs(ours - theirs)[is_shared] <= ROUNDING
    values, counts = np.unique(ours[is_same], return_counts=True)
    if is_same.all() and len(values) >= _MOST_VALUES_NEEDED:
        return True
    stand_ins = [rule.by for rule in policy.replace]
    needed = _values_needed(one.name, two.name, len(ours))
    if not needed or len(values) < needed or is_named(one, stand_ins) or is_named(two, stand_ins):
        return False
    # Full marks, zeros and the usual score agree between any two items, so they prove nothing.
    usual = [0, one.points or 0, *values[counts > max(len(ours) / 3, 1)]]
    is_telling = ~(is_same & np.isin(ours, usual))
    share = 2 / 3 if needed < _MOST_VALUES_NEEDED else 3 / 4
    return bool(is_telling.any() and is_same[is_telling].mean() >= share - 1e-9)


def _values_needed(one: str, two: str, students: int) -> int | None:
    """Return how many different scores must agree. Names that are alike need fewer."""
    short, long = sorted((item_key(one), item_key(two)), key=len)
    if long[: len(short)] == short:  # HW 2, and HW 2: Tables
        return 3 if students > 3 else 2
    numbers = [[part for part in key if part.isdecimal()] for key in (short, long)]
    if all(numbers) and short[0][:1] == long[0][:1]:
        return 4 if numbers[0][0] == numbers[1][0] else None  # Homework 2 may be HW 2; HW 3 is not
    return _MOST_VALUES_NEEDED
