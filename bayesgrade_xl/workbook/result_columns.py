"""The gradebook's side of a live workbook: the result columns, the messages and the status."""

from collections.abc import Iterator, Sequence

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.headings import CHECK, FIXED
from bayesgrade_xl.output.columns import NewColumn
from bayesgrade_xl.output.live_sheets import PROBLEM
from bayesgrade_xl.output.workbook_columns import ColumnWriter
from bayesgrade_xl.spreadsheet.addresses import Area, address
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.cells import Formula
from bayesgrade_xl.workbook.grading import TO_CHECK
from bayesgrade_xl.workbook.policy_sheet import STATUS_LOOK

IS_A_COPY = f"{PROBLEM}this sheet is a copy"

_STATUS_WIDTH = 85
_GREYED_OUT = ("D9D9D9", "D9D9D9")


class LiveColumns:
    """The result columns, one for messages, and last the status cell in the header.

    The messages stand before the terms' many columns, where they would be out of sight.
    """

    def __init__(
        self,
        book: Book,
        tab: str,
        sheet: Sheet,
        columns: Sequence[NewColumn],
        spare_rows: int,
        *,
        has_terms: bool,
    ) -> None:
        self._sheet, self._columns = sheet, columns
        names = [*(column.heading for column in columns), CHECK]
        in_order = sorted(names, key=lambda name: has_terms and name not in (*FIXED, CHECK))
        self._writer = writer = ColumnWriter(book, tab, sheet, in_order, spare_rows)
        self.positions = [writer.positions[in_order.index(name)] for name in names]
        """Where each result column is, and then the messages."""
        self.status = writer.beyond
        header = sheet.grid.rows[sheet.layout.header_row]
        theirs = {at for at, heading in enumerate(header) if heading} - set(sheet.own_columns)
        self.headed = sorted(theirs | set(self.positions))
        """The columns that have a heading."""
        students, merges = set(sheet.layout.student_rows), writer.worksheet.merges
        self._merges = [area for area in merges if area.right >= min(self.positions)]
        below = range(sheet.layout.header_row + 1, writer.bottom + 1 + spare_rows)
        self.rows = [row for row in below if row in students or self._is_free(row)]
        """The students' rows, those among them, and the empty ones below."""

    def typed_over(self) -> Iterator[Problem]:
        """Find what was typed into an earlier export's columns, which this one would replace."""
        for row, at in self._writer.typed_over():
            typed = self._writer.shown(row, at)[:40]
            yield Problem(
                self._sheet.grid.place(row, at),
                f"'{typed}' was typed into a column of results, and new formulas would replace it.",
                "Move it to a column of your own, or delete it.",
            )

    def fill(self, sources: Sequence[str], watcher: str, verdict: Formula) -> list[str]:
        """Show each of the working sheet's ranges in its column, and return any notice."""
        writer, worksheet = self._writer, self._writer.worksheet
        *results, messages = sources
        for column, source in zip(self._columns, results, strict=True):
            formula = f'IFERROR(INDEX({source},ROW()*{watcher}),"")'
            pairs = zip(self._sheet.rows, column.values, strict=False)  # a blank one has no rows
            stored = {row: value for row, value in pairs if value is not None}
            cells = {row: Formula(formula, stored.get(row, "")) for row in self.rows}
            writer.fill(writer.headings.index(column.heading), cells, column.decimals)
        uncovered = f'"{TO_CHECK}the status: this row is not covered."'
        message = Formula(f"IFERROR(INDEX({messages},ROW()*{watcher}),{uncovered})", "")
        messages_at = writer.headings.index(CHECK)
        writer.fill(messages_at, dict.fromkeys(self.rows, message), None, is_prose=True)
        header, styles = self._sheet.layout.header_row, worksheet.book.styles
        worksheet.write(header, self.status, verdict, styles.of(STATUS_LOOK))
        worksheet.show_column(self.status, _STATUS_WIDTH)
        ours = [str(Area(header + 1, at, max(self.rows), at)) for at in self.positions]
        frame, status = worksheet.frame, Area.cell(header, self.status)
        styles.highlight(frame, ours[-1], address(header + 1, self.positions[-1]), TO_CHECK)
        styles.highlight(frame, str(status), str(status), PROBLEM)
        styles.highlight(frame, " ".join(ours), status.fixed, IS_A_COPY, _GREYED_OUT)
        return writer.finish()

    def _is_free(self, row: int) -> bool:
        layout, writer = self._sheet.layout, self._writer
        looked_at = range(self.status) if row > writer.bottom else self.positions
        return not (
            row == layout.points_row
            or any(writer.shown(row, at) for at in looked_at)
            or any(area.meets_rows(row, row) for area in self._merges)
        )
