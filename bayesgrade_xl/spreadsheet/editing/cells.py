"""A cell's value, as a sheet's XML holds it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# XML cannot hold control characters, so the format spells them _x000B_.
_SPECIAL = re.compile(r"[&<>\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class Formula(NamedTuple):
    """A formula without its `=`, and the value that previews show until it is calculated."""

    text: str
    stored: float | str | None = None


Value = Formula | bool | float | str | None


def escaped(text: str) -> str:
    """Return text as it is stored in a cell or a formula."""
    return _SPECIAL.sub(lambda found: _ESCAPES.get(found[0]) or f"_x{ord(found[0]):04X}_", text)


def text_xml(text: str) -> str:
    space = ' xml:space="preserve"' if text != text.strip() or "\n" in text else ""
    return f"<t{space}>{escaped(text)}</t>"


def after_address(value: Value, style: int, shared_strings: dict[str, int] | None) -> str:
    """Return a cell's XML from its address on, which is the same wherever the cell is.

    A text is added to the shared strings if there are any, and is otherwise kept in the cell.
    In neither place is it run as a formula.
    """
    look = f' s="{style}"' if style else ""
    if value is None or value == "":
        return f"{look}/>"
    if isinstance(value, str):
        if shared_strings is None:
            return f'{look} t="inlineStr"><is>{text_xml(value)}</is></c>'
        return f'{look} t="s"><v>{shared_strings.setdefault(value, len(shared_strings))}</v></c>'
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


def row_xml(row: int, cells: Iterable[str], height: float = 0) -> str:
    tall = f' ht="{height}" customHeight="1"' if height else ""
    return f'<row r="{row + 1}"{tall}>{"".join(cells)}</row>'


def number_text(number: float) -> str:
    """Return a number in full, and a whole one without decimals."""
    return repr(float(number)).removesuffix(".0").upper()


def literal(value: float | str) -> str:
    """Return a number or a text as a formula spells it."""
    return '"{}"'.format(value.replace('"', '""')) if isinstance(value, str) else number_text(value)
