"""Gives each item the name by which the policy knows it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches

from bayesgrade_xl.errors import GradebookError, PolicyError, Problem
from bayesgrade_xl.gradebook.model import Column, Gradebook, Layout, Role
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.names import fold, matches
from bayesgrade_xl.policy import Policy


def is_named(column: Column, patterns: Iterable[str]) -> bool:
    """Say whether any of a policy's names or patterns means this column."""
    name, heading = fold(column.name), fold(column.heading)
    return any(matches(each, name) or each == heading for each in map(fold, patterns))


def is_item(column: Column, policy: Policy) -> bool:
    """Say whether a column may come to count in the grade."""
    if column.role is Role.SUMMARY or is_named(column, policy.ignore):
        return False
    if column.role is Role.ASSIGNMENT or column.points is not None:
        return True
    return column.holds in ("numbers", "percentages") or is_named(column, policy.points)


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
    for first, others in policy.same_item.items():
        item = item_key(firsts.get(fold(first), first))
        having = [part for part in parts if item in map(item_key, _item_names(part, policy))]
        # A column that stands beside the item in one file is known to be another item.
        known = declared.union(*(map(fold, _item_names(part, policy)) for part in having))
        free = {fold(name): name for part in parts for name in _item_names(part, policy)}
        for name in (each for each in others if fold(each) != fold(first)):
            candidates = [each for each in free.keys() - known if _numbers(each) == _numbers(name)]
            for nearest in get_close_matches(fold(name), candidates, n=1, cutoff=0.8):
                problem = f"'{free[nearest]}' is not '{name}', so was not taken for '{first}'."
                fix = "If it should be, correct the spelling."
                yield Problem(policy.place("same_item", first), problem, fix)


def _item_names(gradebook: Gradebook, policy: Policy) -> list[str]:
    return [column.name for column in gradebook.columns if is_item(column, policy)]


def _numbers(name: str) -> list[str]:
    return [part for part in item_key(name) if part.isdecimal()]
