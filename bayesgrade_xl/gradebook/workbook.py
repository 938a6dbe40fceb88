"""Reads one sheet of a workbook into a grid."""

import io
from pathlib import Path

import openpyxl

from bayesgrade_xl.gradebook.grid import Grid, squared


def read_workbook(path: Path, data: bytes, sheet: str | None) -> Grid:
    """Read the named sheet, or the first."""
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    chosen = book[sheet or book.sheetnames[0]]
    chosen.reset_dimensions()
    rows = [["" if value is None else str(value) for value in row] for row in chosen.values]
    return Grid(path, data, "xlsx", squared(rows), chosen.title)
