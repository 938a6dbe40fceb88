"""Finds the headings, below any title and under any grouping."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from bayesgrade_xl.gradebook.entries import tidy
from bayesgrade_xl.gradebook.plain_sheet.identity import IDENTIFIERS, identity_in
from bayesgrade_xl.gradebook.plain_sheet.labels import kind_of
from bayesgrade_xl.spreadsheet.grid import Grid

_ROWS_SEARCHED = 40
_LETTER = re.compile(r"[^\W\d_]")
_ID = re.compile(r"#?[A-Za-z]?\d+|\S+@\S+")


class Header(NamedTuple):
    """The row of headings, or the lower of two."""

    row: int
    headings: list[str]
    groups: list[str]
    """The heading that spans each column from the row above, or nothing."""
    identity: dict[str, int]
    """The column of each field that says who a student is."""


def find_header(grid: Grid, named: Mapping[str, str]) -> Header:
    """Find the headings. `named` gives those that the policy names, by field."""
    row, identity = _likeliest_row(grid, named)
    headings = [tidy(text) for text in grid.rows[row]]
    if _continues_below(grid, row, identity):
        above, lower = headings, [tidy(text) for text in grid.rows[row + 1]]
        row, headings = row + 1, [low or top for top, low in zip(above, lower, strict=True)]
    else:
        above, lower = _group_labels(grid, row, identity), headings
    groups = _spans(grid, row - 1, above, lower)
    return Header(row, _with_group_names(headings, groups), groups, identity)


def _likeliest_row(grid: Grid, named: Mapping[str, str]) -> tuple[int, dict[str, int]]:
    """Take the row with the most identity headings, and then the most words."""
    ranks: dict[int, tuple[int, int]] = {}
    identities = {}
    for at in islice((at for at, row in enumerate(grid.rows) if any(row)), _ROWS_SEARCHED):
        worded = _words_only(grid.rows[at])
        identities[at] = identity_in(worded, named)
        who = [worded[column] for field, column in identities[at].items() if field != "section"]
        words = len(worded) - worded.count("")
        # In a title block, `Name:` is the label of the cell beside it.
        is_title = grid.rows[at].count("") >= len(worded) - 1 or (words < 3 and ":" in "".join(who))
        ranks[at] = (0 if is_title else len(who), words)
        if len(who) > 2:
            break
    best = max(ranks, key=ranks.__getitem__)
    if not ranks[best][0]:  # no row says who the students are, so take the first well-filled one
        best = next((at for at, (_, words) in ranks.items() if 2 * words > ranks[best][1]), best)
    return _below_title_block(grid, best, named) or (best, identities[best])


def _below_title_block(
    grid: Grid, row: int, named: Mapping[str, str]
) -> tuple[int, dict[str, int]] | None:
    """Find the real headings, if these are those of a small table about the course."""
    rows, rows_with_numbers = grid.rows, 0
    ids = [at for field, at in identity_in(rows[row], named).items() if field in IDENTIFIERS]
    for at in range(row + 1, min(row + _ROWS_SEARCHED, len(rows) - 1)):
        if rows_with_numbers > 1 or _gives_points(rows[at]):
            break
        worded = _words_only(rows[at])
        identity = identity_in(worded, named)
        numbers = sum(map(bool, rows[at])) - sum(map(bool, worded))
        is_set_apart = not numbers and not all(map(any, rows[row:at]))
        has_items = sum(map(bool, rows[at])) > len(identity)
        is_header = identity.keys() - {"section"} and has_items and rows[at] != rows[row]
        # A student may be called Name or Student, but the cell under ID then holds an id.
        is_header = is_header and not any(_ID.fullmatch(rows[at][k].strip()) for k in ids)
        if is_header and (is_set_apart or any(map(_gives_points, rows[at + 1 : at + 3]))):
            return at, identity
        rows_with_numbers += numbers > 0
    return None


def _words_only(row: list[str]) -> list[str]:
    return [text if _LETTER.search(text) else "" for text in row]


def _gives_points(row: list[str]) -> bool:
    return kind_of(next(filter(None, row), "").strip()) in ("points", "maximum")


def _continues_below(grid: Grid, row: int, identity: Mapping[str, int]) -> bool:
    """Say whether the items are named one row down, with their groups in this one."""
    if not identity or row + 1 == len(grid.rows):
        return False
    lower = {at: text.strip() for at, text in enumerate(grid.rows[row + 1]) if text.strip()}
    first = next(iter(lower.values()), "")
    if not lower or lower.keys() & identity.values() or kind_of(first):
        return False
    if first != "1" and not all(map(_LETTER.search, lower.values())):
        return False
    # A group's name is either written once, over its first item, or repeated.
    upper = [grid.rows[row][at].strip() for at in lower]
    return any(upper) and ("" in upper or len(set(upper)) < len(upper))


def _group_labels(grid: Grid, row: int, identity: Mapping[str, int]) -> list[str]:
    """Return the words above the headings, unless they are a title or a row of points or dates."""
    above = [tidy(text) for text in grid.rows[row - 1]] if row else []
    labels = _words_only(above)
    first = next(filter(None, labels), ":")
    for at in identity.values() if labels else ():
        labels[at] = ""
    is_title = first.endswith(":") or (first not in labels and len(labels) - labels.count("") < 2)
    if is_title or kind_of(first) in ("points", "maximum", "due", "weight"):
        return [""] * len(grid.rows[row])
    return labels


def _spans(grid: Grid, row: int, labels: list[str], below: list[str]) -> list[str]:
    """Carry each label rightwards, to the end of its merged area or to the next label."""
    ends = {columns.start: columns.stop for rows, columns in grid.merged if rows.start == row}
    spans, label, end = [], "", 0
    for at, text in enumerate(labels):
        if text:
            label, end = text, ends.get(at, at + 1 if ends else len(labels))
        if at >= end or not below[at]:
            label = ""
        spans.append(label)
    return spans


def _with_group_names(headings: list[str], groups: list[str]) -> list[str]:
    """Put the group's name before a heading that is only a number, or that two groups have."""
    groups_with = Counter(text for text, _ in set(zip(headings, groups, strict=True)))
    return [
        f"{group} {text}"
        if group and text and (groups_with[text] > 1 or text.isdecimal())
        else text
        for text, group in zip(headings, groups, strict=True)
    ]
