"""Finds the headings below any title, and the names and groups that stand above them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from bayesgrade_xl.gradebook.entries import is_date, tidy
from bayesgrade_xl.gradebook.plain_sheet.identity import IDENTIFIERS, identity_in, with_contents
from bayesgrade_xl.gradebook.plain_sheet.labels import kind_of
from bayesgrade_xl.spreadsheet.grid import Grid

_ROWS_SEARCHED = 40
_LETTER = re.compile(r"[^\W\d_]")
_ID = re.compile(r"#?[A-Za-z]?\d+|\S+@\S+")
_ROWS_ABOVE = 3
_ROWS_SAMPLED = 300


class Header(NamedTuple):
    """The row of headings, or the lower of two."""

    row: int
    headings: list[str]
    groups: list[str]
    """The heading that spans each column from the row above, or nothing."""
    identity: dict[str, int]
    """The column of each field that says who a student is."""
    figures: Sequence[str] = ()
    """What the row itself holds, if the items are named above it. It may be their points."""


def find_header(grid: Grid, named: Mapping[str, str], by_contents: bool = False) -> Header:
    """Find the headings. `named` gives those that the policy names, by field.

    With `by_contents`, the cells may show who the students are, where the headings do not.
    """
    row = _likeliest_row(grid, named)
    identity = identity_in(_words_only(grid.rows[row]), named)
    headings = [tidy(text) for text in grid.rows[row]]
    if by_contents:
        found = with_contents(identity, grid.rows[row + 1 : row + _ROWS_SAMPLED])
        others = [text for at, text in enumerate(headings) if text and at not in found.values()]
        # With no words among its other cells, the row is a student's and the sheet has no headings.
        has_headings = 2 * sum(map(bool, _words_only(others))) > len(others) or row > 0
        identity = found if identity or has_headings else identity
    figures: Sequence[str] = ()
    if (named_in := _row_of_names(grid, row, identity)) is not None:
        figures, names = headings, [tidy(text) for text in grid.rows[named_in]]
        headings = [
            own if at in identity.values() else names[at] or own for at, own in enumerate(headings)
        ]
        above, lower = _group_labels(grid, named_in, identity), headings
    elif _continues_below(grid, row, identity):
        above, lower = headings, [tidy(text) for text in grid.rows[row + 1]]
        row, headings = row + 1, [low or top for top, low in zip(above, lower, strict=True)]
    else:
        above, lower = _group_labels(grid, row, identity), headings
    groups = _spans(grid, _row_of_words_above(grid, named_in or row), above, lower)
    # A heading that is only a number, or that two groups have, needs its group's name before it.
    groups_with = Counter(text for text, _ in set(zip(headings, groups, strict=True)))
    for at, text in enumerate(headings):
        if text and groups[at] and (groups_with[text] > 1 or text.isdecimal()):
            headings[at] = f"{groups[at]} {text}"
    return Header(row, headings, groups, identity, figures)


def _likeliest_row(grid: Grid, named: Mapping[str, str]) -> int:
    """Take the row with the most identity headings, and then the most words."""
    ranks: dict[int, tuple[int, int]] = {}
    wordiness: dict[int, int] = {}
    for at in islice((at for at, row in enumerate(grid.rows) if any(row)), _ROWS_SEARCHED):
        worded = _words_only(grid.rows[at])
        identity = identity_in(worded, named)
        who = [worded[column] for field, column in identity.items() if field != "section"]
        words = len(worded) - worded.count("")
        if (filled := sum(map(bool, grid.rows[at]))) > bool(grid.rows[at][0]):
            wordiness[at] = len(set(worded) - {""}) - (filled - words)
        # In a title block, `Name:` is the label of the cell beside it.
        is_title = grid.rows[at].count("") >= len(worded) - 1 or (words < 3 and ":" in "".join(who))
        ranks[at] = (0 if is_title else len(who), words)
        if len(who) > 2:
            break
    best = max(ranks, key=ranks.__getitem__)
    if not ranks[best][0]:  # No row says who the students are. Headings are words, and all differ.
        best = max(wordiness, key=wordiness.__getitem__, default=best)
    return _below_title_block(grid, best, named) or best


def _below_title_block(grid: Grid, row: int, named: Mapping[str, str]) -> int | None:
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
            return at
        rows_with_numbers += numbers > 0
    return None


def _words_only(row: list[str]) -> list[str]:
    return [text if _LETTER.search(text) else "" for text in row]


def _gives_points(row: list[str]) -> bool:
    return kind_of(next(filter(None, row), "").strip()) in ("points", "maximum")


def _holds_figures(row: list[str]) -> bool:
    """Say whether a row gives the items' points, weights or dates, and not their names."""
    texts = [text.strip() for text in row if text.strip()]
    return bool(texts) and kind_of(texts[0]) in ("points", "maximum", "due", "weight")


def _row_of_words_above(grid: Grid, row: int) -> int:
    """Return the row above, or a higher one if those between them hold figures."""
    for at in range(row - 1, max(row - 1 - _ROWS_ABOVE, -1), -1):
        texts = [text for text in grid.rows[at] if text.strip()]
        words = [text for text in _words_only(texts) if text and not is_date(text)]
        if not texts or not (_holds_figures(texts) or (len(words) < 2 and len(texts) > len(words))):
            return at
    return row - 1


def _row_of_names(grid: Grid, row: int, identity: Mapping[str, int]) -> int | None:
    """Find the items' names further up, if under them this row has numbers, or says one thing."""
    texts = enumerate(grid.rows[row])
    first = min(identity.values(), default=len(grid.rows[row]))
    own = {at: text.strip() for at, text in texts if at > first and at not in identity.values()}
    wordless = {at for at in own if own[at] and not _LETTER.search(own[at])}
    for above in range(row - 1, max(row - 1 - _ROWS_ABOVE, -1), -1):
        names = {at: text for at in own if (text := grid.rows[above][at].strip())}
        under = [own[at] for at in names]
        says_one_thing = len(under) > 1 and len(set(under)) == 1 and above < row - 1
        has_words = 2 * sum(map(bool, _words_only(list(names.values())))) > len(names)
        if _holds_figures(grid.rows[above]) or not (has_words or (says_one_thing and under[0])):
            continue
        words = [text for text in under if _LETTER.search(text) and not text[0].isdecimal()]
        # A group's name is repeated over its items, or stands over the first of them only.
        is_group = (len(set(names.values())) < len(names) and any(under)) or wordless - names.keys()
        return above if not is_group and (says_one_thing or 2 * len(words) < len(under)) else None
    return None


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
    above = [tidy(text) for text in grid.rows[_row_of_words_above(grid, row)]] if row else []
    labels = ["" if is_date(text) else text for text in _words_only(above)]
    first = next(filter(None, labels), ":")
    for at in identity.values() if labels else ():
        labels[at] = ""
    if labels[: max(identity.values(), default=0)].count(first) and sum(map(bool, above)) == 1:
        return [""] * len(above)  # A title stands to the left of the names.
    is_title = first.endswith(":") or (first not in labels and len(labels) - labels.count("") < 2)
    if is_title or _holds_figures(above):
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
