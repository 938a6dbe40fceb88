"""Cells and their addresses, as a sheet's XML holds them. Rows and columns count from 0."""

import re
from functools import cache
from typing import NamedTuple, Self

from bayesgrade_xl.spreadsheet.grid import column_letters
from bayesgrade_xl.spreadsheet.xlsx import column_number

MOST_COLUMNS = 16_384
MOST_ROWS = 1_048_576

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# XML cannot hold control characters, so the format spells them _x000B_.
_SPECIAL = re.compile(r"[&<>\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_CORNER = re.compile(r"\$?([A-Z]*)\$?(\d*)")

letters = cache(column_letters)


class Formula(NamedTuple):
    """A formula without its `=`, and the value that previews show until it is calculated."""

    text: str
    stored: float | str | None = None


Value = Formula | bool | float | str | None


class Area(NamedTuple):
    """A rectangle of cells, ends included."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def at(cls, reference: str) -> Self:
        """Read a reference such as `B2`, `$A$1:$C$9` or `A:C`."""
        corners = [_CORNER.findall(corner.upper())[0] for corner in reference.split(":")]
        (left, top), (right, bottom) = corners[0], corners[-1]
        return cls(
            int(top or 1) - 1,
            column_number(left or "A"),
            int(bottom or MOST_ROWS) - 1,
            column_number(right or "XFD"),
        )

    def meets_rows(self, first: int, last: int) -> bool:
        """Say whether any of its rows lies from `first` to `last`."""
        return self.top <= last and self.bottom >= first

    @property
    def fixed(self) -> str:
        """The reference with dollar signs."""
        return re.sub(r"([A-Z]+)", r"$\1$", str(self))

    def __str__(self) -> str:
        corners = (address(self.top, self.left), address(self.bottom, self.right))
        return ":".join(dict.fromkeys(corners))


def address(row: int, column: int) -> str:
    """Return A1 for row 0, column 0."""
    return f"{letters(column)}{row + 1}"


def on_sheet(sheet: str, reference: str) -> str:
    """Return a reference that other sheets can use."""
    return "'{}'!{}".format(sheet.replace("'", "''"), reference)


def escaped(text: str) -> str:
    """Return text as it is stored in a cell or a formula."""
    return _SPECIAL.sub(lambda found: _ESCAPES.get(found[0]) or f"_x{ord(found[0]):04X}_", text)


def cell(at: str, value: Value, style: int = 0) -> str:
    """Return a cell's XML."""
    return f'<c r="{at}"{after_address(value, style)}'


def after_address(value: Value, style: int = 0) -> str:
    """Return the part of a cell's XML that is the same wherever the cell is."""
    look = f' s="{style}"' if style else ""
    if value is None or value == "":
        return f"{look}/>"
    if isinstance(value, str):
        # An inline string is never run as a formula, and leaves the shared strings alone.
        space = ' xml:space="preserve"' if value != value.strip() or "\n" in value else ""
        return f'{look} t="inlineStr"><is><t{space}>{escaped(value)}</t></is></c>'
    if isinstance(value, bool):
        return f'{look} t="b"><v>{value:d}</v></c>'
    if not isinstance(value, Formula):
        return f"{look}><v>{number_text(value)}</v></c>"
    formula = f"<f>{escaped(value.text)}</f>"
    if value.stored is None:
        return f"{look}>{formula}</c>"
    if isinstance(value.stored, str):
        return f'{look} t="str">{formula}<v>{escaped(value.stored)}</v></c>'
    return f"{look}>{formula}<v>{number_text(value.stored)}</v></c>"


def number_text(number: float) -> str:
    """Return a number in full, and a whole one without decimals."""
    return repr(float(number)).removesuffix(".0").upper()
