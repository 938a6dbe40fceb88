"""Finds an item that two files have under different names, by its scores and by those names."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook.model import Column
from bayesgrade_xl.gradebook.same_item import is_named, item_key
from bayesgrade_xl.policy import Policy

ROUNDING = 0.00501
"""Two files' scores that differ by less are the same score."""

_STUDENTS_SAMPLED = 200
_MOST_VALUES_NEEDED = 5


def alike_in_scores(
    columns: Sequence[Column], earned: Floats, policy: Policy
) -> Iterator[tuple[Column, Column]]:
    """Yield the pairs that are likely one item. `earned` is NaN where there is no score."""
    points = np.array([each.points or np.nan for each in columns])
    sample = earned[:_STUDENTS_SAMPLED]
    for at, one in enumerate(columns):
        later = [k for k in range(at + 1, len(columns)) if _may_be_one(one, columns[k], policy)]
        rescaled = np.nan_to_num(points[at] / points[later], nan=1.0)
        found: set[int] = set()
        for scales in (np.ones(len(later)), rescaled):
            gaps = np.abs(sample[:, later] * scales - sample[:, [at]])
            half_agree = (gaps > ROUNDING).sum(axis=0) <= (gaps <= ROUNDING).sum(axis=0)
            for k in np.flatnonzero(half_agree).tolist():
                two, theirs = columns[later[k]], earned[:, later[k]] * scales[k]
                if _scores_agree(one, two, earned[:, at], theirs, policy):
                    found.add(later[k])
        yield from ((one, columns[k]) for k in sorted(found))


def alike_in_name(columns: Sequence[Column], policy: Policy) -> Iterator[tuple[Column, Column]]:
    """Yield the pairs whose names suggest one item, which may have been marked again."""
    keyed = [(each, item_key(each.name)) for each in columns if not _is_retake(each, policy)]
    for (one, ours), (two, theirs) in combinations(keyed, 2):
        if _is_renaming(ours, theirs) and _may_be_one(one, two, policy):
            yield one, two


def _may_be_one(one: Column, two: Column, policy: Policy) -> bool:
    """A file that has both items shows them to be two, and so does an entry each in `same_item`."""
    if not set(one.sheets).isdisjoint(two.sheets):
        return False
    return not (policy.same_item and all(is_named(each, policy.same_item) for each in (one, two)))


def _is_retake(column: Column, policy: Policy) -> bool:
    return is_named(column, [rule.by for rule in policy.replace])


def _is_renaming(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Say whether two item keys are like `HW 2` and `HW 2: Tables`, or `HW 2` and `Homework 2`."""
    short, long = sorted((one, other), key=lambda key: len("".join(key)))
    if long[: len(short)] == short:
        return len(long) > len(short) and long[len(short)].isalpha()
    if len(short) != 2 or not short[1].isdecimal() or short[1] not in long:
        return False
    words = "".join(long[: long.index(short[1])])
    letters = iter(words)
    is_abbreviation = words[:1] == short[0][:1] and all(each in letters for each in short[0])
    return words.isalpha() and is_abbreviation


def _scores_agree(one: Column, two: Column, ours: Floats, theirs: Floats, policy: Policy) -> bool:
    is_shared = ~np.isnan(ours + theirs)
    ours, is_same = ours[is_shared], np.abs(ours - theirs)[is_shared] <= ROUNDING
    values, counts = np.unique(ours[is_same], return_counts=True)
    if is_same.all() and len(values) >= _MOST_VALUES_NEEDED:
        return True
    keys = item_key(one.name), item_key(two.name)
    needed = _values_needed(*keys, students=len(ours))
    if not needed or len(values) < needed or _is_retake(one, policy) or _is_retake(two, policy):
        return False
    # Full marks, zeros and the usual score agree between any two items, so they prove nothing.
    usual = [0, one.points or 0, *values[counts > max(len(ours) / 3, 1)]]
    is_telling = ~(is_same & np.isin(ours, usual))
    share = 1 / 2 if _is_renaming(*keys) else 2 / 3 if needed < _MOST_VALUES_NEEDED else 3 / 4
    return bool(is_telling.any() and is_same[is_telling].mean() >= share - 1e-9)


def _values_needed(one: tuple[str, ...], other: tuple[str, ...], students: int) -> int | None:
    """Return how many different scores must agree, or None if the names rule out one item."""
    short, long = sorted((one, other), key=len)
    if long[: len(short)] == short:  # HW 2, and HW 2: Tables
        return 3 if students > 3 else 2
    numbers = [[part for part in key if part.isdecimal()] for key in (short, long)]
    if all(numbers) and short[0][:1] == long[0][:1]:
        return 4 if numbers[0][0] == numbers[1][0] else None  # Homework 2 may be HW 2; HW 3 is not
    return _MOST_VALUES_NEEDED
