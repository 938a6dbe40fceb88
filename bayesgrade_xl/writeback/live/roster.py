"""Finds the gradebook's cells by row number, and says which rows are students."""

from bayesgrade_xl.gradebook.layouts.identity import IDENTIFIERS, NAMES
from bayesgrade_xl.gradebook.layouts.labels import STATISTICS, may_be_a_name
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.writeback.live.formulas import Steps, Tables, position, quoted, tidied, tidy
from bayesgrade_xl.writeback.xlsx.cells import Area, letters, on_sheet

_NEVER_NAMES = [
    *(word for word in STATISTICS if not may_be_a_name(word)),
    *(f"class {word}" for word in STATISTICS),
    *("standard deviation", "std dev", "points possible", "test student", "student, test"),
]


class Roster:
    """The gradebook as the working sheet sees it. Later steps run for students only."""

    def __init__(self, steps: Steps, tables: Tables, sheet: Sheet, tab: str) -> None:
        self.sheet, self.tab, self._steps = sheet, tab, steps
        layout = sheet.layout
        names, ids = (
            [layout.identity[field] for field in fields if field in layout.identity]
            for fields in (NAMES, IDENTIFIERS)
        )
        self.identity = [*names, *ids]
        self.used: set[int] = set()
        """The columns that steps have read so far."""
        self._row = steps.step("Row of the gradebook", "ROW()-1")
        name = steps.step("Name", self._text_of(names))
        self._label = steps.step("Label", f'TRIM({name}&" "&{self._text_of(ids)})')
        others = set(range(layout.header_row, len(sheet.grid.rows))) - set(layout.student_rows)
        labels = filter(None, map(self._label_in, sorted(others)))
        self.is_student = steps.step(
            "Is a student",
            f'IF(AND({self._label}<>"",{self._row}>ROW({self.heading(self.identity[0])}),'
            f"ISERROR({position(name, tables.row('Not names', _NEVER_NAMES))}),"
            f"ISERROR({position(self._label, tables.row('Not students', ['', *labels]))})),1,0)",
        )
        steps.only_where(self.is_student)

    def column(self, at: int) -> str:
        """Return a whole column, which no insertion or deletion of rows can shift or break."""
        return on_sheet(self.tab, f"${letters(at)}:${letters(at)}")

    def cell(self, at: int) -> str:
        """Return the current row's cell in a column."""
        self.used.add(at)
        return f"INDEX({self.column(at)},{self._row})"

    def heading(self, first: int, last: int | None = None) -> str:
        """Return a column's header cell, or those of several."""
        row = self.sheet.layout.header_row
        return on_sheet(self.tab, Area(row, first, row, last or first).fixed)

    def points(self, row: int, at: int) -> str:
        """Return a cell of the row of points possible, wherever a sort has taken that row."""
        if label := self._label_in(row):
            return (
                f"INDEX({self.column(at)},{position(quoted(label), self._steps.down(self._label))})"
            )
        return on_sheet(self.tab, Area(row, at, row, at).fixed)

    def _text_of(self, columns: list[int]) -> str:
        parts = '&" "&'.join(f'IFERROR({self.cell(at)}&"","")' for at in columns)
        return f"LEFT({tidied(parts)},100)" if parts else '""'

    def _label_in(self, row: int) -> str:
        texts = self.sheet.grid.rows[row]
        identity = self.sheet.layout.identity
        name, ids = (
            tidy(" ".join(texts[identity[field]] for field in fields if field in identity))[:100]
            for fields in (NAMES, IDENTIFIERS)
        )
        return tidy(f"{name} {ids}")
