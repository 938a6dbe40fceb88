"""What a workbook's cells mean, in each format and from each kind of writer."""

import datetime
import subprocess
from pathlib import Path

import pytest

from bayesgrade_xl import export_workbook, grade
from bayesgrade_xl.spreadsheet.grid import UNCALCULATED
from bayesgrade_xl.spreadsheet.reading import read_grid
from tests.gradebook.fuzzing import mutations, outcome
from tests.gradebook.reading import (
    EXPORTS,
    MAIN,
    averages,
    part_of,
    read,
    refusal,
    saved,
    scores,
    with_part,
    workbook,
)

SHEET = "xl/worksheets/sheet1.xml"
ROWS = [["ID", "HW"], ["Points Possible", 10], ["a", 8]]
CELLS = [
    (0.855, "0%", "85.5%"),
    (85, '0"%"', "85%"),
    (789, "0000000", "0000789"),
    (8.256, "0.0", "8.2560"),
    (8, '0 "days"', "8"),
    (1234.5, "[Red]#,##0.00", "1234.5"),
    (123456789012, "General", "123456789012"),
    (datetime.date(2026, 5, 22), "d-mmm", "2026-05-22"),
    (datetime.datetime(2026, 5, 22, 14, 30), "yyyy-mm-dd hh:mm", "2026-05-22 14:30:00"),
    (datetime.timedelta(hours=26.5), "[h]:mm:ss", "26:30:00"),
    ("two  spaces\nand a line", "General", "two  spaces\nand a line"),
]
FORMULAS = {"=1/0": "#DIV/0!", "=0.1+0.2": "0.3", '=""': "", '="EX"': "EX"}


def every_kind_of_cell(name):
    rows = [["x", value] for value, _, _ in CELLS] + [["x", formula] for formula in FORMULAS]
    formats = {f"B{at}": code for at, (_, code, _) in enumerate(CELLS, start=1)}
    return workbook(rows, formats, name=name, Hidden=ROWS)


@pytest.fixture(scope="module")
def converted(tmp_path_factory, program):
    """The cells above and the teacher's workbook, as LibreOffice saves them."""
    folder = tmp_path_factory.mktemp("converted")
    sources = [every_kind_of_cell(folder / "cells.xlsx"), EXPORTS / "teacher-workbook.xlsx"]
    start = [program("soffice"), f"-env:UserInstallation={(folder / 'profile').as_uri()}"]
    for suffix in ("xls", "ods", "xlsm"):
        command = [*start, "--headless", "--convert-to", suffix, "--outdir", folder, *sources]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
    return folder


def test_a_number_keeps_what_its_format_means_and_a_formula_needs_a_stored_value():
    texts = [row[1] for row in read_grid(every_kind_of_cell("cells.xlsx")).rows]
    assert texts == [text for _, _, text in CELLS] + [UNCALCULATED] * len(FORMULAS)


@pytest.mark.parametrize("suffix", ["xls", "ods", "xlsm"])
def test_every_format_gives_the_same_cells(converted, suffix):
    texts = [row[1] for row in read_grid(converted / f"cells.{suffix}").rows]
    assert texts == [text for _, _, text in CELLS] + list(FORMULAS.values())
    original = read(EXPORTS / "teacher-workbook.xlsx")
    book = read(converted / f"teacher-workbook.{suffix}")
    assert (book.students, book.columns[:12]) == (original.students, original.columns[:12])
    assert scores(book) == scores(original)


def test_a_damaged_xls_gives_a_result_or_a_clear_error(converted):
    data = (converted / "cells.xls").read_bytes()
    assert "refused" in {outcome(saved(each, "x.xls")) for each in mutations(data, 150, seed=1)}


def test_an_xls_whose_sectors_form_a_loop_is_not_followed_for_ever(converted):
    data = bytearray((converted / "cells.xls").read_bytes())
    small_sectors = 512 * (1 + int.from_bytes(data[60:64], "little"))
    directory = 512 * (1 + int.from_bytes(data[48:52], "little"))
    data[small_sectors : small_sectors + 4] = bytes(4)  # the first is followed by itself
    data[directory + 128 + 116 : directory + 128 + 124] = bytes(4) + (4000).to_bytes(4, "little")
    assert "Is damaged" in refusal(bytes(data))


