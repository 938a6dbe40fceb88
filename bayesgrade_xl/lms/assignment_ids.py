"""Reads the ids that an LMS gives its assignments, which outlast any change of name."""

from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.lms import lms_of


def assignment_id(gradebook: Gradebook, index: int | None) -> str:
    """Return the id of one of the gradebook's columns, or an empty text if no file gives one."""
    if index is None:
        return ""
    column = gradebook.columns[index]
    for number, position in ((column.sheet, column.position), *column.also):
        sheet = gradebook.sheets[number]
        if found := lms_of(sheet).item_id(sheet.grid.rows[sheet.layout.header_row][position]):
            return f"{sheet.layout.lms} {found}"
    return ""
