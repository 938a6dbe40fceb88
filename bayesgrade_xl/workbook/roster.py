"""Finds the gradebook's cells by row number."""

from collections.abc import Iterable
from itertools import groupby

from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.gradebook.plain_sheet.header import IDENTIFIERS, NAMES
from bayesgrade_xl.spreadsheet.addresses import Area, letters, on_sheet
from bayesgrade_xl.spreadsheet.editing.cells import literal
from bayesgrade_xl.workbook.formulas import position, tidied, tidy, total
from bayesgrade_xl.workbook.hidden_sheets import Steps


class Roster:
    """The gradebook as the working sheet sees it."""

    def __init__(self, steps: Steps, sheet: Sheet, tab: str) -> None:
        self.sheet, self.tab, self._steps = sheet, tab, steps
        layout = sheet.layout
        self.name_columns, self.id_columns = (
            [layout.identity[field] for field in fields if field in layout.identity]
            for fields in (NAMES, IDENTIFIERS)
        )
        self.identity = [*self.name_columns, *self.id_columns]
        self.used: set[int] = set()
        """The columns that steps have read so far."""
        self.row = steps.step("Row of the gradebook", "ROW()-1")
        self.name = steps.step("Name", self.text_of(self.name_columns))
        self.label = steps.step("Label", f'TRIM({self.name}&" "&{self.text_of(self.id_columns)})')

    def column(self, at: int, last: int | None = None) -> str:
        """Return whole columns, which no insertion or deletion of rows can shift or break."""
        return on_sheet(self.tab, whole_columns(at, last or at))

    def cell(self, at: int) -> str:
        """Return the current row's cell in a column."""
        self.used.add(at)
        return f"INDEX({self.column(at)},{self.row})"

    def count_filled(self, columns: Iterable[int]) -> str:
        """Count the current row's cells that hold anything, in these columns."""
        pairs = groupby(enumerate(sorted(columns)), lambda pair: pair[1] - pair[0])
        runs = ([at for _, at in run] for _, run in pairs)
        return total(f"COUNTA(INDEX({self.column(run[0], run[-1])},{self.row},0))" for run in runs)

    def heading(self, first: int, last: int | None = None) -> str:
        """Return a column's header cell, or those of several."""
        row = self.sheet.layout.header_row
        return on_sheet(self.tab, Area(row, first, row, last or first).fixed)

    def points(self, row: int, at: int) -> str:
        """Return a cell of the row of points possible, wherever a sort has taken that row."""
        if label := self.label_in(row):
            return (
                f"INDEX({self.column(at)},{position(literal(label), self._steps.down(self.label))})"
            )
        return on_sheet(self.tab, Area.cell(row, at).fixed)

    def text_of(self, columns: list[int]) -> str:
        """Join the current row's cells in these columns."""
        parts = '&" "&'.join(f'IFERROR({self.cell(at)}&"","")' for at in columns)
        return f"LEFT({tidied(parts)},100)" if parts else '""'

    def label_in(self, row: int) -> str:
        """Return what the step `label` made of a row at the export."""
        texts = self.sheet.grid.rows[row]
        name, ids = (
            tidy(" ".join(texts[at] for at in columns))[:100]
            for columns in (self.name_columns, self.id_columns)
        )
        return tidy(f"{name} {ids}")


def whole_columns(first: int, last: int) -> str:
    """Return a reference such as `$B:$D`."""
    return f"${letters(first)}:${letters(last)}"
