"""Recognises the columns that an earlier run wrote, so that they are replaced and not graded."""

from bayesgrade_xl import headings
from bayesgrade_xl.gradebook.grid import Grid
from bayesgrade_xl.gradebook.model import Layout, Role


def find_own_columns(grid: Grid, layout: Layout) -> tuple[int, ...]:
    """Return their positions. An assignment such as 'Bayes Quiz' is never one of them."""
    header = [heading.strip() for heading in grid.rows[layout.header_row]]
    if headings.ESTIMATE not in header:
        return ()
    assignments = {column.position for column in layout.columns if column.role is Role.ASSIGNMENT}
    own: list[int] = []
    for at, heading in enumerate(header):
        is_category = heading.startswith(headings.CATEGORY_PREFIX) and own[-1:] == [at - 1]
        if at not in assignments and (heading in headings.FIXED or is_category):
            own.append(at)
    return tuple(own)
