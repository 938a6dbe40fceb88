"""Says which columns are one item: by the policy's `same_item`, or by their names and scores."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import combinations

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.errors import GradebookError, PolicyError, Problem
from bayesgrade_xl.gradebook.model import Column, Gradebook, Layout, Role
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.names import fits, fold
from bayesgrade_xl.policy import Policy

ROUNDING = 0.00501
"""Two files' scores that differ by less are the same score."""

_STUDENTS_SAMPLED = 200
_MOST_VALUES_NEEDED = 5


def is_named(column: Column, patterns: Iterable[str]) -> bool:
    """Say whether any of a policy's names or patterns means this column."""
    name, heading = fold(column.name), fold(column.heading)
    return any(fits(each, name, column.on_sheet) or each == heading for each in map(fold, patterns))


def is_item(column: Column, policy: Policy) -> bool:
    """Say whether a column may come to count in the grade."""
    if column.role is Role.SUMMARY or is_named(column, policy.ignore):
        return False
    return column.looks_like_scores or is_named(column, policy.points)


def item_key(name: str) -> tuple[str, ...]:
    """Return a key that is equal for `HW1` and `hw 01`, but not for `HW 1.1` and `HW 11`."""
    return tuple(part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]+", fold(name))) or (name,)


def first_names(policy: Policy) -> dict[str, str]:
    """Return the name to use for each of the other names in `same_item`, which are folded."""
    direct: dict[str, str] = {}
    fix = "Give each item one entry, with all of its other names in a list."
    for first, others in policy.same_item.items():
        for other in (each for each in others if fold(each) != fold(first)):
            if fold(earlier := direct.setdefault(fold(other), first)) != fold(first):
                problem = f"'{other}' is given as a name of both '{earlier}' and '{first}'."
                raise PolicyError.at(policy.place("same_item", first), problem, fix)
    found = {}
    for other, first in direct.items():
        chain = [first]
        while fold(chain[-1]) in direct:
            chain.append(direct[fold(chain[-1])])
            if len(chain) > len(direct):
                problem = f"'{first}' leads back to itself, so no name comes first."
                raise PolicyError.at(policy.place("same_item", first), problem, fix)
        found[other] = chain[-1]
    return found


def with_first_names(layout: Layout, table: Table) -> Layout:
    """Give each column its first name from `same_item`, unless it is ignored under its own."""
    if not (firsts := first_names(table.policy)):
        return layout
    columns = []
    bearers: dict[str, Column] = {}
    for column in layout.columns:
        name = firsts.get(fold(column.heading)) or firsts.get(fold(column.name)) or column.name
        if is_named(column, table.policy.ignore):
            name = column.name
        elif fold((other := bearers.setdefault(fold(name), column)).name) != fold(column.name):
            second = other if fold(column.name) == fold(name) else column
            raise GradebookError.at(
                table.grid.place(layout.header_row, column.position),
                f"'{other.name}' and '{column.name}' are two columns of this file, but the "
                "policy's 'same_item' makes them one item.",
                f"Delete one, or list '{second.name}' under 'ignore'. If both count, take them "
                "out of 'same_item'.",
            )
        columns.append(column._replace(name=name))
    return layout._replace(columns=tuple(columns))


def misspelt_names(parts: Sequence[Gradebook], policy: Policy) -> Iterator[Problem]:
    """Find the names in `same_item` that seem to be meant for a column which they do not fit.

    A name that no file has is no fault in itself, as this week's files may go by another.
    """
    firsts = first_names(policy)
    declared = {*firsts, *map(fold, policy.same_item)}
    files = [[each.name for each in part.columns if is_item(each, policy)] for part in parts]
    free = {fold(name): name for names in files for name in names}
    for first, others in policy.same_item.items():
        item = item_key(firsts.get(fold(first), first))
        # A column that stands beside the item in one file is known to be another item.
        known = declared.union(*(map(fold, each) for each in files if item in map(item_key, each)))
        for name in (each for each in others if fold(each) != fold(first)):
            candidates = [each for each in free.keys() - known if _numbers(each) == _numbers(name)]
            for nearest in get_close_matches(fold(name), candidates, n=1, cutoff=0.8):
                problem = f"'{free[nearest]}' is not '{name}', so was not taken for '{first}'."
                fix = "If it should be, correct the spelling."
                yield Problem(policy.place("same_item", first), problem, fix)


def _numbers(name: str) -> list[str]:
    return [part for part in item_key(name) if part.isdecimal()]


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
    if (one.on_sheet and two.on_sheet) or not set(one.sheets).isdisjoint(two.sheets):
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
    needed = _values_needed(one.name, two.name, students=len(ours))
    if not needed or len(values) < needed or _is_retake(one, policy) or _is_retake(two, policy):
        return False
    # Full marks, zeros and the usual score agree between any two items, so they prove nothing.
    usual = [0, one.points or 0, *values[counts > max(len(ours) / 3, 1)]]
    is_telling = ~(is_same & np.isin(ours, usual))
    is_renaming = _is_renaming(item_key(one.name), item_key(two.name))
    share = 1 / 2 if is_renaming else 2 / 3 if needed < _MOST_VALUES_NEEDED else 3 / 4
    return bool(is_telling.any() and is_same[is_telling].mean() >= share - 1e-9)


def _values_needed(one: str, other: str, students: int) -> int | None:
    """Return how many different scores must agree, or None if the names rule out one item."""
    short, long = sorted((item_key(one), item_key(other)), key=len)
    if long[: len(short)] == short:  # HW 2, and HW 2: Tables
        return 3 if students > 3 else 2
    if (ours := _numbers(one)) and (theirs := _numbers(other)) and short[0][:1] == long[0][:1]:
        return 4 if ours[0] == theirs[0] else None  # Homework 2 may be HW 2; HW 3 is not
    return _MOST_VALUES_NEEDED
