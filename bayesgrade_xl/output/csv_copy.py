"""A copy of a delimited file with columns added. Its own cells stay as they are."""

import csv
import io
from collections.abc import Iterable, Sequence

from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.output.columns import Added, place_columns
from bayesgrade_xl.spreadsheet.grid import Dialect


def csv_copy(sheet: Sheet, columns: Sequence[Added]) -> bytes:
    """Return the file with the columns in it, in its own separator, decimal mark and encoding."""
    grid, layout = sheet.grid, sheet.layout
    positions, left_over = place_columns(sheet, [column.heading for column in columns])
    added: list[Sequence[str]] = [[""] * len(columns)] * (len(grid.rows) + 1)  # the last is row -1
    texts = zip(*(cell_texts(column, sheet.decimal_mark) for column in columns), strict=True)
    for row, cells in zip(sheet.rows, texts, strict=True):
        added[row] = cells
    added[layout.header_row] = [as_text(column.heading) for column in columns]
    if layout.lms == "Canvas" and layout.points_row is not None:
        # Canvas's importer then passes over them, and makes no assignments that would count.
        added[layout.points_row] = ["(read only)"] * len(columns)
    rows = ([*row, *cells] for row, cells in zip(grid.rows, added, strict=False))
    if sheet.own_columns:
        width = len(grid.rows[0])
        source = {at: at for at in range(width) if at not in left_over}
        source |= {at: width + number for number, at in enumerate(positions)}
        order = [source[at] for at in sorted(source)]
        rows = ([row[at] for at in order] for row in rows)
    return delimited(rows, grid.dialect)


def delimited(rows: Iterable[Iterable[str]], dialect: Dialect) -> bytes:
    """Return rows as a file. Text that its encoding cannot hold makes it UTF-8."""
    out = io.StringIO()
    out.write(dialect.preamble)
    csv.writer(
        out,
        delimiter=dialect.delimiter,
        lineterminator=dialect.newline,
        quoting=csv.QUOTE_ALL if dialect.quote_all else csv.QUOTE_MINIMAL,
    ).writerows(rows)
    try:
        return out.getvalue().encode(dialect.encoding)
    except UnicodeEncodeError:
        return out.getvalue().encode("utf_8_sig")


def cell_texts(column: Added, decimal_mark: str = ".") -> list[str]:
    """Return a column's values as they are written in a delimited file."""
    distinct = set(column.values) - {None}
    if column.decimals is None:
        texts = {value: as_text(str(value)) for value in distinct}
    else:
        texts = {
            value: f"{value:.{column.decimals}f}".replace(".", decimal_mark) for value in distinct
        }
    return [texts.get(value, "") for value in column.values]


def as_text(text: str) -> str:
    """Keep a spreadsheet from running text that we add as a formula."""
    return f"'{text}" if len(text) > 1 and text.lstrip()[:1] in tuple("=+-@") else text
