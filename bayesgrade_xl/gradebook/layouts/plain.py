"""A plain gradebook: a header row, a row for each student, and usually a row of points."""

from bayesgrade_xl.gradebook.entries import decimal_mark_of, read_entry
from bayesgrade_xl.gradebook.grid import Grid
from bayesgrade_xl.gradebook.model import Column, Layout, Role, State
from bayesgrade_xl.names import fold

_IDENTITY = {
    "student": "name",
    "name": "name",
    "id": "school_id",
    "email": "email",
    "section": "section",
}


def find(grid: Grid) -> Layout | None:
    """Return the layout if the sheet has a column that says who each student is."""
    header = grid.rows[0]
    identity = {
        _IDENTITY[fold(text)]: at for at, text in enumerate(header) if fold(text) in _IDENTITY
    }
    if not identity:
        return None
    points_row = 1 if "points possible" in map(fold, grid.rows[1]) else None
    mark = decimal_mark_of(grid.rows[1])
    columns = []
    for at, heading in enumerate(header):
        points = read_entry(grid.rows[1][at] if points_row else "", mark)
        if at in identity.values():
            continue
        if points.state is State.SCORED:
            columns.append(Column(heading.strip(), heading, at, points.amount))
        else:
            columns.append(Column(heading.strip(), heading, at, None, Role.OPTIONAL))
    rows = [at for at in range((points_row or 0) + 1, len(grid.rows)) if any(grid.rows[at])]
    return Layout("plain", 0, rows, identity, tuple(columns), points_row)
