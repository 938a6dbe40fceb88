"""Canvas's gradebook export, with all of its options."""

import re

from bayesgrade_xl.gradebook.entries import decimal_mark_of, read_entry
from bayesgrade_xl.gradebook.grid import Grid
from bayesgrade_xl.gradebook.model import Column, Layout, Role
from bayesgrade_xl.names import fold

_IDENTITY = {
    "student": "name",
    "lastname": "last_name",
    "firstname": "first_name",
    "id": "lms_id",
    "sis user id": "school_id",
    "sis login id": "login",
    "section": "section",
}
_ASSIGNMENT = re.compile(r"(.*) \(\d+\)", re.DOTALL)


def find(grid: Grid) -> Layout | None:
    """Return the layout if this is a Canvas export."""
    header = grid.rows[0]
    identity = {
        _IDENTITY[fold(text)]: at for at, text in enumerate(header) if fold(text) in _IDENTITY
    }
    titles = {
        at: found[1] for at, text in enumerate(header) if (found := _ASSIGNMENT.fullmatch(text))
    }
    if "lms_id" not in identity or not titles:
        return None
    points_row = next(
        (at for at, row in enumerate(grid.rows[:3]) if "points possible" in fold(row[0])), None
    )
    mark = decimal_mark_of(grid.rows[points_row or 0])
    columns = []
    for at, title in titles.items():
        points = grid.rows[points_row][at] if points_row else ""
        role = Role.ASSIGNMENT if points else Role.OPTIONAL
        columns.append(Column(title, header[at], at, read_entry(points, mark).amount, role))
    rows = [
        at
        for at in range((points_row or 0) + 1, len(grid.rows))
        if grid.rows[at][0] not in ("Student, Test", "Test Student")
        and grid.rows[at][:2] != ["Student", "Test"]
    ]
    return Layout("Canvas", 0, rows, identity, tuple(columns), points_row)
