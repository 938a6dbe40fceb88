"""Short ways to write a gradebook, read it, and say what was found."""

import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from bayesgrade_xl import BayesgradeError, grade, parse_policy, read_gradebook
from bayesgrade_xl.gradebook import Role, State

EXPORTS = Path(__file__).parent.parent / "data" / "exports"
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def saved(content, name="grades.csv"):
    """Write text or bytes into the test's folder. A path, or a list of them, stays as it is."""
    if isinstance(content, Path | list):
        return content
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def read(content, policy=""):
    return read_gradebook(saved(content), parse_policy(policy, Path("policy.yaml")))


def averages(content, policy="", **options):
    results = grade(saved(content), parse_policy(policy, Path("policy.yaml")), **options)
    return dict(zip((each.id for each in results.students), results.traditional, strict=True))


def refusal(content, policy="", **options):
    with pytest.raises(BayesgradeError) as caught:
        averages(content, policy, **options)
    return str(caught.value)


def items(book):
    return {each.name: each.points for each in book.columns if each.role is Role.ASSIGNMENT}


def scores(book):
    """Return each student's scores in points, with the state's name where there is no score."""

    def meaning(entry, column):
        if entry.state is not State.SCORED:
            return entry.state.name.lower()
        return entry.amount * column.points / 100 if entry.is_percent else entry.amount

    return {
        student.id: [
            meaning(book.entries[code], column)
            for code, column in zip(codes, book.columns, strict=True)
            if column.role is Role.ASSIGNMENT
        ]
        for student, codes in zip(book.students, book.cells, strict=True)
    }


def workbook(rows, formats=None, merged=(), name="grades.xlsx", **other_sheets):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, code in (formats or {}).items():
        book.active[cell].number_format = code
    for area in merged:
        book.active.merge_cells(area)
    for title, others in other_sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title.startswith("Hidden") else "visible"
        for row in others:
            sheet.append(row)
    book.save(name)
    return Path(name)


def with_part(path, part, pieces, name="changed.xlsx"):
    """Copy a workbook, with one part replaced by the pieces."""
    with (
        zipfile.ZipFile(path) as source,
        zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for each in (each for each in source.namelist() if each != part):
            target.writestr(each, source.read(each))
        with target.open(part, "w", force_zip64=True) as stream:
            for piece in pieces:
                stream.write(piece.encode() if isinstance(piece, str) else piece)
    return Path(name)


def part_of(path, part):
    with zipfile.ZipFile(path) as source:
        return source.read(part).decode()


def with_formulas(sheets, hidden_columns=(), hidden_rows=(), name="grades.xlsx"):
    """Write sheets of texts, in which `=B2+C2|17` is a formula with its stored value."""
    with xlsxwriter.Workbook(name, {"strings_to_numbers": True}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(map(str, cells)):
                    if cell.startswith("="):
                        formula, value = cell.split("|")
                        sheet.write_formula(row, column, formula, None, float(value))
                    elif cell:
                        sheet.write(row, column, cell)
            for column in hidden_columns:
                sheet.set_column(f"{column}:{column}", None, None, {"hidden": True})
            for row in hidden_rows:
                sheet.set_row(row - 1, None, None, {"hidden": True})
    return Path(name)
