"""The addresses of cells and ranges. Rows and columns count from 0, and openpyxl's from 1."""

from typing import NamedTuple, Self

from openpyxl import utils

MOST_COLUMNS = 16_384
MOST_ROWS = 1_048_576


class Area(NamedTuple):
    """A rectangle of cells, ends included."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def at(cls, reference: str) -> Self:
        """Read a reference such as `B2`, `$A$1:$C$9` or `A:C`."""
        left, top, right, bottom = utils.range_boundaries(reference)
        ends = top or 1, left or 1, bottom or MOST_ROWS, right or MOST_COLUMNS
        return cls(*(end - 1 for end in ends))

    @classmethod
    def cell(cls, row: int, column: int) -> Self:
        return cls(row, column, row, column)

    def meets_rows(self, first: int, last: int) -> bool:
        return self.top <= last and self.bottom >= first

    @property
    def fixed(self) -> str:
        """The reference with dollar signs."""
        return utils.absolute_coordinate(str(self))

    def __str__(self) -> str:
        corners = (address(self.top, self.left), address(self.bottom, self.right))
        return ":".join(dict.fromkeys(corners))


def letters(column: int) -> str:
    return utils.get_column_letter(column + 1)


def address(row: int, column: int) -> str:
    return f"{letters(column)}{row + 1}"


def column_of(address: str) -> int:
    """Return 0 for A1."""
    return utils.column_index_from_string(address.rstrip("0123456789")) - 1


def on_sheet(sheet: str, reference: str) -> str:
    """Return a reference that other sheets can use."""
    return f"{utils.quote_sheetname(sheet)}!{reference}"


def sheet_of(reference: str) -> str:
    """Return the sheet that a reference names, or an empty text."""
    return reference.rpartition("!")[0].strip("'").replace("''", "'")
