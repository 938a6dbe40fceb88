"""Sets some cells of one column in a text file or an xlsx. All else keeps its bytes."""

import codecs
import re
from collections.abc import Mapping

from bayesgrade_xl.errors import OutputError
from bayesgrade_xl.spreadsheet.delimited import as_text
from bayesgrade_xl.spreadsheet.grid import Grid

# Under these names a byte order mark is read, and written again, as an ordinary character.
_BY_MARK = {
    codecs.BOM_UTF8: "utf_8",
    codecs.BOM_UTF16_LE: "utf_16_le",
    codecs.BOM_UTF16_BE: "utf_16_be",
}


def with_cells(grid: Grid, column: int, texts: Mapping[int, str]) -> bytes:
    """Return the grid's file with the texts in it. They are given by row."""
    if not texts:
        return grid.data
    return (_in_text if grid.format == "csv" else _in_workbook)(grid, column, texts)


def _in_text(grid: Grid, column: int, texts: Mapping[int, str]) -> bytes:
    """The csv module cannot say where a cell lies, and would quote the other cells its own way."""
    delimiter, encoding, _, quote_all, preamble = grid.dialect
    mark = next((each for each in _BY_MARK if grid.data.startswith(each)), b"")
    encoding = _BY_MARK.get(mark, encoding)
    whole = grid.data[len(mark) :].decode(encoding)
    ends = rf"{re.escape(delimiter)}\r\n"
    cell = re.compile(rf'((?: *"(?:[^"]|"")*")?[^{ends}]*)(\r\n|[{ends}]|\Z)')
    pieces, row, at = [preamble], 0, 0
    for found in cell.finditer(whole, len(preamble)):
        old, ending = found.groups()
        is_last = ending != delimiter
        if row in texts and (at == column or (at < column and is_last)):
            new = as_text(texts[row])
            if quote_all or old.startswith('"') * (at == column) or re.search(f'["{ends}]', new):
                new = '"{}"'.format(new.replace('"', '""'))
            old = new if at == column else old + delimiter * (column - at) + new
        pieces += [old, ending]
        row, at = (row + 1, 0) if is_last else (row, at + 1)
    try:
        return mark + "".join(pieces).encode(encoding)
    except UnicodeEncodeError as error:
        problem = f"Its encoding has no '{error.object[error.start]}'."
        raise OutputError.at(grid.whole, problem, "Save it as 'CSV UTF-8'.") from None


def _in_workbook(grid: Grid, column: int, texts: Mapping[int, str]) -> bytes:
    # These import openpyxl, which a text file should not wait for.
    from bayesgrade_xl.spreadsheet.archive import guarded
    from bayesgrade_xl.spreadsheet.editing.book import Book
    from bayesgrade_xl.spreadsheet.editing.worksheet import Worksheet

    with guarded(grid.path):
        book = Book(grid.data)
        sheet = Worksheet(book, grid.sheet or "", column, max(texts))
        for row, text in texts.items():
            if (stored := sheet.cells(row).get(column)) and stored.has_formula:
                problem = "Holds a formula, which would be lost."
                raise OutputError.at(grid.place(row, column), problem, "Empty the column's cells.")
            sheet.write(row, column, text, sheet.style(row, column))
        sheet.finish()
        if any(any(book.formulas_in(name)) for name in book.sheets):
            book.recalculate_on_opening()
        return book.package.save()
