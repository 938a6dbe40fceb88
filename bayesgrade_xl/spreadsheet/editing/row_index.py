"""Finds where a sheet's rows and cells lie in its XML, without holding the sheet in memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.parsers import expat

from bayesgrade_xl.spreadsheet.addresses import column_of, letters

_LONGEST_TAG = 100


class StoredCell(NamedTuple):
    """One cell, and the bytes that it takes up."""

    start: int
    end: int
    style: int
    is_filled: bool
    has_formula: bool


@dataclass(slots=True)
class Row:
    """One row's bytes run from `start` to `end`, and its cells' from `first` to `last`."""

    attributes: dict[str, str]
    start: int
    end: int = 0
    first: int | None = None
    """None if the row is empty, and so perhaps written as a single tag."""
    last: int = 0
    cells: dict[int, StoredCell] = field(default_factory=dict)
    """By column, from right to left."""


class RowIndex:
    """The rows down to `last_row` and the one after, with their cells from `first_column` on."""

    def __init__(self, chunks: Iterable[bytes], first_column: int, last_row: int) -> None:
        self.rows: dict[int, Row] = {}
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
        data_tag, row_tag, cell_tag, formula_tag = (
            self.prefix + tag for tag in ("sheetData", "row", "c", "f")
        )
        tags: list[tuple[str, int, dict[str, str]]] = []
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
                row = self.rows[number] = Row(attributes, offset)
                if len(tags) > 1:
                    row.first, row.last = tags[1][1], parser.CurrentByteIndex
                    self._locate(row, tags, cell_tag, formula_tag)
                tags.clear()
                if number > self._last_row:
                    parser.StartElementHandler = None
            elif tag == data_tag:
                self.end = parser.CurrentByteIndex
                parser.StartElementHandler = parser.EndElementHandler = None

        parser.StartElementHandler, parser.EndElementHandler = start, end

    def _locate(
        self, row: Row, tags: list[tuple[str, int, dict[str, str]]], cell_tag: str, formula_tag: str
    ) -> None:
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
