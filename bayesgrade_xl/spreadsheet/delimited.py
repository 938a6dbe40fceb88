"""Reads and writes text whose cells are separated by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from bayesgrade_xl.errors import GradebookError, Place
from bayesgrade_xl.progress import progress
from bayesgrade_xl.spreadsheet.encodings import decode_table
from bayesgrade_xl.spreadsheet.grid import Dialect, Grid, check_size, squared

_SAMPLE_CHARACTERS = 1 << 16
_SAMPLE_ROWS = 30
_LARGE_CHARACTERS = 1 << 24
_SEPARATOR_LINE = r'(?i)"?sep=([^\r\n"])"?[,;\t]*(?:\r\n|\n|\r)'
_RARE_IN_CELLS = re.compile(r"[;\t|]")
_SAVE_AS = "Open it in a spreadsheet program, and save it as xlsx or CSV."


def read_delimited(path: Path, data: bytes, declared: str | None = None) -> Grid:
    if data.startswith(b"%PDF"):
        raise GradebookError.at(path, "Is a PDF.", "Export the gradebook as CSV or xlsx.")
    text, encoding = decode_table(data, path, declared)
    if "\0" in text:
        problem = "Holds NUL bytes, so is neither text nor a workbook."
        raise GradebookError.at(path, problem, _SAVE_AS)
    if text[:200].lstrip().lower().startswith(("<!doctype", "<html", "<?xml", "<table")):
        raise GradebookError.at(path, "Is a web page or XML, whatever its name says.", _SAVE_AS)
    hint = re.match(_SEPARATOR_LINE, text)
    text = text[hint.end() :] if hint else text
    sample = text[:_SAMPLE_CHARACTERS]
    delimiter = hint[1] if hint else max(",;\t|", key=lambda each: _clean_cells(sample, each))
    rows = _rows(path, _without_padding(text, delimiter), delimiter, _is_spaced(sample, delimiter))
    widths = list(map(len, rows))
    line_end = re.search(r"\r\n|\n|\r", re.sub(r'"[^"]*"', "", sample))
    newline, preamble = line_end[0] if line_end else "\r\n", hint[0] if hint else ""
    dialect = Dialect(delimiter, encoding, newline, _quotes_all(sample, rows, delimiter), preamble)
    uneven = widths if len(set(widths)) > 1 else ()
    return Grid(path, data, "csv", squared(path, rows), dialect=dialect, widths=uneven)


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


def as_text(text: str) -> str:
    """Keep a spreadsheet from running text that we add as a formula."""
    return f"'{text}" if len(text) > 1 and text.lstrip()[:1] in tuple("=+-@") else text


def _first_rows(sample: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter)
    return list(islice(filter(None, rows), _SAMPLE_ROWS))


def _clean_cells(sample: str, delimiter: str) -> int:
    """Count the cells that hold no other separator. A comma is allowed, since names have one."""
    rows = _first_rows(sample, delimiter) if delimiter in sample else []
    return sum(not _RARE_IN_CELLS.search(cell) for row in rows for cell in row)


def _is_spaced(sample: str, delimiter: str) -> bool:
    """Say whether quotes open after a space, as in `7, "Lee, Sam"`."""
    rows = _first_rows(sample, delimiter) if ' "' in sample else []
    return any(cell[:1] == " " and cell.lstrip()[:1] == '"' for row in rows for cell in row)


def _quotes_all(sample: str, rows: list[list[str]], delimiter: str) -> bool:
    outside = re.sub(r'(?:"[^"]*")+', '"', sample).splitlines()[: min(len(rows), 5)]
    return all(set(line.split(delimiter)) == {'"'} for line in outside if line) and any(outside)


def _without_padding(text: str, delimiter: str) -> str:
    """Cut the empty rows and columns that a spreadsheet writes for a sheet formatted to its end."""
    end = len(text.rstrip(delimiter + "\r\n"))
    if len(text) - end > _SAMPLE_CHARACTERS:
        line_end = re.compile(r"[\r\n]|\Z").search(text, end)
        text = text[: line_end.end() if line_end else end]
    if delimiter * 1000 in text[:_SAMPLE_CHARACTERS]:
        lines = io.StringIO(text, newline="")
        text = "\n".join(line.rstrip(delimiter + "\r\n") for line in lines)
    return text


def _rows(path: Path, text: str, delimiter: str, is_spaced: bool) -> list[list[str]]:
    lines = max(text.count("\n"), text.count("\r"))
    check_size(path, lines, 1, text.count(delimiter))

    def read(strict: bool) -> Iterator[list[str]]:
        source = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=is_spaced, strict=strict)
        line = 0
        try:
            for row in reader:
                yield row
                line = reader.line_num
        except csv.Error:
            problem = "A quotation mark is never closed, or a cell is far too long."
            place = Place(f"{path.name}, line {line + 1}", path, line=line + 1)
            raise GradebookError.at(place, problem, "Correct that line.") from None

    found = progress(read(strict=False), f"Reading {path.name}", lines)
    if len(text) > _LARGE_CHARACTERS:
        shared: dict[str, str] = {}  # one copy of each text keeps a huge class in little memory
        found = (list(map(shared.setdefault, row, row)) for row in found)
    rows = list(found)
    if len(rows) < lines + (not text.endswith(("\n", "\r"))) or text.count('"') % 2:
        # A cell runs over lines. That is a note, or a stray quote that has swallowed students.
        for _ in read(strict=True):
            pass
    return rows
