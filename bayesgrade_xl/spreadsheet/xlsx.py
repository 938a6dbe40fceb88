"""Reads xlsx and xlsm workbooks.

The sheet's XML is streamed here because the fast libraries hide what a grade depends on: which
numbers are percentages or padded ids, and which formulas have no stored value.
"""

import posixpath
import re
from functools import cache, cached_property, partial
from xml.etree.ElementTree import Element

from bayesgrade_xl.spreadsheet.addresses import Area, column_of
from bayesgrade_xl.spreadsheet.archive import Archive, guarded
from bayesgrade_xl.spreadsheet.grid import (
    MOST_COLUMNS,
    UNCALCULATED,
    Formula,
    Grid,
    Tab,
    check_size,
    squared,
)
from bayesgrade_xl.spreadsheet.number_formats import Writer, iso_date, plain, writer_for

# openpyxl's `unescape` would also make half of a surrogate pair, which cannot be written out.
_ESCAPE = re.compile(r"_x((?!d[89a-f])[0-9a-f]{4})_", re.IGNORECASE)
_TRUE = ("1", "true")


def tabs(archive: Archive) -> dict[str, Tab]:
    found = {}
    with guarded(archive.path):
        book = _Book(archive)
        for sheet in book.root.iterfind("{*}sheets/{*}sheet"):
            name, is_visible = sheet.attrib["name"], sheet.get("state", "visible") == "visible"
            [link] = (value for key, value in sheet.items() if key.endswith("}id"))
            if part := book.parts["worksheet"].get(link):
                found[name] = Tab(is_visible, partial(book.read, name, part))
    return found


def linked_part(source: str, target: str) -> str:
    """Return the name of the part that a link in another part points to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), target)).lstrip("/")


def links_of(source: str) -> str:
    """Return the name of the part that lists another's links."""
    folder, name = posixpath.split(source)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _related(archive: Archive, part: str) -> dict[str, dict[str, str]]:
    """Return the parts that a part refers to, by their kind and then their id."""
    found: dict[str, dict[str, str]] = {}
    for link in (each.attrib for each in archive.tree(links_of(part))):
        kind = link["Type"].rpartition("/")[2]
        found.setdefault(kind, {})[link["Id"]] = linked_part(part, link["Target"])
    return found


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _rich_text(string: Element) -> str:
    """Join a string's runs, without the guide to pronunciation that may follow them."""
    pieces = (piece for run in string if not run.tag.endswith("}rPh") for piece in run.iter())
    return _unescaped("".join([each.text or "" for each in pieces if each.tag.endswith("}t")]))


