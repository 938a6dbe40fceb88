"""Any file as a rectangle of text, with what is needed to write it back the same way."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from bayesgrade_xl.errors import GradebookError, Place, did_you_mean, listed
from bayesgrade_xl.files import read_bytes
from bayesgrade_xl.names import fold
from bayesgrade_xl.spreadsheet.limits import MOST_MEGABYTES, check_size

UNCALCULATED = "#UNCALCULATED!"
"""The text of a workbook's formula that has no stored value."""

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class Dialect(NamedTuple):
    """How a delimited text file is stored."""

    delimiter: str = ","
    encoding: str = "utf_8"
    newline: str = "\r\n"
    quote_all: bool = False
    preamble: str = ""
    """Excel's `sep=;` line, which comes before the rows and is not one of them."""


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
    """Return A for column 0 and AA for column 26."""
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def read_grid(path: Path, sheet: str | None = None, encoding: str | None = None) -> Grid:
    """Read the named sheet, or the first that shows anything. It has at least one cell."""
    return next(read_grids(path, sheet, encoding))


def read_grids(path: Path, sheet: str | None = None, encoding: str | None = None) -> Iterator[Grid]:
    """Yield the named sheet, or each that shows anything. The extension plays no part.

    `encoding` is that of a text file that is not Unicode.
    """
    data = read_bytes(path, MOST_MEGABYTES, GradebookError)
    is_empty = True
    for tab in _chosen(path, data, sheet, encoding):
        grid = tab.read()
        if any(map(any, grid.rows)):
            is_empty = False
            yield grid
    if is_empty:
        raise GradebookError.at(path, "Is empty.", "Check that it is the right file and sheet.")


def squared(path: Path, rows: list[list[str]]) -> list[list[str]]:
    """Pad the short rows, if the rectangle is within the limits."""
    width = max(map(len, rows), default=0)
    check_size(path, len(rows), width)
    return [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]


class NoSuchSheetError(GradebookError):
    """A workbook lacks the sheet that the policy names."""


def _chosen(path: Path, data: bytes, sheet: str | None, encoding: str | None) -> list[Tab]:
    if not data.startswith((_ZIP, _OLD_EXCEL)):
        from bayesgrade_xl.spreadsheet.delimited import read_delimited

        return [Tab(True, lambda: read_delimited(path, data, encoding))]
    tabs = tabs_of(path, data)
    if sheet is None:
        return [tab for tab in tabs.values() if tab.is_visible]
    names = [sheet] if sheet in tabs else [name for name in tabs if fold(name) == fold(sheet)]
    if not names:
        fix = f"{did_you_mean(sheet, tabs)}Its sheets are: {listed(list(tabs))}."
        raise NoSuchSheetError.at(path, f"Has no sheet called '{sheet}'.", fix)
    return [tabs[names[0]]]


def tabs_of(path: Path, data: bytes) -> Mapping[str, Tab]:
    """Return a workbook's sheets by name, in order."""
    if data.startswith(_OLD_EXCEL):
        from bayesgrade_xl.spreadsheet import xls

        return xls.tabs(path, data)
    from bayesgrade_xl.spreadsheet import ods, xlsx
    from bayesgrade_xl.spreadsheet.archive import Package

    package = Package(path, data)
    return ods.tabs(package) if package.has(ods.CONTENT) else xlsx.tabs(package)
