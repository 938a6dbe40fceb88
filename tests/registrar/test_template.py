"""Only the grade column of a registrar's own file changes."""

import csv
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesgrade_xl import BayesgradeError, export_registrar
from bayesgrade_xl.spreadsheet.delimited import read_delimited
from bayesgrade_xl.spreadsheet.one_column import with_cells
from tests.gradebook.reading import saved, workbook

BOOK = """\
Name,ID,Email,Exam
Points Possible,,,100
Ana Ruiz,007,ana@example.edu,95
Ben Cole,008,ben@example.edu,85
Cy Dunn,009,cy@example.edu,20
Di Eze,010,di@example.edu,75
"""
POLICY = "official: traditional\nletters: {A: 90, B: 80, C: 70, F: 0}"


@pytest.fixture
def fill(graded):
    def run(template, output="out.csv", **choices):
        results = graded(BOOK, POLICY, final=True)
        written = export_registrar(results, output, template=saved(template, "t.csv"), **choices)
        return Path(output).read_bytes(), " ".join(written.notes)

    return run


@pytest.mark.parametrize("encoding", ["utf_8", "utf_16_be", "utf_16_le"])
def test_a_text_file_keeps_every_other_byte(fill, encoding):
    template = (
        '\ufeffStatistics, autumn\r\n\r\n"CRN",Full Name,Student ID,Final Grade,'
        "Incomplete Final Grade\n"
        '41,"Gill, Flo",012,,\r\n41,"Ruiz, Ana\nMaría",7,{},""\r\n'
        '"41","Dunn, Cy",009,W,\r\n41,Ben Cole, 008 {}'
    )
    data, notes = fill(template.format("", "").encode(encoding))
    assert data == template.format("A", ",B").encode(encoding)
    assert "Cy Dunn (009) has W there and F here" in notes
    assert "Gill, Flo (012)" in notes and "Di Eze (010) with C" in notes


def test_a_workbook_changes_in_its_grade_cells_alone(fill):
    heading = ["ID", "Name", "Roster Grade", "Official Grade", "Grading Basis"]
    first = [heading, [7, "Ruiz,Ana", None, None, "GRD"], [8, "Cole,Ben", None, None, "GRD"]]
    second = [heading, ["009", "Dunn,Cy"], ["010", "Eze,Di"]]
    path = workbook(first, {"A2": "000", "C2": "@"}, name="t.xlsx", B=second, Help=[["Read me"]])
    _, notes = fill(path, "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    grades = [cell.value for name in ("Sheet", "B") for cell in book[name]["C"][1:]]
    assert (grades, notes, book["Sheet"]["C2"].number_format) == (["A", "B", "F", "C"], "", "@")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile("out.xlsx") as new:
        changed = [name for name in old.namelist() if old.read(name) != new.read(name)]
    assert changed == ["xl/worksheets/sheet1.xml", "xl/worksheets/sheet2.xml"]


def test_a_list_without_headings_needs_the_columns_letter(fill):
    template = "ana@example.edu\nben@example.edu\n"
    with pytest.raises(BayesgradeError, match="grade_column"):
        fill(template)
    assert fill(template, grade_column="b")[0] == b"ana@example.edu,A\nben@example.edu,B\n"


def test_another_letter_is_overwritten_only_when_asked_and_a_mark_never(fill):
    template = "ID,Grade\n007,B\n008,B\n009,W\n010,\n"
    with pytest.raises(BayesgradeError, match=r"Ana Ruiz \(007\) has B there and A here"):
        fill(template)
    assert fill(template, replace=True)[0] == b"ID,Grade\n007,A\n008,B\n009,W\n010,C\n"


def test_two_columns_of_ids_that_disagree_need_one_named(fill):
    template = "No,ID,Grade\n7,008,\n8,007,\n"
    with pytest.raises(BayesgradeError, match="id_column"):
        fill(template)
    assert fill(template, id_column="id")[0] == b"No,ID,Grade\n7,008,B\n8,007,A\n"


@pytest.mark.parametrize(
    ("template", "choices", "said"),
    [
        ("ID,Grade,Final Grade\n007,,\n008,,\n", {}, "which column"),
        ("ID,Midterm Grade,Final Grade\n007,,\n008,,\n", {"provisional": True}, "which column"),
        ("ID,Grade,Mark\n007,5,\n008,5,\n", {}, "something else for most"),
        ("ID,Grade\n007,\n008,\n", {"grade_column": "Grde"}, "Did you mean 'Grade'"),
        ("ID,Grade\n007,\n008,\n", {"grade_column": "A"}, "holds the ids"),
        ("Name,Grade\nAna Ruiz,\nBen Cole,\n", {}, "No column holds"),
        ("ID,Grade\n007,\n101,\n102,\n103,\n", {}, "No column holds"),
        ("ID,Grade\n007,\n008,\n007,\n", {}, "is also in"),
        ("No,Name,Grade\n7,Ben Cole,\n8,Ana Ruiz,\n", {}, "another name"),
        ("ID,Grade\n007,\n008,\n", {"output": "out.xlsx"}, "keeps its format"),
        ("ID,Grade\n007,\n008,\n", {"output": "t.csv"}, "Is an input"),
    ],
)
def test_what_is_in_doubt_is_refused(fill, template, choices, said):
    with pytest.raises(BayesgradeError, match=said):
        fill(template, **choices)
    assert not list(Path().glob("out.*")) and Path("t.csv").read_text() == template


@given(
    st.lists(
        st.lists(st.text('a7,"\n', max_size=4), min_size=1, max_size=4), min_size=1, max_size=5
    ),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.integers(0, 4),
)
def test_the_csv_module_finds_the_new_cell_and_all_the_old_ones(rows, quoting, column):
    rows, text = [["a", "b"], *rows], io.StringIO()
    csv.writer(text, quoting=quoting).writerows(rows)
    grid = read_delimited(Path("t.csv"), text.getvalue().encode())
    data = with_cells(grid, column, {len(rows) - 1: 'A,"'})
    rows[-1] = [*(rows[-1] + [""] * column)[:column], 'A,"', *rows[-1][column + 1 :]]
    assert list(csv.reader(io.StringIO(data.decode(), newline=""))) == rows