class _Book:
    """What the sheets of one workbook share."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        [main] = _related(archive, "")["officeDocument"].values()
        self.parts = _related(archive, main)
        self.root = archive.tree(main)

    def is_set(self, tag: str, name: str) -> bool:
        return any(each.get(name) in _TRUE for each in self.root.iterfind(f"{{*}}{tag}"))

    @cached_property
    def strings(self) -> list[str]:
        parts = filter(self.archive.has, self.parts.get("sharedStrings", {}).values())
        return [_rich_text(each) for part in parts for each in self.archive.branches(part, 1)]

    @cached_property
    def writers(self) -> dict[str | None, Writer]:
        """How each cell style writes a number, by the style's number."""
        writers: dict[str | None, Writer] = {}
        from_1904 = self.is_set("workbookPr", "date1904")
        for styles in map(self.archive.tree, self.parts.get("styles", {}).values()):
            formats = styles.iterfind("{*}numFmts/{*}numFmt")
            codes = {each.get("numFmtId"): each.get("formatCode") for each in formats}
            for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                number = style.get("numFmtId", "0")
                writers[str(at)] = writer_for(int(number), codes.get(number), from_1904)
        return writers | {None: writers.get("0", plain)}

    def text(self, kind: str | None, style: str | None, value: str) -> str:
        if kind in ("str", "inlineStr"):
            return _unescaped(value)
        value = value.strip()
        if not value or kind == "e":
            return value
        if kind == "s":
            return self.strings[int(value)]
        if kind == "b":
            return "TRUE" if value in _TRUE else "FALSE"
        if kind == "d":
            return iso_date(value)
        writer = self.writers.get(style, plain)
        return value if writer is plain and value.isdigit() else writer(float(value))

    def read(self, name: str, part: str) -> Grid:
        path, sheet = self.archive.path, _Sheet(self)
        merged, hidden_columns = [], set[int]()
        with guarded(path):
            for element in self.archive.branches(part, 2):
                if element.tag.endswith("}row"):
                    sheet.add(element)
                elif element.tag.endswith("}mergeCell"):
                    top, left, bottom, right = Area.at(element.attrib["ref"])
                    merged.append((range(top, bottom + 1), range(left, right + 1)))
                elif element.tag.endswith("}col") and element.get("hidden") in _TRUE:
                    first, last = (int(element.attrib[each]) for each in ("min", "max"))
                    hidden_columns.update(range(max(first - 1, 0), min(last, MOST_COLUMNS)))
        # Some programs store 0 for every formula, and ask Excel to work them out on opening.
        results = {sheet.rows[row][column] for row, column in sheet.calculated}
        if results <= {"0", "0%"} and self.is_set("calcPr", "fullCalcOnLoad"):
            for row, column in sheet.calculated:
                sheet.rows[row][column] = UNCALCULATED
        return Grid(path, self.archive.data, "xlsx", squared(path, sheet.rows), name)._replace(
            merged=merged,
            formulas=sheet.formulas,
            hidden_rows=sheet.hidden_rows,
            hidden_columns=hidden_columns,
        )


class _Sheet:
    """Collects a sheet's rows. Cells that hold only formatting take no room."""

    def __init__(self, book: _Book) -> None:
        self._path, self._text = book.archive.path, cache(book.text)
        self._row, self._width = -1, 0
        self.rows: list[list[str]] = []
        self.formulas: dict[tuple[int, int], Formula] = {}
        self.calculated: list[tuple[int, int]] = []
        """The formulas that have a stored value."""
        self.hidden_rows: set[int] = set()
        self._filled_down: dict[str | None, Formula] = {}

    def add(self, row: Element) -> None:
        self._row = int(row.get("r", self._row + 2)) - 1
        if self._row < 0:
            raise ValueError(self._row)
        cells = self.rows[self._row] if self._row < len(self.rows) else []
        value, text_of = row.tag.removesuffix("row") + "v", self._text
        column = -1
        for cell in row:
            address = cell.get("r")
            column = column_of(address) if address else column + 1
            if len(cell) == 1 and (stored := cell.findtext(value)):
                text = text_of(cell.get("t"), cell.get("s"), stored)
            elif not (text := self._formula_or_inline(cell, column, value.removesuffix("v"))):
                continue
            if column == len(cells):
                cells.append(text)
            else:
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
        if cells:
            if row.get("hidden") in _TRUE:
                self.hidden_rows.add(self._row)
            self._width = max(self._width, len(cells))
            check_size(self._path, max(self._row + 1, len(self.rows)), self._width)
            self.rows += ([] for _ in range(self._row + 1 - len(self.rows)))
            self.rows[self._row] = cells

    def _formula_or_inline(self, cell: Element, column: int, namespace: str) -> str:
        if (inline := cell.find(namespace + "is")) is not None:
            return _rich_text(inline)
        stored, kind = cell.findtext(namespace + "v"), cell.get("t")
        text = self._text(kind, cell.get("s"), stored or "")
        if (element := cell.find(namespace + "f")) is None:
            return text
        formula = Formula(element.text or "", self._row, column)
        if element.get("t") == "shared":
            formula = self._filled_down.setdefault(element.get("si"), formula)
        self.formulas[self._row, column] = formula
        if text:
            self.calculated.append((self._row, column))
        return text if text or (stored is not None and kind in ("s", "str")) else UNCALCULATED
