"""A new sheet. openpyxl lays it out, and its rows are streamed in.

openpyxl cannot store a formula together with its value, and is several times slower over cells.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import openpyxl
from openpyxl.worksheet.cell_range import MultiCellRange
from openpyxl.worksheet.worksheet import Worksheet as Layout

from bayesgrade_xl.spreadsheet.addresses import Area, letters
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.cells import Value
from bayesgrade_xl.spreadsheet.editing.package import Content, Element, ensure_child, parse
from bayesgrade_xl.spreadsheet.editing.worksheet import around_rows


def lay_out(layout: Layout, widths: Sequence[float], merges: Iterable[Area]) -> Layout:
    """Give one of openpyxl's sheets its column widths and merged cells."""
    for column, width in enumerate(widths):
        layout.column_dimensions[letters(column)].width = width
    layout.merged_cells = MultiCellRange(" ".join(map(str, merges)))
    return layout


def new_layout(widths: Sequence[float] = (), merges: Iterable[Area] = ()) -> Layout:
    """Return the layout of a sheet that is to be added to an existing workbook."""
    return lay_out(openpyxl.Workbook().worksheets[0], widths, merges)


def frame_of(book: Book, layout: Layout) -> Element:
    """Return a `new_layout` as the XML of a sheet of `book`, which has no rows yet."""
    assert layout.parent is not None
    return parse(book.borrow(layout.parent, "xl/worksheets/sheet1.xml"))


def with_rows(
    frame: Element, height: int, width: int, rows: Callable[[], Iterable[str]]
) -> Content:
    """Return a sheet's part, given its size and a function that yields its rows' XML."""
    size = Area(0, 0, max(height - 1, 0), max(width - 1, 0))
    ensure_child(frame, "dimension").set("ref", str(size))
    head, tail = around_rows(frame)

    def chunks() -> Iterator[bytes]:
        yield head
        yield from map(str.encode, rows())
        yield tail

    return chunks


def styled_cells(book: Book, row: int, cells: Iterable[tuple[Value, int]]) -> Iterator[str]:
    """Yield the XML of a row's cells, from each one's value and format."""
    for column, (value, style) in enumerate(cells):
        if style or value not in (None, ""):
            yield book.cell_xml(row, column, value, style)


def row_xml(row: int, cells: Iterable[str], height: float | None = None) -> str:
    """Return a row's XML, from that of its cells."""
    tall = f' ht="{height}" customHeight="1"' if height else ""
    return f'<row r="{row + 1}"{tall}>{"".join(cells)}</row>'
