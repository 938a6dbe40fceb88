"""A workbook's sheets, its names, its formats and the formulas that it holds.

openpyxl lays a new sheet out, and its rows are streamed in: openpyxl cannot store a formula
together with its value, and is several times slower over cells.
"""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, count
from typing import Self

import openpyxl
from lxml import etree
from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.worksheet.cell_range import MultiCellRange
from openpyxl.worksheet.worksheet import Worksheet as Layout
from openpyxl.xml.constants import ARC_STYLE, SHEET_MAIN_NS

from bayesgrade_xl.spreadsheet.addresses import Area, address, letters, sheet_of
from bayesgrade_xl.spreadsheet.editing.cells import Value, after_address, row_xml, text_xml
from bayesgrade_xl.spreadsheet.editing.package import (
    CONTENT_TYPES,
    Element,
    Package,
    around_rows,
    ensure_child,
    new_child,
    parse,
)
from bayesgrade_xl.spreadsheet.editing.styles import Styles

Rows = Callable[[], Iterable[str]]
FILTER_NAME = "_xlnm._FilterDatabase"

_SUFFIXES = {
    "sheet.macroEnabled.main+xml": ".xlsm",
    "spreadsheetml.template.main+xml": ".xltx",
    "template.macroEnabled.main+xml": ".xltm",
}
_BEFORE_NAMES = "sheets functionGroups externalReferences"
_NOT_IN_SHEET_NAMES = re.compile(r"[][:*?/\\\x00-\x1f]|^'|'$")


