"""Puts our columns into a workbook's gradebook sheet, styled like the columns beside them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from bayesgrade_xl.errors import OutputError, listed
from bayesgrade_xl.gradebook.model import Role, Sheet
from bayesgrade_xl.headings import CHECK
from bayesgrade_xl.lms import lms_of
from bayesgrade_xl.output.as_workbook import as_workbook, reporting_damage, what_is_lost
from bayesgrade_xl.output.columns import NewColumn, place_columns
from bayesgrade_xl.output.live_sheets import support_of
from bayesgrade_xl.progress import Notify
from bayesgrade_xl.spreadsheet.addresses import MOST_COLUMNS, Area, address, letters
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.cells import Formula, Value, literal
from bayesgrade_xl.spreadsheet.editing.ranges import tables_of, widen_ranges
from bayesgrade_xl.spreadsheet.editing.styles import Look
from bayesgrade_xl.spreadsheet.editing.worksheet import Worksheet
from bayesgrade_xl.spreadsheet.grid import UNCALCULATED

MOST_SPARE_ROWS = 5000
"""How far below the students a live workbook's formulas can reach."""

_OURS = Look(fill="EEF5EC")
_CHARACTERS_COMPARED = 100


class ColumnWriter:
    """The columns that one run adds to a gradebook sheet, or replaces there."""

    def __init__(
        self, book: Book, name: str, sheet: Sheet, headings: Sequence[str], spare_rows: int = 0
    ) -> None:
        self.sheet, self.headings = sheet, headings
        layout, self._width = sheet.layout, len(sheet.grid.rows[0])
        theirs = [each for each in layout.columns if each.position not in sheet.own_columns]
        graded = [each for each in theirs if each.role is Role.ASSIGNMENT] or theirs
        self._model_column = max([each.position for each in graded] or layout.identity.values())
        """The column whose formatting ours take over."""
        below = MOST_SPARE_ROWS if sheet.own_columns else spare_rows
        self._last_row = len(sheet.grid.rows) + below
        first_column = min([self._model_column, *sheet.own_columns])
        self.worksheet = worksheet = Worksheet(book, name, first_column, self._last_row)
        self.bottom = max(layout.student_rows, default=len(sheet.grid.rows) - 1)
        """The last student's row."""
        positions, self._left_over = place_columns(sheet, headings)
        free = self._first_free(self.bottom + spare_rows)
        self.positions = [at if at < self._width else at + free - self._width for at in positions]
        self.beyond = max(self.positions, default=self._width - 1) + 1
        """A column to the right of these, where a cell can stand outside any filter or table."""
        if self.beyond not in self._left_over:
            self.beyond = max(self.beyond, free)
        if self.beyond + 1 >= MOST_COLUMNS:
            problem = "There is no room for more columns on the right."
            fix = "Unmerge or clear the cells at the sheet's right edge."
            raise OutputError.at(sheet.grid.place(layout.header_row), problem, fix)
        # Bands of colour carry over to our cells; a highlight on one student's score does not.
        looks = Counter(worksheet.style(row, self._model_column) for row in layout.student_rows)
        ranked = [style for style, _ in looks.most_common()] or [0]
        common = [style for style in ranked if 5 * looks[style] >= 2 * looks.total()]
        self._usual_styles = common or ranked[:1]
        self._values: dict[tuple[int, int], tuple[float | str, int]] = {}
        if sheet.own_columns:
            self._clear_earlier_run()

    def fill(
        self, number: int, cells: Mapping[int, Value], decimals: int | None, is_prose: bool = False
    ) -> None:
        """Write one of the columns: its heading, and its cells by row. Prose gets a wide one."""
        worksheet, layout, at = self.worksheet, self.sheet.layout, self.positions[number]
        styles, heading = worksheet.book.styles, self.headings[number]
        width, align = (52, "left") if is_prose else (min(max(len(heading) + 4, 12), 40), "center")
        is_replaced = at < self._width
        model = at if is_replaced else self._model_column
        number_format = "General" if decimals is None else f"{0:.{decimals}f}"
        # A workbook that we made has no style to match, so there our columns stand out.
        own_look = styles.of(_OURS) if worksheet.book.shared_strings is not None else None
        for row, value in cells.items():
            like = worksheet.style(row, model) if own_look is None else own_look
            if own_look is None and not is_replaced and like not in self._usual_styles:
                like = self._usual_styles[0]
            style = styles.like(like, number_format, align)
            worksheet.write(row, at, value, style)
            if value is not None and not isinstance(value, Formula):
                self._values[row, at] = value, style
        labels: dict[int, Value] = {layout.header_row: heading}
        if layout.points_row is not None and layout.points_row not in cells:
            # The LMS's import then passes over the column, and makes no assignment of it.
            mark = lms_of(self.sheet).read_only_mark
            if mark or not is_replaced:
                labels[layout.points_row] = mark
        for row, label in labels.items():
            style = styles.like(worksheet.style(row, model), "General", align)
            worksheet.write(row, at, label, style)
        if not is_replaced or self.sheet.grid.rows[layout.header_row][at].strip() != heading:
            worksheet.show_column(at, width)

    def shown(self, row: int, column: int) -> str:
        """Return what a cell showed. A formula with no stored value showed nothing."""
        rows = self.sheet.grid.rows
        text = rows[row][column] if row < len(rows) and column < self._width else ""
        return "" if text == UNCALCULATED else text

    def typed_over(self) -> list[tuple[int, int]]:
        """Find the values that were typed among a live sheet's formulas, by row and column."""
        sheet, header = self.sheet, self.sheet.layout.header_row
        if not any(self.shown(header, at) == CHECK for at in sheet.own_columns):
            return []
        has_formula = {
            (row, at): stored.has_formula
            for row in sheet.layout.student_rows
            for at, stored in sorted(self.worksheet.cells(row).items())
            if at in sheet.own_columns
        }
        typed = [cell for cell in has_formula if self.shown(*cell) and not has_formula[cell]]
        return typed if any(has_formula.values()) else []

    def finish(self) -> list[str]:
        """Take the columns into the filter or table, and return any notice."""
        layout = self.sheet.layout
        names = dict.fromkeys(self._left_over, "")
        names.update(zip(self.positions, self.headings, strict=True))
        header = self.sheet.grid.rows[layout.header_row]
        last = max(at for at, heading in enumerate(header) if heading.strip() and at not in names)
        roster = Area(layout.header_row, min(layout.identity.values()), self.bottom, last)
        right = max(self.positions, default=0)
        notices, unwidened = widen_ranges(self.worksheet, roster, names, right)
        if unwidened and self._values:
            for (row, at), (value, style) in self._values.items():
                formula = _only_beside_its_student(self.sheet, row, value)
                self.worksheet.write(row, at, formula, style)
            notices.append(
                f"The {unwidened} cannot take in the new columns. If it is sorted in the copy, "
                "they say 'Grade again'. To avoid that, move what is on its right to another sheet."
            )
        self.worksheet.finish()
        return [f"{self.sheet.grid.path.name}: {notice}" for notice in notices]

    def _first_free(self, bottom: int) -> int:
        """Return the first column past all values, merges, tables and formulas."""
        worksheet, top = self.worksheet, self.sheet.layout.header_row
        areas = (*worksheet.merges, *tables_of(worksheet).values())
        taken = [area.right for area in areas if area.meets_rows(top, bottom)]
        for row in range(top, bottom + 1):
            taken += [at for at, stored in worksheet.cells(row).items() if stored.is_filled][:1]
        return max([self._width - 1, *taken]) + 1

    def _clear_earlier_run(self) -> None:
        """Empty our own columns, but for what the instructor put above or below the students."""
        sheet, layout, worksheet = self.sheet, self.sheet.layout, self.worksheet
        ours = {layout.header_row, *layout.student_rows}
        for row in range(layout.header_row, self._last_row + 1):
            for at, stored in worksheet.cells(row).items():
                is_ours = row in ours or self.shown(row, at) in ("", "(read only)")
                if at in sheet.own_columns and stored.is_filled and is_ours:
                    worksheet.write(row, at, None, stored.style)
        worksheet.book.recalculate_on_opening()


