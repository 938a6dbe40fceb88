"""Reads the formulas that a sheet holds, and the sheets that they refer to."""

from collections.abc import Iterator
from functools import lru_cache

from lxml import etree
from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError

from bayesgrade_xl.spreadsheet.addresses import Area, sheet_of
from bayesgrade_xl.spreadsheet.editing.book import Book


def formulas_in(book: Book, sheet: str) -> Iterator[tuple[Area, str]]:
    """Yield each cell that has a formula. A shared one reads as it does in its first cell."""
    part = book.sheets[sheet]
    parser = etree.XMLPullParser(tag="{*}row", resolve_entities=False, huge_tree=True)
    shared: dict[str | None, str] = {}
    for chunk in book.package.content(part)() if part else ():
        parser.feed(chunk)
        for _, row in parser.read_events():
            for cell in row.iterfind("{*}c[@r]"):
                for formula in cell.iterfind("{*}f"):
                    group = formula.get("si")
                    shared[group] = formula.text or shared.get(group, "")
                    yield Area.at(cell.get("r", "")), shared[group]
            row.clear()


@lru_cache  # Every row of a column has the same formula.
def first_sheet_in(formula: str) -> str:
    """Return the first sheet that a formula names, or an empty text."""
    try:
        tokens = Tokenizer(f"={formula}").items
    except TokenizerError:
        return ""
    sheets = (sheet_of(token.value) for token in tokens if token.subtype == Token.RANGE)
    return next(filter(None, sheets), "")
