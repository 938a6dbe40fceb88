"""Reads xlsx and xlsm workbooks.

The sheet's XML is streamed here because the fast libraries hide what a grade depends on: which
numbers are percentages or padded ids, and which formulas have no stored value.
"""

import posixpath
import re
from functools import cache, cached_property, partial

from bayesgrade_xl.gradebook.formats.number_formats import Writer, plain, writer_for
from bayesgrade_xl.gradebook.formats.package import Attributes, LocalNames, Package
from bayesgrade_xl.gradebook.grid import UNCALCULATED, Grid, Tab, squared
from bayesgrade_xl.gradebook.limits import check_size

_DIGITS = "0123456789"
_ESCAPE = re.compile(r"_x((?!d[89a-f])[0-9a-f]{4})_", re.IGNORECASE)
_TRUE = ("1", "true")


def tabs(package: Package) -> dict[str, Tab]:
    """Return the workbook's sheets by name, in order."""
    with package.guarded():
        book = _Book(package)
        return {
            sheet["name"]: Tab(
                sheet.get("state", "visible") == "visible",
                partial(book.read, sheet["name"], book.parts["worksheet"][sheet["id"]]),
            )
            for tag, sheet in book.elements
            if tag == "sheet" and sheet["id"] in book.parts["worksheet"]
        }


def linked_part(source: str, target: str) -> str:
    """Return the name of the part that a link in another part points to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), target)).lstrip("/")


def related(package: Package, part: str) -> dict[str, dict[str, str]]:
    """Return the parts that a part refers to, by their kind and then their id."""
    folder, name = posixpath.split(part)
    found: dict[str, dict[str, str]] = {}
    for tag, link in package.elements(posixpath.join(folder, "_rels", f"{name}.rels")):
        if tag == "Relationship":
            target = linked_part(part, link["Target"])
            found.setdefault(link["Type"].rpartition("/")[2], {})[link["Id"]] = target
    return found


@cache
def column_number(letters: str) -> int:
    """Return 0 for column A and 26 for AA."""
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError(letters)
    return sum((ord(each) - 64) * 26**at for at, each in enumerate(reversed(letters))) - 1


def _area(reference: str) -> tuple[range, range]:
    corners = [(each.rstrip(_DIGITS), each) for each in reference.split(":")]
    rows = [int(each[len(letters) :]) - 1 for letters, each in corners]
    columns = [column_number(letters) for letters, _ in corners]
    return range(rows[0], rows[-1] + 1), range(columns[0], columns[-1] + 1)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


class _Book:
    """What the sheets of one workbook share."""

    def __init__(self, package: Package) -> None:
        self.package = package
        [main] = related(package, "")["officeDocument"].values()
        self.parts = related(package, main)
        self.elements = package.elements(main)

    def is_set(self, tag: str, name: str) -> bool:
        return any(each == tag and found.get(name) in _TRUE for each, found in self.elements)

    @cached_property
    def strings(self) -> list[str]:
        strings: list[str] = []
        pieces: list[str] = []
        local = LocalNames()
        is_phonetic = False

        def start(tag: str, _: Attributes) -> None:
            nonlocal is_phonetic
            pieces.clear()
            if local[tag] == "si":
                strings.append("")
                is_phonetic = False
            elif local[tag] == "rPh":
                is_phonetic = True

        def end(tag: str) -> None:
            if local[tag] == "t" and not is_phonetic:
                strings[-1] += _unescaped("".join(pieces))

        for part in self.parts.get("sharedStrings", {}).values():
            if self.package.has(part):
                self.package.parse(part, start, pieces.append, end)
        return strings

    @cached_property
    def writers(self) -> dict[str | None, Writer]:
        """How each cell style writes a number, by the style's number."""
        codes: dict[str, str] = {}
        writers: list[Writer] = []
        from_1904 = self.is_set("workbookPr", "date1904")
        writer = cache(lambda number: writer_for(int(number), codes.get(number), from_1904))
        for part in self.parts.get("styles", {}).values():
            section = ""
            for tag, found in self.package.elements(part):
                if tag in ("numFmts", "cellStyleXfs", "cellXfs", "dxfs"):
                    section = tag
                elif (section, tag) == ("numFmts", "numFmt"):
                    codes[found["numFmtId"]] = found["formatCode"]
                elif (section, tag) == ("cellXfs", "xf"):
                    writers.append(writer(found.get("numFmtId", "0")))
        by_number: dict[str | None, Writer] = {str(at): each for at, each in enumerate(writers)}
        return by_number | {None: by_number.get("0", plain)}

    def text(self, kind: str | None, style: str | None, value: str) -> str:
        """Return the text of a cell's stored value."""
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
            return value[:19].replace("T", " ").removesuffix(" 00:00:00")
        writer = self.writers.get(style, plain)
        return value if writer is plain and value.isdigit() else writer(float(value))

    def read(self, name: str, part: str) -> Grid:
        path = self.package.path
        sheet = _Sheet(self)
        sheet.read(part)
        return Grid(
            path, self.package.data, "xlsx", squared(path, sheet.rows), name, merged=sheet.merged
        )


