"""Any file as a rectangle of text: how large it may be, and how to write it back the same way."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from bayesgrade_xl.errors import GradebookError, Place

UNCALCULATED = "#UNCALCULATED!"
"""The text of a workbook's formula that has no stored value."""

# Each limit is far above any real class.
MOST_MEGABYTES = 200
MOST_UNPACKED_MEGABYTES = 1000
MOST_ROWS = 500_000
MOST_COLUMNS = 5_000
MOST_CELLS = 10_000_000


class Dialect(NamedTuple):
    delimiter: str = ","
    encoding: str = "utf_8"
    newline: str = "\r\n"
    quote_all: bool = False
    preamble: str = ""
    """Excel's `sep=;` line, which comes before the rows and is not one of them."""


class Formula(NamedTuple):
    """A cell's formula in Excel's notation, without the equals sign."""

    text: str
    row: int
    column: int
    """The cell that it was written for. One that is filled down is stored only for the first."""


class Grid(NamedTuple):
    """One sheet's cells as text. Row 0, column 0 is cell A1, and all rows are equally long.

    A workbook's numbers are written out with a dot: percent-formatted ones as `85%`, and 1.234
    as `1.2340`, which cannot be taken for thousands. Its dates read `2026-03-02` or
    `2026-03-02 14:30:00`, its durations `26:30:00`, its errors `#DIV/0!` and so on, and a formula
    with no stored value UNCALCULATED.
    """

    path: Path
    data: bytes
    format: Literal["csv", "xlsx", "xls", "ods"]
    rows: list[list[str]]
    sheet: str | None = None
    dialect: Dialect = Dialect()
    widths: Sequence[int] = ()
    """How many cells each row of a delimited file had, if they were not all equally long."""
    merged: Sequence[tuple[range, range]] = ()
    """The rows and columns of each merged area. Its text is in its first cell only."""
    formulas: Mapping[tuple[int, int], Formula] = {}
    """By row and column. Those of an xls are not read."""
    hidden_rows: Collection[int] = ()
    hidden_columns: Collection[int] = ()

    def place(self, row: int, column: int | None = None) -> Place:
        """Name a row or a cell as the user sees it."""
        sheet = f", sheet {self.sheet}" if self.sheet else ""
        cell = None if column is None else f"{column_letters(column)}{row + 1}"
        text = f"{self.path.name}{sheet}, {f'cell {cell}' if cell else f'row {row + 1}'}"
        return Place(text, self.path, line=row + 1, sheet=self.sheet, cell=cell)

    @property
    def whole(self) -> Place:
        """The file, as the place of a problem that has no row."""
        return Place(self.path.name, self.path, sheet=self.sheet)


class Tab(NamedTuple):
    """A sheet of a workbook that has not been read yet."""

    is_visible: bool
    read: Callable[[], Grid]


def column_letters(column: int) -> str:
    """Return A for column 0 and AA for column 26, without the slow import of openpyxl."""
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def squared(path: Path, rows: list[list[str]]) -> list[list[str]]:
    """Pad the short rows, if the rectangle is within the limits."""
    width = max(map(len, rows), default=0)
    check_size(path, len(rows), width)
    return [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]


def check_size(path: Path, rows: int, columns: int, cells: int = 0) -> None:
    """Refuse a table that is past a limit. `cells` may give a higher count than its area."""
    if rows > MOST_ROWS:
        raise too_large(path, MOST_ROWS, "rows")
    if columns > MOST_COLUMNS:
        raise too_large(path, MOST_COLUMNS, "columns")
    if max(rows * columns, cells) > MOST_CELLS:
        raise too_large(path)


def too_large(path: Path, limit: int = MOST_CELLS, unit: str = "cells") -> GradebookError:
    fix = "Delete stray entries far below or to the right of the scores, or split the file."
    return GradebookError.at(path, f"Reaches past the limit of {limit:,} {unit}.", fix)
