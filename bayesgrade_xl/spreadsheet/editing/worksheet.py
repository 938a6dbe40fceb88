"""Edits one sheet as a stream. The cells that are not replaced keep their very bytes."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple
from xml.parsers import expat

from bayesgrade_xl.progress import progress
from bayesgrade_xl.spreadsheet.addresses import Area, column_of, letters
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.cells import Value
from bayesgrade_xl.spreadsheet.editing.package import (
    Content,
    Element,
    around_rows,
    ensure_child,
    new_child,
    parse,
    serialise,
)

_Tag = tuple[str, int, dict[str, str]]
"""An opening tag's name, first byte and attributes."""

_LONGEST_TAG = 100
_TAG_START = re.compile("</?")


class StoredCell(NamedTuple):
    """One cell, and the bytes that it takes up."""

    start: int
    end: int
    style: int
    is_filled: bool
    has_formula: bool


@dataclass(slots=True)
class _Row:
    """One row's bytes run from `start` to `end`, and its cells' from `first` to `last`."""

    attributes: dict[str, str]
    start: int
    end: int = 0
    first: int | None = None
    """None if the row is empty, and so perhaps written as a single tag."""
    last: int = 0
    cells: dict[int, StoredCell] = field(default_factory=dict)
    """By column, from right to left."""


class _RowIndex:
    """Finds where rows and cells lie in a sheet's XML, without holding the sheet in memory.

    It has the rows down to `last_row` and the one after, with their cells from `first_column` on.
    """

    def __init__(self, chunks: Iterable[bytes], first_column: int, last_row: int) -> None:
        self.rows: dict[int, _Row] = {}
        self.prefix = ""
        """What the sheet writes before each tag, such as `x:`."""
        self.start = self.end = 0
        """The bytes that all the rows take up."""
        self._first_column, self._last_row = first_column, last_row
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._before_rows
        offset, seam = 0, b""
        for chunk in chunks:
            if self._parser.StartElementHandler is not None:
                self._parser.Parse(chunk)
            elif not self.end:
                # A million formatted rows may follow, and all that matters is where they stop.
                # If the tag is found in a comment, the rest fails to parse and is reported.
                found = (seam + chunk).find(f"</{self.prefix}sheetData".encode())
                self.end = 0 if found < 0 else offset - len(seam) + found
            offset, seam = offset + len(chunk), chunk[-_LONGEST_TAG:]
        starts = [row.start for row in self.rows.values()]
        for row, end in zip(self.rows.values(), [*starts[1:], self.end], strict=False):
            row.end = end
        self.start = min(starts, default=self.end)

    def _before_rows(self, tag: str, _: dict[str, str]) -> None:
        if tag.rpartition(":")[2] == "sheetData":
            self.prefix = tag.removesuffix("sheetData")
            self._follow_rows()

    def _follow_rows(self) -> None:
        # These two run for every element of the sheet, so they do as little as they can.
        parser = self._parser
        data_tag, row_tag = self.prefix + "sheetData", self.prefix + "row"
        tags: list[_Tag] = []
        number = -1

        def start(tag: str, attributes: dict[str, str]) -> None:
            tags.append((tag, parser.CurrentByteIndex, attributes))

        def end(tag: str) -> None:
            nonlocal number
            if tag == row_tag and tags:
                _, offset, attributes = tags[0]
                above, number = number, int(attributes.get("r", number + 2)) - 1
                if number <= above:
                    raise ValueError("The rows are out of order.")
                row = self.rows[number] = _Row(attributes, offset)
                if len(tags) > 1:
                    row.first, row.last = tags[1][1], parser.CurrentByteIndex
                    self._locate(row, tags)
                tags.clear()
                if number > self._last_row:
                    parser.StartElementHandler = None
            elif tag == data_tag:
                self.end = parser.CurrentByteIndex
                parser.StartElementHandler = parser.EndElementHandler = None

        parser.StartElementHandler, parser.EndElementHandler = start, end

    def _locate(self, row: _Row, tags: list[_Tag]) -> None:
        cell_tag, formula_tag = self.prefix + "c", self.prefix + "f"
        end, is_filled, has_formula = row.last, False, False
        for tag, offset, attributes in reversed(tags):
            if tag != cell_tag:
                is_filled, has_formula = True, has_formula or tag == formula_tag
                continue
            if "r" not in attributes:
                _number_cells(each for name, _, each in tags if name == cell_tag)
            column = column_of(attributes["r"])
            if column < self._first_column:
                break
            style = int(attributes.get("s") or 0)
            row.cells[column] = StoredCell(offset, end, style, is_filled, has_formula)
            end, is_filled, has_formula = offset, False, False


def _number_cells(cells: Iterable[dict[str, str]]) -> None:
    """Give each cell that has no address the column after the previous cell's."""
    column = -1
    for attributes in cells:
        column = column_of(attributes["r"]) if "r" in attributes else column + 1
        attributes["r"] = letters(column)


class _Edit(NamedTuple):
    start: int
    end: int
    xml: bytes = b""


class Worksheet:
    """A sheet that can be changed from `first_column` on, and down to `last_row`."""

    def __init__(self, book: Book, name: str, first_column: int, last_row: int) -> None:
        self.book, self.name = book, name
        self.part = book.sheets[name] or ""
        self._content = _in_utf8(book.package.parts[self.part])
        chunks = progress(self._content(), "Preparing the workbook")
        self._index = _RowIndex(chunks, first_column, last_row)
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
        cell = self.cells(row).get(column)
        return cell.style if cell else 0

    @property
    def merges(self) -> list[Area]:
        return [Area.at(each.get("ref", "")) for each in self.frame.iter("{*}mergeCell")]

    def write(self, row: int, column: int, value: Value, style: int = 0) -> None:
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
        self.book.package.put(self.part, lambda: _spliced(self._content(), self._edits(head, tail)))

    def _edits(self, head: bytes, tail: bytes) -> Iterator[_Edit]:
        yield _Edit(0, self._index.start, head)
        rows = self._index.rows
        numbers = sorted(rows)
        starts = [*(rows[number].start for number in numbers), self._index.end]
        for number in progress(sorted(self._new), "Writing the workbook", len(self._new)):
            gap = starts[bisect(numbers, number)]
            row = rows.get(number) or _Row({"r": str(number + 1)}, gap, gap)
            cells = sorted(self._new[number].items())
            # `spans` is only a hint at the row's last column, which is no longer true.
            kept = {key: escape(to) for key, to in row.attributes.items() if key != "spans"}
            opening = "<row" + "".join(f' {key}="{to}"' for key, to in kept.items()) + ">"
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
        yield _Edit(self._index.end, 1 << 62, tail)

    def _encoded(self, xml: str) -> bytes:
        prefix = self._index.prefix
        return (_TAG_START.sub(rf"\g<0>{prefix}", xml) if prefix else xml).encode()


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
