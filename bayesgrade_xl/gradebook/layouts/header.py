"""Finds the headings, below any title and under any grouping."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from bayesgrade_xl.gradebook.entries import tidy
from bayesgrade_xl.gradebook.grid import Grid
from bayesgrade_xl.gradebook.layouts.identity import identity_in
from bayesgrade_xl.gradebook.layouts.labels import kind_of

_ROWS_SEARCHED = 40
_LETTER = re.compile(r"[^\W\d_]")
_NOT_A_HEADING = re.compile(r"post|muted|read only|pts|points|out of|^ex|n/a|^#|^\w[-+]?$", re.I)


class Header(NamedTuple):
    """The row of headings, or the lower of two."""

    row: int
    headings: list[str]
    groups: list[str]
    """The heading that spans each column from the row above, or nothing."""
    identity: dict[str, int]


def find_header(grid: Grid, named: Mapping[str, str]) -> Header:
    """Take the row with the most identity headings, and then the most words."""
    candidates = []
    for at in islice((at for at, row in enumerate(grid.rows) if any(row)), _ROWS_SEARCHED):
        worded = [text if _LETTER.search(text) else "" for text in grid.rows[at]]
        identity = identity_in(worded, named)
        # `Name: | Dr Lee` in a title block is a label with its value.
        who = sum(
            field != "section" and not (worded[column].endswith(":") and sum(map(bool, worded)) < 3)
            for field, column in identity.items()
        )
        filled = sum(map(bool, grid.rows[at]))
        candidates.append((who if filled > 1 else 0, sum(map(bool, worded)), -at, identity))
        if who > 2:
            break
    if not any(who for who, *_ in candidates):
        fullest = max(words for _, words, *_ in candidates)
        candidates = [next(each for each in candidates if 2 * each[1] > fullest or not fullest)]
    *_, row, identity = max(candidates, key=lambda each: each[:3])
    row = -row
    headings = [tidy(text) for text in grid.rows[row]]
    if _continues_below(grid, row, identity):
        lower = [tidy(text) for text in grid.rows[row + 1]]
        groups = _spans(
            grid,
            row,
            [text if below else "" for text, below in zip(headings, lower, strict=True)],
            lower,
        )
        both = [below or text for text, below in zip(headings, lower, strict=True)]
        return Header(row + 1, _told_apart(both, groups), groups, identity)
    above = [tidy(text) for text in grid.rows[row - 1]] if row else []
    is_title = any(above[: max(identity.values(), default=0) + 1]) and sum(map(bool, above)) < 2
    labels = [text for text in above if text]
    if not labels or is_title or kind_of(labels[0]) in ("points", "due", "weight"):
        return Header(row, headings, [""] * len(headings), identity)
    above = [
        "" if at in identity.values() or not _LETTER.search(text) else text
        for at, text in enumerate(above)
    ]
    groups = _spans(grid, row - 1, above, headings)
    return Header(row, _told_apart(headings, groups), groups, identity)


def _continues_below(grid: Grid, row: int, identity: Mapping[str, int]) -> bool:
    """Say whether the items are named one row down, with their groups in this one."""
    if not identity or row + 1 == len(grid.rows):
        return False
    upper, lower = grid.rows[row : row + 2]
    filled = [at for at, text in enumerate(lower) if text.strip()]
    if not filled or any(at in filled for at in identity.values()) or kind_of(lower[filled[0]]):
        return False
    if any(not upper[at].strip() for at in filled):
        return any(upper[at].strip() for at in filled) and (
            any(_LETTER.search(lower[at]) for at in filled) or lower[filled[0]].strip() == "1"
        )
    return all(_LETTER.match(lower[at]) and not _NOT_A_HEADING.search(lower[at]) for at in filled)


def _spans(grid: Grid, row: int, labels: list[str], below: list[str]) -> list[str]:
    """Carry each label rightwards, to the end of its merged area or to the next label."""
    ends = {columns.start: columns.stop for rows, columns in grid.merged if rows.start == row}
    spans, label, end = [], "", 0
    for at, text in enumerate(labels):
        if text:
            label, end = text, ends.get(at, at + 1 if ends else len(labels))
        elif at >= end or not below[at]:
            label = ""
        spans.append(label)
    return spans


def _told_apart(headings: list[str], groups: list[str]) -> list[str]:
    """Call the `1` under `Homework` `Homework 1`."""
    counts = Counter(headings)
    return [
        f"{group} {text}" if group and text and (counts[text] > 1 or text.isdecimal()) else text
        for text, group in zip(headings, groups, strict=True)
    ]