def test_a_formula_with_no_stored_value_is_an_error_only_where_it_is_graded():
    assert "cell B3 (a, HW): Holds a formula" in refusal(workbook([*ROWS[:2], ["a", "=4+4"]]))
    spare = [None, None, "=B4"]
    assert averages(workbook([[*ROWS[0], "Total"], ROWS[1], ["a", 8, "=B3"], spare])) == {"a": 80}


def test_the_zero_that_a_writer_stores_for_every_formula_is_not_a_score():
    path = workbook([*ROWS[:2], ["a", "=4+4"]])
    sheet = part_of(path, SHEET).replace("<v></v>", "<v>0</v>").replace("<v/>", "<v>0</v>")
    assert "<v>0</v>" in sheet
    assert "no stored value" in refusal(with_part(path, SHEET, [sheet]))


def test_prefixes_missing_addresses_and_runs_of_text_are_understood():
    def text(*runs):
        return f'<x:c t="inlineStr"><x:is>{"".join(runs)}</x:is></x:c>'

    runs = "<x:r><x:t>H</x:t></x:r>", "<x:r><x:t>_x0057_</x:t></x:r>", "<x:rPh><x:t>h</x:t></x:rPh>"
    sheet = (
        f'<x:worksheet xmlns:x="{MAIN}"><x:dimension ref="A1"/><x:sheetData>'
        f'<x:row r="3"><x:c/>{text("<x:t>ID</x:t>")}{text(*runs)}</x:row>'
        '<x:row>\n <x:c r="B4"><x:v> 7 </x:v></x:c> <x:c><x:v>8.5E0</x:v></x:c></x:row>'
        "</x:sheetData></x:worksheet>"
    )
    rows = read_grid(with_part(workbook(ROWS), SHEET, [sheet])).rows
    assert rows == [["", "", ""], ["", "", ""], ["", "ID", "HW"], ["", "7", "8.5"]]


def test_real_numbers_are_not_touched_by_the_policys_decimal_comma():
    path = workbook([*ROWS[:2], ["a", 1.234], ["b", "8,5"], ["c", "1,234"]])
    assert scores(read(path, "decimal: comma")) == {"a": [1.234], "b": [8.5], "c": [1.234]}


def test_a_thousands_point_typed_as_text_is_not_taken_for_a_real_number():
    path = workbook([ROWS[0], ["Points", 2000], ["a", 1.234], ["b", "8,5"], ["c", "1.234"]])
    assert refusal(path).startswith(
        "grades.xlsx, sheet Sheet, cell B5 (c, HW): '1.234' can be read"
    )
    assert scores(read(path, "decimal: comma")) == {"a": [1.234], "b": [8.5], "c": [1234]}


def test_a_teams_merged_score_is_each_members_and_a_merged_number_is_no_zero():
    rows = [["ID", "A", "B"], ["Points Possible", 10, 10], ["a", 8, 5], ["b", None, 6], ["c", "EX"]]
    book = read(workbook(rows, merged=["B3:B4", "B5:C5"]))
    assert scores(book) == {"a": [8, 5], "b": [8, 6], "c": ["excused", "excused"]}
    assert "cell C3 (a, B): Is merged" in refusal(workbook(rows, merged=["B3:C3"]))


def test_the_one_sheet_that_is_a_gradebook_is_found():
    roster = [["ID", "Name"], ["a", "Ann"]]
    path = workbook([["Read me"]], Roster=roster, Empty=[], Marks=ROWS, Hidden=ROWS)
    assert read(path).sheets[0].grid.sheet == "Marks"


def test_of_two_gradebooks_the_policy_must_name_one():
    path = workbook(ROWS, Spring=[*ROWS[:2], ["b", 5]])
    assert "more than one gradebook: Sheet, Spring. Which sheet" in refusal(path)
    assert averages(path, "sheet: spring") == {"b": 50}
    assert "Did you mean 'Spring'?" in refusal(path, "sheet: Sprng")


def test_a_faulty_gradebook_is_not_passed_over_for_another_sheet():
    path = workbook([*ROWS, [None, 3]], Ages=[["ID", "Months"], ["a", 200]])
    assert "Has scores, but does not say whose" in refusal(path)


@pytest.mark.parametrize("name", ["canvas_all_options.csv", "teacher-workbook.xlsx"])
def test_our_live_workbook_reads_back_to_the_same_grades(name):
    first = grade(EXPORTS / name)
    export_workbook(EXPORTS / name, None, "live.xlsx")
    again = grade(Path("live.xlsx"))
    assert (again.students, again.gradebook.warnings) == (first.students, ())
    assert again.estimate.tolist() == first.estimate.tolist()
