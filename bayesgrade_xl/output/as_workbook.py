"""Makes an xlsx workbook of a gradebook that came in another format, cell for cell."""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime
from functools import cache

import openpyxl
from openpyxl.styles import Alignment
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.worksheet import Worksheet as Layout

from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import Sheet, State
from bayesgrade_xl.output.live_sheets import ALL_WELL, PROBLEM
from bayesgrade_xl.progress import progress
from bayesgrade_xl.spreadsheet.addresses import Area, address, letters
from bayesgrade_xl.spreadsheet.archive import guarded
from bayesgrade_xl.spreadsheet.editing.book import Book, lay_out, unused_name
from bayesgrade_xl.spreadsheet.editing.cells import Value, after_address, row_xml
from bayesgrade_xl.spreadsheet.editing.styles import HEADING, TEXT, Look
from bayesgrade_xl.spreadsheet.grid import Grid, Tab
from bayesgrade_xl.spreadsheet.reading import tabs_of

_PREAMBLE = Look(fill="E8ECF4")
_CODE = re.compile(r"\s*(\+|0\d|\d{16})")  # a phone number or an id, which must keep its digits
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?%?")
_DATE = re.compile(r"(19(?!00)|20)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d)?")
_ROWS_SAMPLED = 200
_NO_LONGER_LIVE = f"{PROBLEM}this sheet has lost its formulas. Export it again."


def as_workbook(sheet: Sheet, name: str = "Grades", rows_below: int = 0) -> tuple[Book, str]:
    """Return the gradebook's own workbook or a new one, and the name of its sheet there.

    `name` is for a text file's sheet. A new filter takes in `rows_below` rows under the students.
    """
    grid = sheet.grid
    if grid.format == "xlsx":
        return Book(grid.data), grid.sheet or ""
    is_text = grid.format == "csv"
    tabs = {name: Tab(True, lambda: grid)} if is_text else tabs_of(grid.path, grid.data)
    workbook, grids = openpyxl.Workbook(), {}
    workbook.remove(workbook.worksheets[0])
    for title, tab in tabs.items():
        layout = workbook.create_sheet(unused_name(title, workbook.sheetnames))
        if title == (grid.sheet or name):
            workbook.active, own_name = layout, layout.title
            _lay_out_gradebook(layout, sheet, rows_below)
        else:
            grids[layout.title] = other = tab.read()
            lay_out(layout, (), _merges(other))
            layout.sheet_state = "visible" if tab.is_visible else "hidden"
    book = Book.new(workbook)
    for title, other in grids.items():
        _fill(book, title, other, ".", {}, set())
    header = sheet.layout.header_row
    looks = dict.fromkeys(range(header, _first_student_row(sheet)), _PREAMBLE) | {header: HEADING}
    _fill(book, own_name, grid, sheet.decimal_mark, looks, set(sheet.layout.identity.values()))
    return book, own_name


def reporting_damage(grid: Grid) -> AbstractContextManager[None]:
    """Explain a fault in a part of the workbook that reading the scores did not touch."""
    return guarded(grid.path) if grid.format == "xlsx" else nullcontext()


def what_is_lost(grid: Grid) -> list[str]:
    """Return a notice, if the file may hold more than a new workbook can take over."""
    if grid.format not in ("xls", "ods"):
        return []
    return [
        f"{grid.path.name} is an {grid.format} file, so its copy is an xlsx. That has the values "
        "of every sheet, but no formulas, formatting, notes or charts. To keep those, save the "
        "gradebook as xlsx first."
    ]


def _first_student_row(sheet: Sheet) -> int:
    return min(sheet.layout.student_rows, default=len(sheet.grid.rows))


