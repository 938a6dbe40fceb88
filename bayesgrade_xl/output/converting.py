"""Makes an xlsx workbook of a gradebook that came in another format, cell for cell."""

import datetime
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import count

from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import Sheet, State
from bayesgrade_xl.progress import progress
from bayesgrade_xl.spreadsheet.archive import Package
from bayesgrade_xl.spreadsheet.editing.book import ALL_WELL, FILTER_NAME, PROBLEM, Book
from bayesgrade_xl.spreadsheet.editing.cells import Area, Value, after_address, letters, on_sheet
from bayesgrade_xl.spreadsheet.editing.new_sheet import NewSheet
from bayesgrade_xl.spreadsheet.editing.package import Content
from bayesgrade_xl.spreadsheet.editing.styles import HEADING, TEXT, Look
from bayesgrade_xl.spreadsheet.grid import Grid, Tab
from bayesgrade_xl.spreadsheet.reading import tabs_of

_PREAMBLE = Look(fill="E8ECF4")
_CODE = re.compile(r"\s*(\+|0\d|\d{16})")  # a phone number or an id, which must keep its digits
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?%?")
_DATE = re.compile(r"(19(?!00)|20)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d)?")
_DAY_ZERO = datetime.datetime(1899, 12, 30)
_NOT_IN_TABS = re.compile(r"[][:*?/\\\x00-\x1f]|^'|'$")
_ROWS_SAMPLED = 200
_NO_LONGER_LIVE = f"{PROBLEM}this sheet has lost its formulas. Export it again."


def as_workbook(sheet: Sheet, name: str = "Grades", rows_below: int = 0) -> tuple[Book, str]:
    """Return the gradebook's own workbook or a new one, and the name of its sheet there.

    Args:
        sheet: The gradebook.
        name: What to call the sheet of a text file, which has no name of its own.
        rows_below: How many empty rows under the students a new filter takes in.
    """
    grid = sheet.grid
    if grid.format == "xlsx":
        return Book(grid.data), grid.sheet or ""
    book, own_name = Book(), ""
    is_csv = grid.format == "csv"
    tabs = {name: Tab(True, lambda: grid)} if is_csv else tabs_of(grid.path, grid.data)
    for title, tab in tabs.items():
        tab_name = unused_name(book, title)
        if title == (grid.sheet or name):
            own_name = tab_name
            _add_gradebook(book, own_name, sheet, rows_below)
        else:
            other = tab.read()
            content = _filled(book, _frame_for(book, other), other, ".", {}, set())
            book.put_sheet(tab_name, content, hidden=not tab.is_visible)
    book.open_on(own_name)
    return book, own_name


def reporting_damage(grid: Grid) -> AbstractContextManager[None]:
    """Explain a fault in a part of the workbook that reading the scores did not touch."""
    return Package(grid.path, grid.data).guarded() if grid.format == "xlsx" else nullcontext()


def what_is_lost(grid: Grid) -> list[str]:
    """Return a notice, if the file may hold more than a new workbook can take over."""
    if grid.format not in ("xls", "ods"):
        return []
    return [
        f"{grid.path.name} is an {grid.format} file, so its copy is an xlsx. That has the values "
        "of every sheet, but no formulas, formatting, notes or charts. To keep those, save the "
        "gradebook as xlsx first."
    ]


def unused_name(book: Book, wanted: str) -> str:
    """Return the nearest name that Excel allows for a further sheet."""
    taken = {name.casefold() for name in book.sheets}
    stem = _NOT_IN_TABS.sub("_", wanted[:31]) or "Sheet"
    choices = (stem if number == 1 else f"{stem[:25]} ({number})" for number in count(1))
    return next(name for name in choices if name.casefold() not in taken)


