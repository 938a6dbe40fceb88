"""Reads the formulas that a sheet holds, and the sheets that they refer to."""

import re
from collections.abc import Iterator

from lxml import etree

from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.cells import Area

_SHEET = re.compile(r"""'((?:[^']|'')+)'!|([^\s'"(),!&=<>*/+:-]+)!""")


def formulas_in(book: Book, sheet: str) -> Iterator[tuple[Area, str]]:
    """Yield each cell that has a formula. A shared one reads as it does in its first cell."""
    part = book.sheets[sheet]
    parser = etree.XMLPullParser(tag="{*}row", resolve_entities=False, huge_tree=True)
    shared: dict[str | None, str] = {}
    for chunk in book.package.content(part)() if part else ():
        try:
            parser.feed(chunk)
        except etree.XMLSyntaxError as error:
            raise ValueError(error) from error
        for _, row in parser.read_events():
            for cell in row.iterfind("{*}c[@r]"):
                for formula in cell.iterfind("{*}f"):
                    group = formula.get("si")
                    shared[group] = formula.text or shared.get(group, "")
                    yield Area.at(cell.get("r", "")), shared[group]
            row.clear()


def first_sheet_in(formula: str) -> str | None:
    """Return the first sheet that a formula names."""
    found = _SHEET.search(formula)
    return found and (found[2] or found[1].replace("''", "'"))
