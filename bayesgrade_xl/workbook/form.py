"""A visible sheet of labelled cells, some of which the instructor may change."""

from collections.abc import Sequence
from typing import NamedTuple

from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.properties import PageSetupProperties

from bayesgrade_xl.spreadsheet.addresses import Area, on_sheet
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.cells import Formula, Value, number_text
from bayesgrade_xl.spreadsheet.editing.new_sheet import (
    frame_of,
    new_layout,
    row_xml,
    styled_cells,
    with_rows,
)
from bayesgrade_xl.spreadsheet.editing.package import Element
from bayesgrade_xl.spreadsheet.editing.styles import HEADING, Look
from bayesgrade_xl.workbook.formulas import number

_LABEL = Look(align="left")
_FIXED = Look(align="center")
_INPUT = Look(align="center", fill="FFF6D6")
_NOTE = Look(colour="595959", align="left")
_LINE_HEIGHT, _ROW_HEIGHT = 16, 18


class Numbers(NamedTuple):
    """The numbers that a cell allows."""

    low: float
    high: float
    is_whole: bool = False
    number_format: str = "General"

    def allows(self, cell: str) -> str:
        """Return the formula that tests a cell."""
        tests = [f"{cell}>={number(self.low)}", f"{cell}<={number(self.high)}"]
        tests += [f"{cell}=INT({cell})"] * self.is_whole
        return f"IF(ISNUMBER({cell}),AND({','.join(tests)}),FALSE)"

    def validation(self) -> DataValidation:
        """Return the rule that refuses anything else as it is typed."""
        low, high = number_text(self.low), number_text(self.high)
        return DataValidation("whole" if self.is_whole else "decimal", low, high)

    def __str__(self) -> str:
        ends = (f"{end:.0%}" if "%" in self.number_format else f"{end:,.10g}" for end in self[:2])
        return "a {}number from {} to {}".format("whole " * self.is_whole, *ends)


class Choices(NamedTuple):
    """The words that a cell allows."""

    words: Sequence[str]

    def allows(self, cell: str) -> str:
        """Return the formula that tests a cell."""
        return "OR({})".format(",".join(f'{cell}="{word}"' for word in self.words))

    def validation(self) -> DataValidation:
        """Return the rule that offers them in a list."""
        return DataValidation("list", f'"{",".join(self.words)}"')

    def __str__(self) -> str:
        return f"one of {', '.join(self.words)}"


class Input(NamedTuple):
    """A cell that the instructor may change."""

    value: Value
    allowed: Numbers | Choices


class Note(NamedTuple):
    """A remark, which runs on over the empty cells beside it."""

    text: str


Field = Input | Note | Value


class Form:
    """The rows of the sheet, added from top to bottom."""

    def __init__(self, name: str, widths: Sequence[float]) -> None:
        self.name, self._widths = name, widths
        self._rows: list[list[tuple[Value, Look]]] = []
        self._heights: dict[int, float] = {}
        self._merges: list[Area] = []
        self.inputs: dict[Area, Numbers | Choices] = {}
        self.fixed: dict[Area, Value] = {}
        """The settings that are only shown: typing over one changes no grade."""

    def row(self, *fields: Field) -> list[str]:
        """Add a row, and return its cells as any sheet refers to them."""
        at, cells = len(self._rows), []
        areas = [Area.cell(at, column) for column in range(len(fields))]
        for area, field in zip(areas, fields, strict=True):
            if isinstance(field, Input):
                self.inputs[area] = field.allowed
                number_format = getattr(field.allowed, "number_format", "General")
                cells.append((field.value, _INPUT._replace(number_format=number_format)))
            elif isinstance(field, Note):
                cells.append((field.text, _NOTE))
            else:
                cells.append((field, _FIXED if area.left else _LABEL))
                self.fixed |= {area: field} if area.left else {}
        self._rows.append(cells)
        return [on_sheet(self.name, area.fixed) for area in areas]

    def heading(self, first: str, *others: str) -> None:
        """Start a table, after an empty row."""
        cells = [(first, HEADING._replace(align="left")), *((text, HEADING) for text in others)]
        self._rows += [[], list(cells)]

    def paragraph(self, value: Value, look: Look = _NOTE, lines: float = 1) -> Area:
        """Add a row that is one wide cell, and return that."""
        at = len(self._rows)
        self._rows.append([(value, look._replace(wrap=True))])
        self._heights[at] = _ROW_HEIGHT + _LINE_HEIGHT * (lines - 1)
        self._merges.append(Area(at, 0, at, len(self._widths) - 1))
        return Area.cell(at, 0)

    @property
    def all_settings(self) -> str:
        """A range that holds every setting."""
        tops, lefts, bottoms, rights = zip(*self.inputs, *self.fixed, strict=True)
        return on_sheet(self.name, Area(min(tops), min(lefts), max(bottoms), max(rights)).fixed)

    def texts(self) -> list[list[str]]:
        """Return what each cell shows."""
        return [[_text_of(value) for value, _ in row] for row in self._rows]

    def rewrite(self, cell: Area, value: Value) -> None:
        """Change a cell's value."""
        self._rows[cell.top][cell.left] = value, self._rows[cell.top][cell.left][1]

    def frame(self, book: Book) -> Element:
        """Return the sheet without its rows."""
        layout = new_layout(self._widths, self._merges)
        layout.sheet_view.showGridLines = False
        layout.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        layout.page_setup.orientation, layout.page_setup.fitToHeight = "portrait", 0
        for allowed in dict.fromkeys(self.inputs.values()):
            rule = allowed.validation()
            rule.showErrorMessage, rule.error = True, f"Use {allowed}."
            rule.sqref = " ".join(str(area) for area, own in self.inputs.items() if own == allowed)
            layout.add_data_validation(rule)
        return frame_of(book, layout)

    def add_to(self, book: Book, frame: Element) -> None:
        """Store the sheet, in the frame that `frame` gave."""
        rows = []
        for at, row in enumerate(self._rows):
            cells = styled_cells(book, at, [(value, book.styles.of(look)) for value, look in row])
            rows.append(row_xml(at, cells, self._heights.get(at, _ROW_HEIGHT)))
        width = max(len(self._widths), *map(len, self._rows))
        book.put_sheet(self.name, with_rows(frame, len(rows), width, lambda: rows))


def _text_of(value: Value) -> str:
    shown = value.stored if isinstance(value, Formula) else value
    return number_text(shown) if isinstance(shown, int | float) else shown or ""
