"""Raises a question about each item that says it is extra credit or a retake."""

from collections.abc import Sequence

from bayesgrade_xl.gradebook.model import Column, Doubt, Role
from bayesgrade_xl.gradebook.plain_sheet import heading_words as words
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.policy.roles import COUNT, EXTRA_CREDIT, IGNORE, RETAKE_OF


def with_optional_work_marked(table: Table, columns: Sequence[Column]) -> list[Column]:
    """Return the columns, with a doubt for each that not everyone may have to do."""
    doubts = optional_work(table, [each for each in columns if each.looks_like_scores])
    return [each._replace(doubt=doubts.get(each.position, each.doubt)) for each in columns]


def optional_work(table: Table, columns: Sequence[Column]) -> dict[int, Doubt]:
    """Return the doubts by position."""
    work = [each for each in columns if each.role is not Role.SUMMARY]
    said = [each for each in work if words.says_optional(each.name)]
    required = [x for x in work if x not in said and not (x.doubt and x.doubt.role == IGNORE)]
    found = {x.position: _as_its_heading_says(table, x, required) for x in said if required}
    by_name = {tuple(words.without_second_chance(each.name)): each for each in required}
    for name, column in by_name.items():
        # In any language, a retake has its original's name and a few more words.
        shorter = (name[1:], *(name[:-k] for k in (1, 2, 3) if not name[-1:] or name[-1].isalpha()))
        original = next((by_name[each] for each in shorter if each and each in by_name), None)
        if original and original.points == column.points and _is_sparse(table, column, original):
            evidence = "it repeats that name, and few have done it"
            found[column.position] = RETAKE_OF + original.name, evidence
    with_points = {each.position for each in work if each.points != 0}
    return {at: Doubt(*each, "optional") for at, each in found.items() if at in with_points}


def _as_its_heading_says(
    table: Table, column: Column, required: Sequence[Column]
) -> tuple[str, str]:
    if not words.says_second_chance(column.name):
        return EXTRA_CREDIT, "its heading says so"
    own = words.without_second_chance(column.name)
    names = [(each, words.without_second_chance(each.name)) for each in required]
    alike = (
        [each for each, name in names if name == own]
        or [each for each, name in names if name[: len(own)] == own[: len(name)]]
        or [each for each, name in names if f" {' '.join(name)} " in f" {' '.join(own)} "]
    )
    if own and len(alike) == 1:
        return RETAKE_OF + alike[0].name, "its heading says so"
    before = [each for each in alike or required if each.position < column.position]
    if before and (not own or _is_sparse(table, column, before[-1])):
        return RETAKE_OF + before[-1].name, "it is named like a retake, and comes after that item"
    return COUNT, "it is named like a retake, but of no one item"


def _is_sparse(table: Table, column: Column, original: Column) -> bool:
    """Say whether some, but at most half, of those who did the original have a score above 0."""
    rows = [table.grid.rows[at] for at in table.sample]
    own, theirs = (
        sum(bool(table.number(row[each.position])) or "/" in row[each.position] for row in rows)
        for each in (column, original)
    )
    return 0 < 2 * own <= theirs
