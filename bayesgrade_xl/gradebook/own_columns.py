"""Recognises the columns that an earlier run wrote, so that they are replaced and not graded."""

import re
from collections.abc import Iterable

from bayesgrade_xl import headings
from bayesgrade_xl.gradebook.grid import UNCALCULATED, Grid
from bayesgrade_xl.gradebook.model import Column, Layout, Role
from bayesgrade_xl.names import fold

_FIXED = {fold(heading) for heading in headings.FIXED}
_PREFIX = headings.CATEGORY_PREFIX.lower()
_UPLOADED = re.compile(r"bayes(?:ian)? (?:estimate|grade|sd|low|high|letter)|official letter")


def find_own_columns(grid: Grid, layout: Layout, categories: Iterable[str] = ()) -> tuple[int, ...]:
    """Return their positions. An assignment such as 'Bayes Quiz' is never one of them."""
    header = [fold(heading) for heading in grid.rows[layout.header_row]]
    if fold(headings.ESTIMATE) not in header:
        return ()
    known = _FIXED | {_PREFIX + fold(name) for name in categories}
    assignments = {column.position for column in layout.columns if column.role is Role.ASSIGNMENT}
    own: list[int] = []
    for at, heading in enumerate(header):
        # A live workbook's last heading is a formula.
        is_category = heading.startswith((_PREFIX, fold(UNCALCULATED))) and own[-1:] == [at - 1]
        if at not in assignments and (heading in known or is_category):
            own.append(at)
    return tuple(own)


def with_uploads_marked(columns: Iterable[Column]) -> tuple[Column, ...]:
    """Make a SUMMARY of each of our grades that has come back from the LMS as an assignment."""
    columns = tuple(columns)
    has_estimate = any(fold(column.name) == fold(headings.ESTIMATE) for column in columns)
    return tuple(
        column._replace(role=Role.SUMMARY)
        if _UPLOADED.fullmatch(name := fold(column.name))
        or (has_estimate and name in _FIXED and column.name != column.heading)
        else column
        for column in columns
    )
