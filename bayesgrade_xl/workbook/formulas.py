"""The hidden sheets that formulas are laid out on, and a few ways to spell one."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bayesgrade_xl.progress import progress
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.cells import (
    Area,
    Formula,
    Value,
    escaped,
    letters,
    number_text,
    on_sheet,
)
from bayesgrade_xl.spreadsheet.editing.new_sheet import NewSheet, row_of
from bayesgrade_xl.spreadsheet.editing.styles import Look

LONGEST_TEXT = 250
"""Excel allows 255 characters between quotation marks."""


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
        first = "".join(
            f'<c r="{name}2"><f t="shared" ref="{name}2:{name}{self.rows + 1}" si="{at}">'
            f"{escaped(formula)}</f></c>"
            for at, (name, (_, formula)) in enumerate(zip(names, self.columns, strict=True))
        )
        later = "".join(
            f'<c r="{name}#"><f t="shared" si="{at}"/></c>' for at, name in enumerate(names)
        )

        def rows() -> Iterator[str]:
            yield row_of(0, ((label, 0) for label, _ in self.columns))
            yield f'<row r="2">{first}</row>'
            for number in progress(range(3, self.rows + 2), "Writing the formulas", self.rows):
                yield f'<row r="#">{later}</row>'.replace("#", str(number))

        content = NewSheet(book, self.rows + 1, len(names)).content(rows)
        book.put_sheet(self.name, content, hidden=True)


class Tables:
    """A sheet with one labelled row for each thing that is the same for all students."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows: list[tuple[str, Sequence[Value], str]] = []

    def row(self, label: str, values: Sequence[Value], number_format: str = "General") -> Cells:
        """Add values or formulas, and return their cells."""
        at = len(self.rows)
        self.rows.append((label, values, number_format))
        each = [Area(at, column, at, column).fixed for column in range(1, len(values) + 1)]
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
            rows.append(row_of(at, [(label, 0), *((value, style) for value in values)]))
        sheet = NewSheet(book, len(rows), 1 + max(len(values) for _, values, _ in self.rows))
        sheet.set_columns([45])
        book.put_sheet(self.name, sheet.content(lambda: rows), hidden=True)


def cases(*branches: tuple[str, str], otherwise: str) -> str:
    """Return the result that goes with the first true condition."""
    for condition, result in reversed(branches):
        otherwise = f"IF({condition},{result},{otherwise})"
    return otherwise


def total(terms: Iterable[str]) -> str:
    """Add terms up."""
    return f"({'+'.join(terms) or 0})"


def ratio(top: str, bottom: str) -> str:
    """Divide, giving 0 where the divisor is 0."""
    return f"IF({bottom}>0,{top}/{bottom},0)"


def clipped(value: str) -> str:
    """Keep a value from 0 to 1."""
    return f"MAX(0,MIN(1,{value}))"


def number(value: float) -> str:
    """Spell a number."""
    return f"({number_text(value)})" if value < 0 else number_text(value)


def quoted(text: str) -> str:
    """Spell a text."""
    return '"{}"'.format(text[:LONGEST_TEXT].replace('"', '""'))


def position(text: str, among: object) -> str:
    """Find a text in a range, whatever its case, and without taking `*` or `?` for wildcards."""
    for wildcard in "~*?":
        text = f'SUBSTITUTE({text},"{wildcard}","~{wildcard}")'
    return f"MATCH({text},{among},0)"


def tidied(text: str) -> str:
    """Remove stray spaces from a formula's text, as `tidy` does from Python's."""
    return f'TRIM(SUBSTITUTE({text},"\u00a0"," "))'


def tidy(text: str) -> str:
    """Remove stray spaces, as `tidied` does in a formula."""
    return " ".join(filter(None, text.replace("\u00a0", " ").split(" ")))