def _lay_out_gradebook(layout: Layout, sheet: Sheet, rows_below: int) -> None:
    """Set the widths, the frozen headings, the filter buttons and the way that it prints."""
    rows, header, identity = sheet.grid.rows, sheet.layout.header_row, sheet.layout.identity
    first = _first_student_row(sheet)
    last = max(sheet.layout.student_rows, default=first - 1)
    sample = rows[first : first + _ROWS_SAMPLED]
    widths = [_width(text, [row[at] for row in sample]) for at, text in enumerate(rows[header])]
    lay_out(layout, widths, _merges(sheet.grid))
    for at in range(len(widths)):
        column = layout.column_dimensions[letters(at)]
        if at in identity.values():
            column.number_format = TEXT  # An id that is typed later then keeps its zeros too.
        else:
            column.alignment = Alignment(horizontal="center")
    named = identity.get("name", identity.get("last_name", 0))
    layout.freeze_panes = address(first, 1 + (named if named < 3 else 0))
    layout.sheet_view.tabSelected = True
    # The buttons go on the last row above the students, or a sort would move the points' row.
    bottom = last + rows_below if last + 1 == len(rows) else last
    layout.auto_filter.ref = str(Area(first - 1, 0, max(bottom, first), len(widths) - 1))
    layout.page_setup.orientation = "landscape"
    layout.print_title_rows = f"{header + 1}:{first}"


def _merges(grid: Grid) -> list[Area]:
    return [Area(down[0], across[0], down[-1], across[-1]) for down, across in grid.merged]


def _width(heading: str, sample: list[str]) -> float:
    """Leave room for the cells, and for the heading when it is wrapped over three lines."""
    needed = max(len(heading) / 3, *map(len, [*heading.split(), *sample, ""]))
    return round(min(max(needed + 3, 9), 40), 1)


def _fill(
    book: Book, name: str, grid: Grid, mark: str, looks: Mapping[int, Look], texts: set[int]
) -> None:
    """Put the grid into a sheet. `looks` is by row, and `texts` are the columns that stay text."""
    plain = Look()

    @cache
    def ending(text: str, is_text: bool, look: Look) -> str:
        text = _NO_LONGER_LIVE if text == ALL_WELL else text  # only values are taken over
        value, number_format = (text, TEXT) if is_text else _typed(text, mark, grid.format == "csv")
        is_centred = bool(looks) and not is_text and (len(text) < 13 or value != text)
        align = "center" if is_centred else look.align
        style = book.styles.of(look._replace(number_format=number_format, align=align))
        return after_address(value, style, book.shared_strings)

    columns = [(letters(at), at in texts) for at in range(max(map(len, grid.rows), default=0))]
    rows = []
    for at, row in enumerate(progress(grid.rows, "Making the workbook", len(grid.rows))):
        look, number = looks.get(at, plain), at + 1
        cells = [
            f'<c r="{column}{number}"{ending(text, is_text or look is HEADING, look)}'
            for text, (column, is_text) in zip(row, columns, strict=True)
            if text or look is not plain
        ]
        height = 62 if look is HEADING and max(map(len, row)) > 18 else 34
        rows.append(row_xml(at, cells, height if look is HEADING else 0))
    frame = book.package.read(book.sheets[name] or "")
    book.put_sheet(name, frame, (len(rows), len(columns)), lambda: rows)


def _typed(text: str, decimal_mark: str, is_csv: bool) -> tuple[Value, str]:
    """Return the value that a cell's text stands for, and its number format."""
    if not is_csv:
        if text in ("TRUE", "FALSE"):
            return text == "TRUE", "General"
        if _DATE.fullmatch(text):
            with suppress(ValueError):  # A text such as 2026-13-45 stays a text.
                day = to_excel(datetime.fromisoformat(text))  # type: ignore[no-untyped-call]
                return day, "yyyy-mm-dd hh:mm:ss" if " " in text else "yyyy-mm-dd"
    entry = read_entry(text, decimal_mark)
    is_number = any(map(str.isdigit, text)) and (is_csv or _PLAIN_NUMBER.fullmatch(text))
    if entry.state is not State.SCORED or not is_number or _CODE.match(text):
        return text, "General"
    if entry.is_percent:
        return float(f"{entry.amount / 100:.15g}"), "0%" if entry.amount % 1 == 0 else "0.00%"
    return entry.amount, "General"
