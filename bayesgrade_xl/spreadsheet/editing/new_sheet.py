"""Writes a whole new sheet as a stream."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.cells import Area, Value, address, cell
from bayesgrade_xl.spreadsheet.editing.package import (
    Content,
    Element,
    ensure_child,
    new_child,
    parse,
    place_child,
)
from bayesgrade_xl.spreadsheet.editing.worksheet import around_rows

_ROWS_AT_A_TIME = 200


class NewSheet:
    """The frame of a new sheet, which `content` fills with rows."""

    def __init__(self, book: Book, rows: int, columns: int) -> None:
        self.frame = parse(f'<worksheet xmlns="{book.namespace}"/>'.encode())
        new_child(self.frame, "dimension", ref=Area(0, 0, max(rows - 1, 0), max(columns - 1, 0)))
        self.view = new_child(new_child(self.frame, "sheetViews"), "sheetView", workbookViewId=0)
        new_child(self.frame, "sheetData")

    def set_columns(self, widths: Sequence[float], styles: Sequence[int] = ()) -> None:
        """Set each column's width, and the format of whatever is typed into it."""
        for at, width in enumerate(widths):
            runs = ensure_child(self.frame, "cols", after="dimension sheetViews")
            style = styles[at] if styles else 0
            new_child(runs, "col", min=at + 1, max=at + 1, width=width, style=style, customWidth=1)

    def freeze(self, rows: int, columns: int) -> None:
        """Keep the top rows and the first columns in sight."""
        corner = address(rows, columns)
        pane = new_child(self.view, "pane", xSplit=columns, ySplit=rows, topLeftCell=corner)
        pane.attrib.update({"activePane": "bottomRight", "state": "frozen"})

    def merge(self, areas: Sequence[Area]) -> None:
        """Merge cells."""
        for area in areas:
            merges = ensure_child(self.frame, "mergeCells", after="sheetData autoFilter")
            new_child(merges, "mergeCell", ref=area)

    def filter(self, area: Area) -> None:
        """Add the buttons that sort and filter."""
        place_child(self.frame, "autoFilter", after="sheetData").set("ref", str(area))

    def print_to_width(self, pages: int, orientation: str) -> Element:
        """Print on so many pages across, or as many as it takes at 0. Call this last."""
        if pages:
            new_child(place_child(self.frame, "sheetPr", after=""), "pageSetUpPr", fitToPage=1)
        return new_child(
            self.frame, "pageSetup", orientation=orientation, fitToWidth=pages or 1, fitToHeight=0
        )

    def content(self, rows: Callable[[], Iterable[str]]) -> Content:
        """Return the sheet's part, given what yields its rows' XML."""
        head, tail = around_rows(self.frame)

        def chunks() -> Iterator[bytes]:
            yield head
            remaining = iter(rows())
            while batch := list(islice(remaining, _ROWS_AT_A_TIME)):
                yield "".join(batch).encode()
            yield tail

        return chunks


def row_of(number: int, cells: Iterable[tuple[Value, int]], height: float | None = None) -> str:
    """Return a row's XML, from each cell's value and format."""
    xml = (
        cell(address(number, column), value, style)
        for column, (value, style) in enumerate(cells)
        if style or value not in (None, "")
    )
    tall = f' ht="{height}" customHeight="1"' if height else ""
    return f'<row r="{number + 1}"{tall}>{"".join(xml)}</row>'
