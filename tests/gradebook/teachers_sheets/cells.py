"""Cells, and saving a grid of them as text or as a workbook."""

import csv
import math
from typing import NamedTuple

import xlsxwriter


def rounded(number, decimals):
    """As a spreadsheet rounds: a half goes up."""
    return math.floor(number * 10**decimals + 0.5 + 1e-7) / 10**decimals


class Cell(NamedTuple):
    value: float | str | None = None
    decimals: int | None = None
    """How many are shown; all of them by default."""
    is_percent: bool = False
    formula: str | None = None
    span: int = 1

    @property
    def shown(self):
        """The number that the teacher sees, in the value's own unit."""
        if self.decimals is None:
            return self.value
        return rounded(self.value, self.decimals + 2 * self.is_percent)

    def text(self, decimal_mark):
        if self.value is None or isinstance(self.value, str):
            text = self.value or ""
            return text.replace(".", decimal_mark) if text[:1].isdigit() and "/" in text else text
        number = self.shown * (100 if self.is_percent else 1)
        digits = f"{number:.10g}" if self.decimals is None else f"{number:.{self.decimals}f}"
        return digits.replace(".", decimal_mark) + "%" * self.is_percent

    @property
    def number_format(self):
        if self.decimals is None and not self.is_percent:
            return "General"
        return f"{0:.{self.decimals or 0}f}" + "%" * self.is_percent


def save_text(path, rows, delimiter, decimal_mark, encoding):
    width = max(map(len, rows))
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        for row in rows:
            writer.writerow([cell.text(decimal_mark) for cell in row] + [""] * (width - len(row)))


def save_workbook(path, rows, hidden_rows, hidden_columns):
    with xlsxwriter.Workbook(path) as book:
        page = book.add_worksheet()
        codes = sorted({cell.number_format for row in rows for cell in row})
        formats = {code: book.add_format({"num_format": code}) for code in codes}
        for r, row in enumerate(rows):
            for c, cell in enumerate(row):
                style = formats[cell.number_format]
                if cell.span > 1:
                    page.merge_range(r, c, r, c + cell.span - 1, cell.value, style)
                elif cell.formula:
                    page.write_formula(r, c, "=" + cell.formula, style, cell.value)
                elif isinstance(cell.value, str):
                    page.write_string(r, c, cell.value)
                elif cell.value is not None:
                    page.write_number(r, c, cell.shown, style)
        for r in hidden_rows:
            page.set_row(r, options={"hidden": True})
        for c in hidden_columns:
            page.set_column(c, c, options={"hidden": True})
