"""Reads OpenDocument spreadsheets."""

import re
from collections import defaultdict
from functools import partial
from xml.parsers import expat

from bayesgrade_xl.spreadsheet.archive import Archive
from bayesgrade_xl.spreadsheet.grid import (
    MOST_COLUMNS,
    UNCALCULATED,
    Formula,
    Grid,
    Tab,
    check_size,
    squared,
)
from bayesgrade_xl.spreadsheet.number_formats import duration, iso_date, percentage, plain

CONTENT = "content.xml"

_CELLS = ("table:table-cell", "table:covered-table-cell")
_NOTES_AND_DRAWINGS = ("office:annotation", "draw:frame", "draw:custom-shape", "table:shapes")
_SPACING = {"text:s": " ", "text:tab": "\t", "text:line-break": "\n"}
_TIME = re.compile(r"PT(\d+)H(\d+)M([\d.]+)S")
_PADDED = re.compile(r"0\d+")
_REFERENCE = re.compile(r"\[\$?([^\[\]]*?)\.([$\w]+)(?::[^\[\]]*?\.([$\w]+))?\]")


def tabs(archive: Archive) -> dict[str, Tab]:
    book = _Book(archive)
    parser = expat.ParserCreate()
    parser.buffer_text, parser.CharacterDataHandler = True, book.pieces.append
    parser.StartElementHandler, parser.EndElementHandler = book.start, book.end
    archive.feed(CONTENT, parser)
    return {name: Tab(name not in book.hidden, partial(book.grid, name)) for name in book.rows}


def _count(attributes: dict[str, str], name: str) -> int:
    return max(int(attributes.get(f"table:number-{name}", 1)), 1)


def _is_hidden(attributes: dict[str, str]) -> bool:
    return attributes.get("table:visibility", "visible") != "visible"


def _in_excels_notation(formula: str) -> str:
    """Turn `of:=SUM([.B2:.C2];1)` into `SUM(B2:C2,1)`."""

    def reference(found: re.Match[str]) -> str:
        return f"{found[1]}!" * bool(found[1]) + ":".join(filter(None, found.groups()[1:]))

    return _REFERENCE.sub(reference, formula.partition("=")[2][:8192]).replace(";", ",")


def _text(cell: dict[str, str], shown: str) -> str:
    """Return a cell's text, from its stored value and not from the rounded one on show."""
    kind = cell.get("office:value-type")
    if cell.get("calcext:value-type") == "error":
        return shown if shown.startswith("#") else "#VALUE!"
    if kind == "percentage":
        return percentage(float(cell["office:value"]))
    if kind in ("float", "currency"):
        value = float(cell["office:value"])
        if "table:formula" in cell and shown.startswith(("#", "Err:")) and shown.strip("#"):
            return shown
        if shown.endswith("%"):  # a sign that the format adds, without scaling
            return f"{plain(value)}%"
        return shown if _PADDED.fullmatch(shown) and float(shown) == value else plain(value)
    if kind == "date":
        return iso_date(cell["office:date-value"])
    if kind == "time" and (time := _TIME.fullmatch(cell["office:time-value"])):
        return duration((int(time[1]) * 3600 + int(time[2]) * 60 + float(time[3])) / 86400)
    if kind == "boolean":
        return cell["office:boolean-value"].upper()
    return shown or cell.get("office:string-value", "")


class _Book:
    """Collects every sheet's cells. Empty ones take no room, however often they repeat."""

    def __init__(self, archive: Archive) -> None:
        self._path, self._data = archive.path, archive.data
        self.rows: dict[str, list[list[str]]] = {}
        self.hidden: set[str] = set()
        self.pieces: list[str] = []
        self._merged: dict[str, list[tuple[range, range]]] = {}
        self._formulas: dict[str, dict[tuple[int, int], Formula]] = defaultdict(dict)
        self._hidden_rows: dict[str, set[int]] = defaultdict(set)
        self._hidden_columns: dict[str, set[int]] = defaultdict(set)
        self._is_row_hidden = False
        self._hiding_styles: set[str] = set()
        self._style = self._sheet = ""
        self._cell: dict[str, str] = {}
        self._cells: list[str] = []
        self._paragraphs: list[str] = []
        self._row = self._column = self._repeats = self._drawing_depth = self._stored = 0

    def grid(self, name: str) -> Grid:
        rows = squared(self._path, self.rows[name])
        return Grid(self._path, self._data, "ods", rows, name)._replace(
            merged=self._merged[name],
            formulas=self._formulas[name],
            hidden_rows=self._hidden_rows[name],
            hidden_columns=self._hidden_columns[name],
        )

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _NOTES_AND_DRAWINGS or self._drawing_depth:
            self._drawing_depth += tag in _NOTES_AND_DRAWINGS
        elif tag in _CELLS:
            self._cell, self._paragraphs = attributes, []
        elif tag == "text:p":
            self.pieces.clear()
        elif tag in _SPACING:
            self.pieces.append(_SPACING[tag] * min(int(attributes.get("text:c", 1)), 100))
        elif tag == "table:table-row":
            self._cells, self._column = [], 0
            self._repeats = _count(attributes, "rows-repeated")
            self._is_row_hidden = _is_hidden(attributes)
        elif tag == "table:table-column":
            first = self._column
            self._column = min(first + _count(attributes, "columns-repeated"), MOST_COLUMNS)
            if _is_hidden(attributes):
                self._hidden_columns[self._sheet].update(range(first, self._column))
        elif tag == "table:table":
            self._sheet, self._row, self._column = attributes.get("table:name", ""), 0, 0
            self.rows[self._sheet], self._merged[self._sheet] = [], []
            if attributes.get("table:style-name") in self._hiding_styles:
                self.hidden.add(self._sheet)
        elif tag == "style:style":
            self._style = attributes.get("style:name", "")
        elif tag == "style:table-properties" and attributes.get("table:display") == "false":
            self._hiding_styles.add(self._style)

    def end(self, tag: str) -> None:
        if self._drawing_depth:
            self._drawing_depth -= tag in _NOTES_AND_DRAWINGS
        elif tag == "text:p":
            self._paragraphs.append("".join(self.pieces))
        elif tag in _CELLS:
            self._end_cell(self._cell)
        elif tag == "table:table-row":
            self._end_row()

    def _end_cell(self, cell: dict[str, str]) -> None:
        repeats = _count(cell, "columns-repeated")
        text = _text(cell, "\n".join(self._paragraphs))
        has_value = text or self._paragraphs or "office:value-type" in cell
        if "table:formula" in cell and not has_value:
            text = UNCALCULATED
        if text:
            check_size(self._path, 1, self._column + repeats)
            self._cells += [""] * (self._column - len(self._cells)) + [text] * repeats
            if formula := _in_excels_notation(cell.get("table:formula", "")):
                at = self._row, self._column
                self._formulas[self._sheet][at] = Formula(formula, *at)
            high, wide = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if high * wide > 1:
                area = range(self._row, self._row + high), range(self._column, self._column + wide)
                self._merged[self._sheet].append(area)
        self._column += repeats

    def _end_row(self) -> None:
        if self._cells:
            rows = self.rows[self._sheet]
            # All the sheets are held at once, so they share the limit.
            self._stored += (self._row - len(rows)) * 8 + self._repeats * len(self._cells)
            check_size(self._path, self._row + self._repeats, len(self._cells), self._stored)
            rows += ([] for _ in range(self._row - len(rows)))
            rows += (self._cells.copy() for _ in range(self._repeats))
            if self._is_row_hidden:
                self._hidden_rows[self._sheet].update(range(self._row, len(rows)))
        self._row += self._repeats
