"""Workbooks for the tests, and ways to look into them that do not use our own code."""

import io
import warnings
import zipfile
from pathlib import Path

import openpyxl

EXPORTS = Path(__file__).parent.parent / "data" / "exports"
TEACHER = EXPORTS / "teacher-workbook.xlsx"
TEACHER_POLICY = """
categories:
  Homework: {items: "HW *", weight: 20, drop_lowest: 1}
  Quizzes: {items: "Quiz *", weight: 20}
  Exams: {items: [Midterm, Final], weight: 60}
"""
EXPORT_POLICY = """
categories:
  Homework: {items: "HW *", weight: 30, drop_lowest: 1, sigma: 0.15}
  Quizzes: {items: "Quiz *", weight: 20}
  Exams: {items: [Midterm, Final Exam], weight: 50}
points: {HW 1: 10, HW 2: 10, HW 3*: 40, Quiz 1: 20, Quiz 2*: 12.5, Midterm: 100, Final Exam: 150}
round: 4
"""
SMALL = [
    ["Student", "ID", "HW 1", "HW 2"],
    ["Points Possible", None, 10, 20],
    ["Ann Ames", "001", 9, 15],
    ["Bo Byrd", "002", 5, 20],
    ["Cy Cole", "003", 7, "EX"],
]
SHEET = "xl/worksheets/sheet1.xml"


def load(path, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl lists the features that it would drop
        return openpyxl.load_workbook(path, **options)


def small_workbook(change=None, name="grades.xlsx"):
    book = openpyxl.Workbook()
    for row in SMALL:
        book.active.append(row)
    if change:
        change(book.active)
    book.save(name)
    return Path(name)


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, part, change):
    parts, out = parts_of(path), io.BytesIO()
    parts[part] = change(parts.get(part))
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    Path(path).write_bytes(out.getvalue())
    return path


def column(sheet, heading, header_row=1):
    """Return a column's letter, and its values below the heading."""
    [cell] = [cell for cell in sheet[header_row] if cell.value == heading]
    return cell.column_letter, [each.value for each in sheet[cell.column_letter][header_row:]]
