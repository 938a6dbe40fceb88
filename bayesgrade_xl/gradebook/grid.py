"""Any file as a rectangle of text, with what is needed to write it back the same way."""

import csv
import io
from pathlib import Path
from typing import Literal, NamedTuple

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.files import decode, read_bytes

MOST_MEGABYTES = 200


class Dialect(NamedTuple):
    """How a delimited text file is stored."""

    delimiter: str = ","
    encoding: str = "utf_8"
    newline: str = "\r\n"
    quote_all: bool = False


class Grid(NamedTuple):
    """One sheet's cells as text. Row 0, column 0 is cell A1, and all rows are equally long.

    A workbook's numbers are written out with a dot, and percent-formatted ones as `85%`.
    """

    path: Path
    data: bytes
    format: Literal["csv", "xlsx", "xls", "ods"]
    rows: list[list[str]]
    sheet: str | None = None
    dialect: Dialect = Dialect()

    def place(self, row: int, column: int | None = None) -> str:
        """Name a row or a cell as the user sees it."""
        sheet = f", sheet {self.sheet}" if self.sheet else ""
        where = f"row {row + 1}" if column is None else f"cell {column_letters(column)}{row + 1}"
        return f"{self.path.name}{sheet}, {where}"


def column_letters(column: int) -> str:
    """Return A for column 0 and AA for column 26."""
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def read_grid(path: Path, sheet: str | None = None) -> Grid:
    """Read a file, going by its contents and not by its extension."""
    data = read_bytes(path, MOST_MEGABYTES, GradebookError)
    if data.startswith(b"PK"):
        from bayesgrade_xl.gradebook.workbook import read_workbook

        return read_workbook(path, data, sheet)
    text, encoding = decode(data, path, GradebookError)
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    newline = "\r\n" if "\r\n" in text[:100_000] else "\n"
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    return Grid(path, data, "csv", squared(rows), dialect=Dialect(delimiter, encoding, newline))


def squared(rows: list[list[str]]) -> list[list[str]]:
    """Pad the short rows."""
    width = max(map(len, rows), default=0)
    return [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]
