"""Edits one sheet as a stream. The cells that are not replaced keep their very bytes."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy
from html import escape
from typing import NamedTuple

from bayesgrade_xl.progress import progress
from bayesgrade_xl.spreadsheet.addresses import Area
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.cells import Value
from bayesgrade_xl.spreadsheet.editing.package import (
    Content,
    Element,
    ensure_child,
    new_child,
    parse,
    serialise,
)
from bayesgrade_xl.spreadsheet.editing.row_index import Row, RowIndex, StoredCell

_ROWS_GO_HERE = "ROWS-7f3a9c1e-GO-HERE"
_TAG_START = re.compile("</?")


class _Edit(NamedTuple):
    start: int
    end: int
    xml: bytes = b""


class Worksheet:
    """A sheet that can be changed from `first_column` on, and down to `last_row`."""

    def __init__(self, book: Book, name: str, first_column: int, last_row: int) -> None:
        self.book, self.name = book, name
        self.part = book.sheets[name] or ""
        self._content = _in_utf8(book.package.content(self.part))
        chunks = progress(self._content(), "Preparing the workbook")
        self._index = RowIndex(chunks, first_column, last_row)
        without_rows = _Edit(self._index.start, self._index.end)
        self.frame = parse(b"".join(_spliced(self._content(), [without_rows])))
        """All of the sheet but its rows: widths, merges, filters, rules. Changes are saved."""
        self._new: dict[int, dict[int, str]] = defaultdict(dict)
        self.written: dict[tuple[int, int], Value] = {}
        """The new values, by row and column."""

    def cells(self, row: int) -> dict[int, StoredCell]:
        """Return the cells that a row had, by column."""
        return self._index.rows[row].cells if row in self._index.rows else {}

    def style(self, row: int, column: int) -> int:
        """Return the format that a cell had."""
        cell = self.cells(row).get(column)
        return cell.style if cell else 0

    @property
    def merges(self) -> list[Area]:
        """The merged cells."""
        return [Area.at(each.get("ref", "")) for each in self.frame.iter("{*}mergeCell")]

    def write(self, row: int, column: int, value: Value, style: int = 0) -> None:
        """Put a value in a cell."""
        self._new[row][column] = self.book.cell_xml(row, column, value, style)
        self.written[row, column] = value

    def show_column(self, column: int, width: float) -> None:
        """Give a column its width, and bring it out of any hidden run of columns."""
        runs = ensure_child(self.frame, "cols", after="sheetPr dimension sheetViews sheetFormatPr")
        number = column + 1
        for run in runs.findall("{*}col"):
            low, high = _ends(run)
            if low <= number <= high:
                for first, last in ((low, number - 1), (number + 1, high)):
                    if first <= last:
                        runs.append(rest := deepcopy(run))
                        rest.attrib.update({"min": str(first), "max": str(last)})
                runs.remove(run)
        new_child(runs, "col", min=number, max=number, width=width, customWidth=1)
        runs[:] = sorted(runs.findall("{*}col"), key=_ends)

    def finish(self) -> None:
        """Hand the edited sheet back to the workbook."""
        for size in self.frame.iterfind("{*}dimension"):
            old = Area.at(size.get("ref", "A1"))
            bottom = max([old.bottom, *self._new, *self._index.rows])
            right = max([old.right, *map(max, self._new.values())])
            size.set("ref", str(Area(min([old.top, *self._new]), old.left, bottom, right)))
        head, tail = around_rows(self.frame)

        def edits() -> Iterator[_Edit]:
            yield _Edit(0, self._index.start, head)
            yield from self._row_edits()
            yield _Edit(self._index.end, 1 << 62, tail)

        self.book.package.put(self.part, lambda: _spliced(self._content(), edits()))

    def _row_edits(self) -> Iterator[_Edit]:
        rows = self._index.rows
        numbers = sorted(rows)
        starts = [*(rows[number].start for number in numbers), self._index.end]
        for number in progress(sorted(self._new), "Writing the workbook", len(self._new)):
            gap = starts[bisect(numbers, number)]
            row = rows.get(number) or Row({"r": str(number + 1)}, gap, gap)
            cells = sorted(self._new[number].items())
            # `spans` is only a hint at the row's last column, which is no longer true.
            kept = (
                f' {key}="{escape(to)}"' for key, to in row.attributes.items() if key != "spans"
            )
            opening = f"<row{''.join(kept)}>"
            if row.first is None:
                whole = f"{opening}{''.join(xml for _, xml in cells)}</row>"
                yield _Edit(row.start, row.end, self._encoded(whole))
                continue
            yield _Edit(row.start, row.first, self._encoded(opening))
            ahead = list(row.cells.items())
            for column, xml in cells:
                while ahead and ahead[-1][0] < column:
                    ahead.pop()
                start = ahead[-1][1].start if ahead else row.last
                end = row.cells[column].end if column in row.cells else start
                yield _Edit(start, end, self._encoded(xml))

    def _encoded(self, xml: str) -> bytes:
        prefix = self._index.prefix
        return (_TAG_START.sub(rf"\g<0>{prefix}", xml) if prefix else xml).encode()


def around_rows(frame: Element) -> tuple[bytes, bytes]:
    """Return the XML that comes before a sheet's rows, and after them."""
    rows = ensure_child(frame, "sheetData")
    rows[:], rows.text = [], _ROWS_GO_HERE
    head, _, tail = serialise(frame).partition(_ROWS_GO_HERE.encode())
    return head, tail


def _ends(run: Element) -> tuple[int, int]:
    return int(run.get("min", 0)), int(run.get("max", 0))


def _in_utf8(content: Content) -> Content:
    """Convert a sheet that is stored as UTF-16, since our edits are spliced in as UTF-8."""
    if b"\0" not in next(iter(content()))[:4]:
        return content
    recoded = serialise(parse(b"".join(content())))
    return lambda: [recoded]


def _spliced(chunks: Iterable[bytes], edits: Iterable[_Edit]) -> Iterator[bytes]:
    """Yield the chunks with the edits made. These are in order, and do not overlap."""
    waiting = iter(edits)
    edit = next(waiting, None)
    offset = resume = 0
    for chunk in chunks:
        pieces = []
        while edit and edit.start < offset + len(chunk):
            pieces += [chunk[max(resume - offset, 0) : edit.start - offset], edit.xml]
            resume, edit = edit.end, next(waiting, None)
        yield b"".join([*pieces, chunk[max(resume - offset, 0) :]])
        offset += len(chunk)
