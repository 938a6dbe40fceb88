"""The hidden sheets that formulas are laid out on, and what the formulas are written from."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import openpyxl

from bayesgrade_xl.grading.posterior import gauss_legendre
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.progress import progress
from bayesgrade_xl.spreadsheet.addresses import Area, letters, on_sheet
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.cells import Formula, Value, escaped
from bayesgrade_xl.spreadsheet.editing.styles import Look
from bayesgrade_xl.workbook.policy_sheet import Settings

BLANK, PENDING, EXCUSED, TYPO = '"blank"', '"pending"', '"excused"', '"typo"'
"""What the working holds in the place of a score."""
UNCLEAR = '"unclear"'
"""A number such as 0.8, in a program that cannot see whether it was typed as 80%."""


class Cells(NamedTuple):
    """Cells side by side: all as one range, and each by itself."""

    all: str
    each: list[str]

    def __str__(self) -> str:
        return self.all


class Steps:
    """A sheet with one labelled column for each step, and the same formulas in every row.

    References are written for the first row, and shift with the formula.
    """

    def __init__(self, name: str, rows: int, tables: "Tables") -> None:
        self.name, self.rows, self.tables = name, rows, tables
        self.columns: list[tuple[str, str]] = []
        self.only_where = ""
        """A cell. Once it is set, further steps are empty in the rows where it is false."""

    def step(self, label: str, formula: str, elsewhere: str = '""') -> str:
        """Add a step, and return its cell. It is `elsewhere` in the rows that are left out."""
        guarded = f"IF({self.only_where},{formula},{elsewhere})"
        self.columns.append((label, guarded if self.only_where else formula))
        return f"${letters(len(self.columns) - 1)}2"

    def steps(self, label: str, formulas: Iterable[str]) -> Cells:
        """Add steps that later ones can use as a range."""
        each = [self.step(f"{label} {at}", formula) for at, formula in enumerate(formulas, 1)]
        return Cells(f"{each[0]}:{each[-1]}", each)

    def down(self, cell: str) -> str:
        """Return a step in all rows, as a range that any sheet can use."""
        column = cell.removesuffix("2")
        return on_sheet(self.name, f"{column}$2:{column}${self.rows + 1}")

    def add_to(self, book: Book) -> None:
        """Store the sheet. Each formula is spelt out once, and shared by the rows below."""
        names = [letters(at) for at in range(len(self.columns))]
        labels = book.styled_row(0, [(label, 0) for label, _ in self.columns])
        first = "".join(
            f'<c r="{name}2"><f t="shared" ref="{name}2:{name}{self.rows + 1}" si="{at}">'
            f"{escaped(formula)}</f></c>"
            for at, (name, (_, formula)) in enumerate(zip(names, self.columns, strict=True))
        )
        later = "".join(
            f'<c r="{name}#"><f t="shared" si="{at}"/></c>' for at, name in enumerate(names)
        )

        def rows() -> Iterator[str]:
            yield labels
            yield f'<row r="2">{first}</row>'
            for number in progress(range(3, self.rows + 2), "Writing the formulas", self.rows):
                yield f'<row r="#">{later}</row>'.replace("#", str(number))

        frame = book.frame_of(openpyxl.Workbook())
        book.put_sheet(self.name, frame, (self.rows + 1, len(names)), rows, hidden=True)


class Tables:
    """A sheet with one labelled row for each thing that is the same for all students."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows: list[tuple[str, Sequence[Value], str]] = []
        # Every posterior integrates with these Gauss-Legendre nodes and weights, on 0 to 1.
        nodes, weights = gauss_legendre()
        self.nodes = self.row("Nodes", nodes.tolist())
        self.weights = self.row("Weights", weights.tolist())

    @property
    def width(self) -> int:
        return 1 + max(len(values) for _, values, _ in self.rows)

    def row(self, label: str, values: Sequence[Value], number_format: str = "General") -> Cells:
        """Add values or formulas, and return their cells."""
        at = len(self.rows)
        self.rows.append((label, values, number_format))
        each = [Area.cell(at, column).fixed for column in range(1, len(values) + 1)]
        whole = on_sheet(self.name, f"{each[0]}:{each[-1]}")
        return Cells(whole, [on_sheet(self.name, cell) for cell in each])

    def formulas(self, label: str, formulas: Iterable[str]) -> Cells:
        return self.row(label, [Formula(formula) for formula in formulas])

    def formula(self, label: str, formula: str) -> str:
        return self.formulas(label, [formula]).each[0]

    def watch(self, label: str, ranges: Iterable[str]) -> str:
        """Add a cell that is always 1, but is recalculated when any of the ranges changes.

        LibreOffice passes no change on through formulas that it has not worked out yet. So a
        cell with a stored value must also depend on this, or the first edit would leave it stale.
        """
        watchers = self.row(label, [Formula(f"MIN(1,1+COUNTA({each}))", 1) for each in ranges])
        return self.row(f"{label}, together", [Formula(f"MIN({watchers})", 1)]).each[0]

    def add_to(self, book: Book) -> None:
        rows = []
        for at, (label, values, number_format) in enumerate(self.rows):
            style = book.styles.of(Look(number_format))
            rows.append(book.styled_row(at, [(label, 0), *((value, style) for value in values)]))
        layout = openpyxl.Workbook()
        layout.worksheets[0].column_dimensions["A"].width = 45
        frame = book.frame_of(layout)
        book.put_sheet(self.name, frame, (len(rows), self.width), lambda: rows, hidden=True)


class Working(NamedTuple):
    """The plan, its cells on the Policy sheet, and the hidden sheets that take new formulas."""

    plan: Plan
    settings: Settings
    steps: Steps
    tables: Tables
