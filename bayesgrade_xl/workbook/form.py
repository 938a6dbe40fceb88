"""A sheet of labelled settings, of which the instructor may change the yellow ones."""

from collections.abc import Sequence
from typing import NamedTuple

import openpyxl
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.properties import PageSetupProperties

from bayesgrade_xl.output.live_sheets import PROBLEM
from bayesgrade_xl.spreadsheet.addresses import Area, on_sheet
from bayesgrade_xl.spreadsheet.editing.book import Book, lay_out
from bayesgrade_xl.spreadsheet.editing.cells import Formula, Value, number_text
from bayesgrade_xl.spreadsheet.editing.styles import HEADING, Look
from bayesgrade_xl.workbook.formulas import number

_LABEL = Look(align="left")
_FIXED = Look(align="center")
_INPUT = Look(align="center", fill="FFF6D6")
_NOTE = Look(colour="595959", align="left")
_WIDTHS = (30, 15, 13, 13, 13, 13, 13, 13, 13)
_WIDEST = 40
_LINE_HEIGHT, _ROW_HEIGHT = 16, 18


class Numbers(NamedTuple):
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
    words: Sequence[str]

    def allows(self, cell: str) -> str:
        return "OR({})".format(",".join(f'{cell}="{word}"' for word in self.words))

    def validation(self) -> DataValidation:
        return DataValidation("list", f'"{",".join(self.words)}"')

    def __str__(self) -> str:
        return f"one of {', '.join(self.words)}"


Allowed = Numbers | Choices
"""What a cell allows."""


class Input(NamedTuple):
    """A cell that the instructor may change."""

    value: Value
    allowed: Allowed


class Form:
    """The rows of the sheet, added from top to bottom."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._rows: list[list[tuple[Value, Look]]] = []
        self._heights: dict[int, float] = {}
        self._merges: list[Area] = []
        self.inputs: dict[Area, Allowed] = {}
        self.fixed: dict[Area, Value] = {}
        """The settings that are only shown: typing over one changes no grade."""

    def row(self, *fields: Input | Value, note: str | None = None, indent: int = 0) -> list[str]:
        """Add a row, and return its cells as any sheet refers to them."""
        cells: list[tuple[Value, Look]] = []
        areas = [Area.cell(len(self._rows), column) for column in range(len(fields))]
        for area, field in zip(areas, fields, strict=True):
            if isinstance(field, Input):
                self.inputs[area] = field.allowed
                number_format = getattr(field.allowed, "number_format", "General")
                cells.append((field.value, _INPUT._replace(number_format=number_format)))
            else:
                cells.append((field, _FIXED if area.left else _LABEL._replace(indent=indent)))
                self.fixed |= {area: field} if area.left else {}
        self._rows.append(cells if note is None else [*cells, (note, _NOTE)])
        return [on_sheet(self.name, area.fixed) for area in areas]

    def heading(self, first: str, *others: str) -> None:
        """Start a table, after an empty row."""
        label = first, HEADING._replace(align="left")
        self._rows += [[], [label, *((text, HEADING) for text in others)]]

    def paragraph(self, value: Value, look: Look = _NOTE, lines: float = 1) -> Area:
        """Add a row that is one wide cell, and return that."""
        at = len(self._rows)
        self._rows.append([(value, look._replace(wrap=True))])
        self._heights[at] = _ROW_HEIGHT + _LINE_HEIGHT * (lines - 1)
        self._merges.append(Area(at, 0, at, len(_WIDTHS) - 1))
        return Area.cell(at, 0)

    @property
    def all_settings(self) -> str:
        tops, lefts, bottoms, rights = zip(*self.inputs, *self.fixed, strict=True)
        return on_sheet(self.name, Area(min(tops), min(lefts), max(bottoms), max(rights)).fixed)

    def texts(self) -> list[list[str]]:
        return [[_text_of(value) for value, _ in row] for row in self._rows]

    def add_to(self, book: Book, status: Area, verdict: Formula) -> None:
        """Store the sheet, with the verdict in its status cell."""
        [(_, look)] = self._rows[status.top]
        self._rows[status.top] = [(verdict, look)]
        workbook = openpyxl.Workbook()
        widths = list(_WIDTHS)
        for area, value in self.fixed.items():
            if area.left < len(widths):
                widths[area.left] = max(widths[area.left], min(len(str(value)) + 2, _WIDEST))
        lay_out(layout := workbook.worksheets[0], widths, self._merges)
        layout.sheet_view.showGridLines = False
        layout.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        layout.page_setup.orientation, layout.page_setup.fitToHeight = "portrait", 0
        for allowed in dict.fromkeys(self.inputs.values()):
            rule = allowed.validation()
            rule.showErrorMessage, rule.error = True, f"Use {allowed}."
            rule.sqref = " ".join(str(area) for area, own in self.inputs.items() if own == allowed)
            layout.add_data_validation(rule)
        frame, rows = book.frame_of(workbook), []
        book.styles.highlight(frame, str(status), str(status), PROBLEM)
        for at, row in enumerate(self._rows):
            cells = [(value, book.styles.of(look)) for value, look in row]
            rows.append(book.styled_row(at, cells, self._heights.get(at, _ROW_HEIGHT)))
        book.put_sheet(self.name, frame, (len(rows), max(map(len, self._rows))), lambda: rows)


def _text_of(value: Value) -> str:
    shown = value.stored if isinstance(value, Formula) else value
    return number_text(shown) if isinstance(shown, int | float) else shown or ""