def workbook_with(
    sheet: Sheet, columns: Sequence[NewColumn], notify: Notify | None
) -> tuple[str, bytes]:
    """Return the name and contents of a copy that is a workbook, whatever the gradebook is."""
    path = sheet.grid.path
    with reporting_damage(sheet.grid):
        book, tab = as_workbook(sheet)
        policy = support_of(book, tab).policy
        writer = ColumnWriter(book, tab, sheet, [column.heading for column in columns])
        for number, column in enumerate(columns):
            pairs = zip(sheet.rows, column.values, strict=True)
            writer.fill(number, {row: value for row, value in pairs if row >= 0}, column.decimals)
        notices = [*what_is_lost(sheet.grid), *writer.finish()]
        data = book.package.save()
    if typed := [address(*cell) for cell in writer.typed_over()]:
        notices.append(
            f"{path.name}: What was typed over the results in {listed(typed)} is no "
            "part of any grade. To change a grade, use an adjustments file."
        )
    if policy:
        notices.append(
            f"{path.name} is a live workbook. Its copy holds values from the policy "
            f"file, and no longer follows the scores or the sheet '{policy}'."
        )
    if notify:
        for notice in notices:
            notify(notice)
    return path.name if path.suffix.lower() == book.suffix else path.stem + book.suffix, data


def _only_beside_its_student(sheet: Sheet, row: int, value: float | str) -> Formula:
    """Return a formula that shows the value only while the same student is in its row."""
    tests = ["TRUE"]
    for at in sheet.layout.identity.values():
        cell, text = f"${letters(at)}{row + 1}", sheet.grid.rows[row][at][:_CHARACTERS_COMPARED]
        if text.isprintable() and text != UNCALCULATED:
            same = f"LEFT({cell},{_CHARACTERS_COMPARED})={literal(text)}"
            # The number 7 reads as 007 where the cell's format pads it.
            is_number = re.fullmatch(r"[0-9]+(\.[0-9]+)?", text)
            test = f"OR({same},{cell}={literal(float(text))})" if is_number else same
            tests.append(f"IFERROR({test},TRUE)")
    return Formula(f'IF(AND({",".join(tests)}),{literal(value)},"Grade again")', value)
