"""The gradebook's copy, in the gradebook's own format wherever that loses nothing."""

from collections.abc import Sequence

from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.writeback.columns import Added
from bayesgrade_xl.writeback.csv_copy import csv_copy


def copy_with(sheet: Sheet, columns: Sequence[Added]) -> tuple[str, bytes]:
    """Return the copy's file name and contents."""
    if sheet.grid.format == "csv":
        return sheet.grid.path.name, csv_copy(sheet, columns)
    raise NotImplementedError