class Book:
    def __init__(self, data: bytes) -> None:
        self.package = Package(data)
        self._part, *_ = self.package.related("", "officeDocument").values()
        self.shared_strings: dict[str, int] | None = None
        """The number of each text in a new workbook. None if it was read from a file."""

    @classmethod
    def new(cls, layout: openpyxl.Workbook) -> Self:
        """Start from a workbook that openpyxl has laid out, and whose cells are still empty."""
        book = cls(_saved(layout))
        # The properties hold the time of writing, and the same input should give the same bytes.
        for kind in ("core-properties", "extended-properties"):
            book.package.remove("", kind)
        book.styles.put_fonts_in_order()
        strings = book.shared_strings = dict[str, int]()

        def listing() -> list[bytes]:
            entries = "".join(f"<si>{text_xml(text)}</si>" for text in strings)
            return [f'<sst xmlns="{SHEET_MAIN_NS}">{entries}</sst>'.encode()]

        book.package.remove(book._part, "sharedStrings")
        book.package.add(book._part, "sharedStrings", listing)
        return book

    def _borrow(self, other: openpyxl.Workbook, part: str) -> bytes:
        """Return a part that openpyxl writes, in this workbook's ordinary or "strict" namespace."""
        namespace = etree.QName(self.package.read(self._part)).namespace or ""
        xml = b"".join(Package(_saved(other)).parts[part]())
        return xml.replace(SHEET_MAIN_NS.encode(), namespace.encode())

    def cell_xml(self, row: int, column: int, value: Value, style: int) -> str:
        return f'<c r="{address(row, column)}"{after_address(value, style, self.shared_strings)}'

    def styled_row(self, row: int, cells: Sequence[tuple[Value, int]], height: float = 0) -> str:
        """Return a row's XML, from each cell's value and format."""
        xml = (
            self.cell_xml(row, column, value, style)
            for column, (value, style) in enumerate(cells)
            if style or value not in (None, "")
        )
        return row_xml(row, xml, height)

    @cached_property
    def styles(self) -> Styles:
        part = next(iter(self.package.related(self._part, "styles").values()), None)
        if part is None:
            plain = self._borrow(openpyxl.Workbook(), ARC_STYLE)
            _, part = self.package.add(self._part, "styles", lambda: [plain])
        return Styles(self.package.edit(part))

    @property
    def sheets(self) -> dict[str, str | None]:
        """Each sheet's part, in the order of the tabs. A sheet that is only a chart has none."""
        parts = self.package.related(self._part, "worksheet")
        link = f"{{{self.package.link_namespace}}}id"
        return {
            sheet.get("name", ""): parts.get(sheet.get(link, ""))
            for sheet in self.package.read(self._part).iterfind("{*}sheets/{*}sheet")
        }

    @property
    def suffix(self) -> str:
        """The only extension under which Excel opens it."""
        types = self.package.read(CONTENT_TYPES)
        kinds = " ".join(each.get("ContentType", "") for each in types)
        return next((suffix for kind, suffix in _SUFFIXES.items() if kind in kinds), ".xlsx")

    def formulas_in(self, sheet: str) -> Iterator[tuple[Area, str]]:
        """Yield each cell that has a formula. A shared one reads as it does in its first cell."""
        part = self.sheets[sheet]
        parser = etree.XMLPullParser(tag="{*}row", resolve_entities=False, huge_tree=True)
        shared: dict[str | None, str] = {}
        for chunk in self.package.parts[part]() if part else ():
            parser.feed(chunk)
            for _, row in parser.read_events():
                for cell in row.iterfind("{*}c[@r]"):
                    for formula in cell.iterfind("{*}f"):
                        group = formula.get("si")
                        shared[group] = formula.text or shared.get(group, "")
                        yield Area.at(cell.get("r", "")), shared[group]
                row.clear()

    def frame_of(self, layout: openpyxl.Workbook) -> Element:
        """Return openpyxl's only sheet as the XML of a sheet for this workbook, without rows."""
        return parse(self._borrow(layout, "xl/worksheets/sheet1.xml"))

    def put_sheet(
        self, name: str, frame: Element, size: tuple[int, int], rows: Rows, *, hidden: bool = False
    ) -> None:
        """Replace a sheet, or add it last, since defined names refer to sheets by position."""
        height, width = size
        extent = Area(0, 0, max(height - 1, 0), max(width - 1, 0))
        ensure_child(frame, "dimension").set("ref", str(extent))
        head, tail = around_rows(frame)

        def content() -> Iterable[bytes]:
            return chain([head], map(str.encode, rows()), [tail])

        if part := self.sheets.get(name):
            self.package.put(part, content)
            return
        key, _ = self.package.add(self._part, "worksheet", content)
        sheets = ensure_child(self.package.edit(self._part), "sheets")
        number = max((int(sheet.get("sheetId", 0)) for sheet in sheets), default=0) + 1
        sheet = new_child(sheets, "sheet", name=name, sheetId=number)
        sheet.attrib.update({"state": "hidden"} if hidden else {})
        sheet.set(f"{{{self.package.link_namespace}}}id", key)

    def name(self, name: str, sheet: str | None = None) -> str | None:
        """Return what a defined name of the workbook, or of one sheet, refers to."""
        found = self._named(self.package.read(self._part), name, sheet)
        return None if found is None else found.text

    def define(self, name: str, reference: str, sheet: str | None = None) -> None:
        root = self.package.edit(self._part)
        found = self._named(root, name, sheet)
        if found is None:
            names = ensure_child(root, "definedNames", after=_BEFORE_NAMES)
            found = new_child(names, "definedName", name=name)
            if sheet is not None:
                found.set("localSheetId", str(list(self.sheets).index(sheet)))
            if name == FILTER_NAME:
                found.set("hidden", "1")
        found.text = reference

    def recalculate_on_opening(self, *, and_after_edits: bool = False) -> None:
        """Say that stored values may be stale. The order of calculation is then rebuilt too."""
        self.package.remove(self._part, "calcChain")
        root = self.package.edit(self._part)
        settings = ensure_child(root, "calcPr", f"{_BEFORE_NAMES} definedNames")
        settings.set("fullCalcOnLoad", "1")
        if and_after_edits:  # Undo any setting under which formulas wait for F9.
            etree.strip_attributes(settings, "calcMode")

    def _named(self, root: Element, name: str, sheet: str | None) -> Element | None:
        scope = None if sheet is None else str(list(self.sheets).index(sheet))
        names = root.iterfind("{*}definedNames/{*}definedName")
        by_key = {(each.get("name"), each.get("localSheetId")): each for each in names}
        return by_key.get((name, scope))


def unused_name(wanted: str, sheets: Iterable[str]) -> str:
    """Return the nearest name that Excel allows for a further sheet."""
    taken = {name.casefold() for name in sheets}
    stem = _NOT_IN_SHEET_NAMES.sub("_", wanted[:31]) or "Sheet"
    choices = (stem if number == 1 else f"{stem[:25]} ({number})" for number in count(1))
    return next(name for name in choices if name.casefold() not in taken)


def _saved(workbook: openpyxl.Workbook) -> bytes:
    out = io.BytesIO()
    workbook.save(out)
    return out.getvalue()


@lru_cache  # Every row of a column has the same formula.
def first_sheet_in(formula: str) -> str:
    """Return the first sheet that a formula names, or an empty text."""
    try:
        tokens = Tokenizer(f"={formula}").items
    except TokenizerError:
        return ""
    sheets = (sheet_of(token.value) for token in tokens if token.subtype == Token.RANGE)
    return next(filter(None, sheets), "")


def lay_out(layout: Layout, widths: Sequence[float], merges: Iterable[Area]) -> None:
    for column, width in enumerate(widths):
        layout.column_dimensions[letters(column)].width = width
    layout.merged_cells = MultiCellRange(" ".join(map(str, merges)))
