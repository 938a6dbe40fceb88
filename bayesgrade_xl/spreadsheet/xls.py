"""Reads the binary workbooks of Excel 97 to 2003."""

import io
from functools import cache, partial
from pathlib import Path

import olefile
import xlrd

from bayesgrade_xl.spreadsheet.archive import guarded
from bayesgrade_xl.spreadsheet.grid import Grid, Tab, squared
from bayesgrade_xl.spreadsheet.number_formats import Writer, writer_for

_ANY_ERROR = (Exception,)  # On a damaged file xlrd raises errors of every kind.


def tabs(path: Path, data: bytes) -> dict[str, Tab]:
    with guarded(path, _ANY_ERROR):
        # xlrd can unwrap the file too, but follows a loop in a damaged one until memory runs out.
        container = olefile.OleFileIO(io.BytesIO(data))
        stream = container.openstream("Workbook" if container.exists("Workbook") else "Book").read()
        book = xlrd.open_workbook(
            file_contents=stream, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    return {
        sheet.name: Tab(sheet.visibility == 0, partial(_grid, path, data, book, sheet))
        for sheet in book.sheets()
    }


def _grid(path: Path, data: bytes, book: xlrd.Book, sheet: xlrd.sheet.Sheet) -> Grid:
    @cache
    def writer(style: int) -> Writer:
        number = book.xf_list[style].format_key
        return writer_for(number, book.format_map[number].format_str, bool(book.datemode))

    def text(row: int, column: int, kind: int, value: str | float) -> str:
        if isinstance(value, str):
            return value
        if kind == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(int(value), "#VALUE!"))
        if kind == xlrd.XL_CELL_BOOLEAN:
            return "TRUE" if value else "FALSE"
        return writer(sheet.cell_xf_index(row, column))(float(value))

    rows = []
    with guarded(path, _ANY_ERROR):
        for row in range(sheet.nrows):
            stored = enumerate(zip(sheet.row_types(row), sheet.row_values(row), strict=True))
            cells = [text(row, column, *cell) for column, cell in stored]
            while cells and not cells[-1]:
                cells.pop()
            rows.append(cells)
    while rows and not rows[-1]:
        rows.pop()
    merged = [(range(*area[:2]), range(*area[2:])) for area in sheet.merged_cells]
    return Grid(path, data, "xls", squared(path, rows), sheet.name)._replace(
        merged=merged,
        hidden_rows={at for at, row in sheet.rowinfo_map.items() if row.hidden},
        hidden_columns={at for at, column in sheet.colinfo_map.items() if column.hidden},
    )
