"""The hidden sheets that formulas are laid out on."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bayesgrade_xl.progress import progress
from bayesgrade_xl.spreadsheet.addresses import Area, letters, on_sheet
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.cells import Formula, Value, escaped
from bayesgrade_xl.spreadsheet.editing.new_sheet import (
    frame_of,
    new_layout,
    row_xml,
    styled_cells,
    with_rows,
)
from bayesgrade_xl.spreadsheet.editing.styles import Look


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

    def __init__(self, name: str, rows: int) -> None:
        self.name, self.rows = name, rows
        self.columns: list[tuple[str, str]] = []
        self._guard = ""

    def step(self, label: str, formula: str, elsewhere: str = '""') -> str:
        """Add a step, and return its cell. It is `elsewhere` in the rows that are left out."""
        guarded = f"IF({self._guard},{formula},{elsewhere})"
        self.columns.append((label, guarded if self._guard else formula))
        return f"${letters(len(self.columns) - 1)}2"

    def steps(self, label: str, formulas: Iterable[str]) -> Cells:
        """Add steps that later ones can use as a range."""
        each = [self.step(f"{label} {at}", formula) for at, formula in enumerate(formulas, 1)]
        return Cells(f"{each[0]}:{each[-1]}", each)

    def only_where(self, condition: str) -> None:
        """Leave all further steps empty in the rows where this cell is false."""
        self._guard = condition

    def down(self, cell: str) -> str:
        """Return a step in all rows, as a range that any sheet can use."""
        column = cell.removesuffix("2")
        return on_sheet(self.name, f"{column}$2:{column}${self.rows + 1}")

    def add_to(self, book: Book) -> None:
        """Store the sheet. Each formula is spelt out once, and shared by the rows below."""
        names = [letters(at) for at in range(len(self.columns))]
        labels = row_xml(0, styled_cells(book, 0, ((label, 0) for label, _ in self.columns)))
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

        content = with_rows(frame_of(book, new_layout()), self.rows + 1, len(names), rows)
        book.put_sheet(self.name, content, hidden=True)


class Tables:
    """A sheet with one labelled row for each thing that is the same for all students."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows: list[tuple[str, Sequence[Value], str]] = []

    @property
    def width(self) -> int:
        """The number of columns in use."""
        return 1 + max(len(values) for _, values, _ in self.rows)

    def row(self, label: str, values: Sequence[Value], number_format: str = "General") -> Cells:
        """Add values or formulas, and return their cells."""
        at = len(self.rows)
        self.rows.append((label, values, number_format))
        each = [Area.cell(at, column).fixed for column in range(1, len(values) + 1)]
        whole = on_sheet(self.name, f"{each[0]}:{each[-1]}")
        return Cells(whole, [on_sheet(self.name, cell) for cell in each])

    def formulas(self, label: str, formulas: Iterable[str]) -> Cells:
        """Add formulas, and return their cells."""
        return self.row(label, [Formula(formula) for formula in formulas])

    def formula(self, label: str, formula: str) -> str:
        """Add one formula, and return its cell."""
        return self.formulas(label, [formula]).each[0]

    def watch(self, label: str, ranges: Iterable[str]) -> str:
        """Add a cell that is always 1, but is recalculated when any of the ranges changes.

        LibreOffice passes no change on through formulas that it has not worked out yet. So a
        cell with a stored value must also depend on this, or the first edit would leave it stale.
        """
        watchers = self.row(label, [Formula(f"MIN(1,1+COUNTA({each}))", 1) for each in ranges])
        return self.row(f"{label}, together", [Formula(f"MIN({watchers})", 1)]).each[0]

    def add_to(self, book: Book) -> None:
        """Store the sheet."""
        rows = []
        for at, (label, values, number_format) in enumerate(self.rows):
            style = book.styles.of(Look(number_format))
            cells = [(label, 0), *((value, style) for value in values)]
            rows.append(row_xml(at, styled_cells(book, at, cells)))
        content = with_rows(frame_of(book, new_layout([45])), len(rows), self.width, lambda: rows)
        book.put_sheet(self.name, content, hidden=True)
