"""Under a cap on memory and time, input past a limit is refused and a padded sheet works."""

import os
import subprocess
import sys
import zipfile
from itertools import repeat
from pathlib import Path

import pytest

from tests.gradebook.reading import EXPORTS, MAIN, part_of, saved, with_part, workbook

SHEET = "xl/worksheets/sheet1.xml"
ROWS = [["ID", "HW"], ["Points Possible", 10], ["a", 8]]
LAST_ROW = 1_048_576
_CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (800 << 20, 800 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from bayesgrade_xl import BayesgradeError, read_gradebook
try:
    print(len(read_gradebook(sys.argv[1]).students), "read")
except BayesgradeError as error:
    print(error)
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")


def capped(path):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", _CAPPED, path]
    return subprocess.check_output(command, env=environment, encoding="utf-8").strip()


def xlsx_ending_in(pieces):
    path = workbook(ROWS)
    start, tag, end = part_of(path, SHEET).partition("</sheetData>")
    return with_part(path, SHEET, (each for some in ([start], pieces, [tag, end]) for each in some))


def ods_ending_in(cell, rows, columns):
    start, tag, end = part_of(EXPORTS / "moodle.ods", "content.xml").partition("</table:table>")
    row = (
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell '
        f'table:number-columns-repeated="{columns}" {cell}/></table:table-row>'
    )
    return with_part(EXPORTS / "moodle.ods", "content.xml", [start, row, tag, end])


def test_an_xlsx_formatted_down_to_its_last_row_simply_works():
    blocks = (
        "".join(f'<row r="{k}"><c r="A{k}" s="0"/><c r="XFD{k}" s="0"/></row>' for k in block)
        for block in (range(k, min(k + 9999, LAST_ROW + 1)) for k in range(4, LAST_ROW, 9999))
    )
    assert capped(xlsx_ending_in(blocks)) == "1 read"


def test_an_ods_formatted_to_its_last_cell_simply_works():
    assert capped(ods_ending_in('table:style-name="x"', LAST_ROW - 9, 16384)) == "8 read"


@pytest.mark.parametrize(("rows", "columns"), [(LAST_ROW, 20), (900, 16384)])
def test_a_csv_saved_from_such_a_sheet_simply_works(rows, columns):
    lines = [line + "," * columns for line in ("ID,HW", "Points,10", "a,8")]
    assert capped(saved("\r\n".join([*lines, *["," * columns] * rows]))) == "1 read"


def too_large():
    with Path("large.csv").open("wb") as file:
        file.truncate(3 << 30)
    return Path("large.csv")


def unpacking_to_gigabytes():
    path = workbook(ROWS)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("xl/media/padding", b"")
        archive.getinfo("xl/media/padding").file_size = 3 << 30
    return path


def with_entities():
    entities = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(12))
    sheet = f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><worksheet xmlns="{MAIN}">&e12;</worksheet>'
    return with_part(workbook(ROWS), SHEET, [sheet.encode("utf-16")])


NUMBER = 'office:value-type="float" office:value="1"'
PAST_A_LIMIT = {
    "file size": (too_large, "limit of 200 MB"),
    "unpacked size": (unpacking_to_gigabytes, "limit of 1000 MB"),
    "csv rows": (lambda: saved("ID\n" + "a\n" * 3_000_000), "500,000 rows"),
    "csv columns": (lambda: saved("ID" + ",a" * 6000), "5,000 columns"),
    "csv cells": (lambda: saved("ID" + ",a" * 4000 + "\na" * 400_000), "10,000,000 cells"),
    "csv cell length": (lambda: saved("ID,A\n1," + "9" * 10_000_000), "far too long"),
    "xlsx far cell": (
        lambda: xlsx_ending_in([f'<row r="{LAST_ROW}"><c r="XFD1"><v>1</v></c></row>']),
        "500,000 rows",
    ),
    "xlsx tags": (lambda: xlsx_ending_in(repeat("<c/>" * 250_000, 170)), "10,000,000 cells"),
    "xlsx one long row": (
        lambda: xlsx_ending_in(["<row>", *repeat("<c/>" * 250_000, 20), "</row>"]),
        "Is damaged",
    ),
    "xlsx nesting": (lambda: xlsx_ending_in(repeat("<a>" * 250_000, 20)), "Is damaged"),
    "xlsx endless text": (lambda: xlsx_ending_in(repeat(" " * 1_000_000, 50)), "Is damaged"),
    "xlsx entities": (with_entities, "Is damaged"),
    "ods repeats": (lambda: ods_ending_in(NUMBER, 400_000, 4000), "10,000,000 cells"),
    "ods columns": (lambda: ods_ending_in(NUMBER, 1, 10**12), "5,000 columns"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(case):
    make, limit = PAST_A_LIMIT[case]
    assert limit in capped(make())