class _Sheet:
    """Collects a sheet's cells. Those that hold only formatting take no room."""

    def __init__(self, book: _Book) -> None:
        self._book = book
        self._width = 0
        self.rows: list[list[str]] = []
        self.merged: list[tuple[range, range]] = []

    def read(self, part: str) -> None:
        # These handlers run for every tag, so their state is in local variables.
        book, local, put = self._book, LocalNames(), self._put
        texts: dict[tuple[str | None, str | None, str], str] = {}
        formulas: list[tuple[int, int]] = []
        pieces: list[str] = []
        cell: Attributes = {}
        cells: list[str] = []
        row, column, is_phonetic = -1, -1, False

        def start(tag: str, attributes: Attributes) -> None:
            nonlocal cell, cells, row, column, is_phonetic
            tag = local[tag]
            if tag == "c":
                cell, address = attributes, attributes.get("r")
                column = column_number(address.rstrip(_DIGITS)) if address else column + 1
            elif tag == "v" or tag == "t":
                pieces.clear()
            elif tag == "row":
                row = int(attributes.get("r", row + 2)) - 1
                cell, cells, column = {}, [], -1
                pieces.clear()
            elif tag == "f" and cell is not outside:
                formulas.append((row, column))
                cells = put(row, column, UNCALCULATED)
            elif tag in ("is", "rPh"):
                is_phonetic = tag == "rPh"
            elif tag == "mergeCell":
                self.merged.append(_area(attributes["ref"]))

        def end(tag: str) -> None:
            nonlocal cell, cells
            tag = local[tag]
            if tag == "v":
                key = cell.get("t"), cell.get("s"), "".join(pieces)
                text = texts.get(key)
                if text is None:
                    text = texts[key] = book.text(*key)
                if text and cells and column == len(cells) < self._width:
                    cells.append(text)
                elif text or (key[0] in ("s", "str") and column < len(cells)):
                    cells = put(row, column, text)
            elif tag == "t" and cell is not outside and not is_phonetic and pieces:
                before = cells[column] if column < len(cells) else ""
                text = before.removeprefix(UNCALCULATED) + _unescaped("".join(pieces))
                cells = put(row, column, text)
            elif tag == "sheetData":
                cell = outside

        outside = cell
        book.package.parse(part, start, pieces.append, end)
        self._doubt_zeros(formulas)

    def _put(self, row: int, column: int, text: str) -> list[str]:
        """Store a text anywhere, and return its row."""
        if row < 0 or column < 0:
            raise ValueError(row, column)
        if row >= len(self.rows) or column >= self._width:
            self._width = max(self._width, column + 1)
            check_size(self._book.package.path, max(row + 1, len(self.rows)), self._width)
            self.rows += ([] for _ in range(row + 1 - len(self.rows)))
        cells = self.rows[row]
        cells += [""] * (column + 1 - len(cells))
        cells[column] = text
        return cells

    def _doubt_zeros(self, formulas: list[tuple[int, int]]) -> None:
        """Some programs store 0 for every formula, and ask Excel to work them out on opening."""
        values = {self.rows[row][column] for row, column in formulas}
        if values <= {"0", "0%"} and self._book.is_set("calcPr", "fullCalcOnLoad"):
            for row, column in formulas:
                self.rows[row][column] = UNCALCULATED
