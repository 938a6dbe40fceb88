"""Reads a file of any supported format. Its first bytes say which, and its name plays no part."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from bayesgrade_xl.errors import GradebookError, did_you_mean, listed
from bayesgrade_xl.files import read_bytes
from bayesgrade_xl.names import fold
from bayesgrade_xl.spreadsheet.delimited import read_delimited
from bayesgrade_xl.spreadsheet.grid import MOST_MEGABYTES, Grid, Tab

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class NoSuchSheetError(GradebookError):
    """A workbook lacks the sheet that was asked for."""


def read_grid(path: Path, sheet: str | None = None, encoding: str | None = None) -> Grid:
    """Read the named sheet, or the first that shows anything. It has at least one cell."""
    return next(read_grids(path, sheet, encoding))


def read_grids(path: Path, sheet: str | None = None, encoding: str | None = None) -> Iterator[Grid]:
    """Yield the named sheet, or each that shows anything. `encoding` is for non-Unicode text."""
    data = read_bytes(path, MOST_MEGABYTES, GradebookError)
    is_empty = True
    for tab in _chosen(path, data, sheet, encoding):
        grid = tab.read()
        if any(map(any, grid.rows)):
            is_empty = False
            yield grid
    if is_empty:
        raise GradebookError.at(path, "Is empty.", "Check that it is the right file and sheet.")


def filled_sheets(path: Path) -> dict[str, bool]:
    """Return a workbook's sheets, and whether each shows anything. A text file has none."""
    return {name: any(map(any, tab.read().rows)) for name, tab in workbook_tabs(path).items()}


def workbook_tabs(path: Path) -> Mapping[str, Tab]:
    """Return all of a workbook's sheets, unread. A text file has none."""
    data = read_bytes(path, MOST_MEGABYTES, GradebookError)
    return tabs_of(path, data) if data.startswith((_ZIP, _OLD_EXCEL)) else {}


def _chosen(path: Path, data: bytes, sheet: str | None, encoding: str | None) -> list[Tab]:
    if not data.startswith((_ZIP, _OLD_EXCEL)):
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
    # These readers import openpyxl and xlrd, which a text file should not wait for.
    if data.startswith(_OLD_EXCEL):
        from bayesgrade_xl.spreadsheet import xls

        return xls.tabs(path, data)
    from bayesgrade_xl.spreadsheet import ods, xlsx
    from bayesgrade_xl.spreadsheet.archive import Archive

    archive = Archive(path, data)
    return ods.tabs(archive) if archive.has(ods.CONTENT) else xlsx.tabs(archive)
