"""Ties a value to its student, for columns that a sort would leave behind."""

import re

from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.spreadsheet.editing.cells import Formula, letters, number_text
from bayesgrade_xl.spreadsheet.grid import UNCALCULATED

_LONGEST_TEXT = 100


def only_beside(sheet: Sheet, row: int, value: float | str) -> Formula:
    """Return a formula that shows the value only while the same student is in its row."""
    tests = ["TRUE"]
    for at in sheet.layout.identity.values():
        cell, text = f"${letters(at)}{row + 1}", sheet.grid.rows[row][at][:_LONGEST_TEXT]
        if text.isprintable() and text != UNCALCULATED:
            same = f"LEFT({cell},{_LONGEST_TEXT})={_spelt(text)}"
            # The number 7 reads as 007 where the cell's format pads it.
            is_number = re.fullmatch(r"[0-9]+(\.[0-9]+)?", text)
            test = f"OR({same},{cell}={_spelt(float(text))})" if is_number else same
            tests.append(f"IFERROR({test},TRUE)")
    return Formula(f'IF(AND({",".join(tests)}),{_spelt(value)},"Grade again")', value)


def _spelt(value: float | str) -> str:
    return '"{}"'.format(value.replace('"', '""')) if isinstance(value, str) else number_text(value)