def _add_gradebook(book: Book, name: str, sheet: Sheet, rows_below: int) -> None:
    grid, layout = sheet.grid, sheet.layout
    identity = set(layout.identity.values())
    first = min(layout.student_rows, default=len(grid.rows))
    last = max(layout.student_rows, default=first - 1)
    new = _frame_for(book, grid)
    widths = [
        _width(heading, [row[at] for row in grid.rows[first : first + _ROWS_SAMPLED]])
        for at, heading in enumerate(grid.rows[layout.header_row])
    ]
    # So that an id typed later keeps its zeros too.
    text, score = book.styles.of(Look(TEXT)), book.styles.of(Look(align="center"))
    new.set_columns(widths, [text if at in identity else score for at in range(len(widths))])
    named = layout.identity.get("name", layout.identity.get("last_name", 0))
    new.freeze(first, 1 + (named if named < 3 else 0))
    new.view.set("tabSelected", "1")
    # The buttons go on the last row above the students, or a sort would move the points' row.
    roster = Area(
        first - 1, 0, max(last + rows_below * (last + 1 == len(grid.rows)), first), len(widths) - 1
    )
    new.filter(roster)
    new.print_to_width(0, "landscape")
    looks = dict.fromkeys(range(layout.header_row, first), _PREAMBLE) | {layout.header_row: HEADING}
    book.put_sheet(name, _filled(book, new, grid, sheet.decimal_mark, looks, identity))
    book.define(FILTER_NAME, on_sheet(name, roster.fixed), name)
    book.define("_xlnm.Print_Titles", on_sheet(name, f"${layout.header_row + 1}:${first}"), name)


def _frame_for(book: Book, grid: Grid) -> NewSheet:
    new = NewSheet(book, len(grid.rows), max(map(len, grid.rows), default=0))
    new.merge([Area(rows[0], across[0], rows[-1], across[-1]) for rows, across in grid.merged])
    return new


def _width(heading: str, sample: list[str]) -> float:
    """Headings wrap, so a column needs room for their longest word, or a third of them."""
    needed = max(len(heading) / 3, *map(len, [*heading.split(), *sample, ""]))
    return round(min(max(needed + 3, 9), 40), 1)


def _filled(
    book: Book, new: NewSheet, grid: Grid, mark: str, looks: Mapping[int, Look], texts: set[int]
) -> Content:
    """Return the sheet with the grid in it. `looks` is by row, and `texts` are columns."""
    plain = Look()

    @cache
    def ending(text: str, is_text: bool, look: Look) -> str:
        text = _NO_LONGER_LIVE if text == ALL_WELL else text  # only values are taken over
        value, number_format = (text, TEXT) if is_text else _typed(text, mark, grid.format == "csv")
        is_centred = bool(looks) and not is_text and (len(text) < 13 or value != text)
        look = look._replace(
            number_format=number_format, align="center" if is_centred else look.align
        )
        return after_address(value, book.styles.of(look))

    # Formats are added as cells are met, so the rows cannot wait until the file is saved.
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
        tall = f' ht="{height}" customHeight="1"' if look is HEADING else ""
        rows.append(f'<row r="{number}"{tall}>{"".join(cells)}</row>')
    return new.content(lambda: rows)


def _typed(text: str, decimal_mark: str, is_csv: bool) -> tuple[Value, str]:
    """Return the value that a cell's text stands for, and its number format."""
    if not is_csv:
        if text in ("TRUE", "FALSE"):
            return text == "TRUE", "General"
        if _DATE.fullmatch(text) and (day := _day_number(text)):
            return day, "yyyy-mm-dd hh:mm:ss" if " " in text else "yyyy-mm-dd"
    entry = read_entry(text, decimal_mark)
    is_number = any(map(str.isdigit, text)) and (is_csv or _PLAIN_NUMBER.fullmatch(text))
    if entry.state is not State.SCORED or not is_number or _CODE.match(text):
        return text, "General"
    if entry.is_percent:
        return float(f"{entry.amount / 100:.15g}"), "0%" if entry.amount % 1 == 0 else "0.00%"
    return entry.amount, "General"


def _day_number(text: str) -> float | None:
    try:
        return (datetime.datetime.fromisoformat(text) - _DAY_ZERO) / datetime.timedelta(days=1)
    except ValueError:
        return None
