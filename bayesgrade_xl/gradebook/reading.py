"""Builds a Gradebook from a file."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.gradebook.entries import decimal_mark_of, read_entry
from bayesgrade_xl.gradebook.grid import read_grid
from bayesgrade_xl.gradebook.layouts import canvas, plain
from bayesgrade_xl.gradebook.model import Gradebook, Layout, Sheet, Student
from bayesgrade_xl.gradebook.own_columns import find_own_columns
from bayesgrade_xl.policy import Policy


def read_gradebook(
    paths: str | Path | Sequence[str | Path], policy: Policy | None = None
) -> Gradebook:
    """Read a gradebook. The policy is consulted only for how to read the file."""
    path = Path(paths if isinstance(paths, str | Path) else paths[0])
    grid = read_grid(path, policy.sheet if policy else None)
    layout = canvas.find(grid) or plain.find(grid)
    if layout is None:
        raise GradebookError.at(path, "No column says who the students are.")
    own = find_own_columns(grid, layout)
    columns = tuple(column for column in layout.columns if column.position not in own)
    rows = [grid.rows[at] for at in layout.student_rows]
    codes: dict[str, int] = defaultdict(count().__next__)
    cells = np.array([[codes[row[column.position]] for column in columns] for row in rows])
    mark = decimal_mark_of(codes)
    entries = tuple(read_entry(text, mark) for text in codes)
    students = tuple(_student(row, layout) for row in rows)
    sheet = Sheet(grid, layout, layout.student_rows, mark, own)
    return Gradebook((sheet,), students, columns, entries, cells)


def _student(row: list[str], layout: Layout) -> Student:
    fields = {field: row[at].strip() for field, at in layout.identity.items()}
    name = (
        fields.pop("name", "")
        or f"{fields.pop('first_name', '')} {fields.pop('last_name', '')}".strip()
    )
    known = (fields.get(field) for field in ("school_id", "lms_id", "login", "email"))
    return Student(next(filter(None, known), name), name, **fields)
