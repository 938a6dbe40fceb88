"""Reads the columns of an export that are not scores, such as totals and overrides."""

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.errors import Place
from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import Column, Gradebook, Sheet, State


def headings_of(sheet: Sheet) -> list[str]:
    """Return a file's headings, with single spaces between their words."""
    return [" ".join(text.split()) for text in sheet.grid.rows[sheet.layout.header_row]]


def place_of_heading(sheet: Sheet, column: Column) -> Place:
    """Return the cell that holds a column's heading."""
    return sheet.grid.place(sheet.layout.header_row, column.position)


def texts_in(sheet: Sheet, position: int | None) -> list[str]:
    """Return each student's cell. It is empty if the file lacks the student or the column."""
    rows = sheet.grid.rows
    return ["" if position is None or at < 0 else rows[at][position].strip() for at in sheet.rows]


def numbers_in(sheet: Sheet, position: int | None) -> Floats:
    """Return each student's number, or NaN where the cell holds none."""
    texts = texts_in(sheet, position)
    entries = (read_entry(text, sheet.decimal_mark) for text in set(texts))
    amounts = {each.text: each.amount for each in entries if each.state is State.SCORED}
    return np.array([amounts.get(text, np.nan) for text in texts])


def positions_in(gradebook: Gradebook, sheet: Sheet) -> dict[int, int]:
    """Return the position in one file of each of the gradebook's columns that it has."""
    return {
        index: position
        for index, column in enumerate(gradebook.columns)
        for number, position in ((column.sheet, column.position), *column.also)
        if gradebook.sheets[number] is sheet
    }
