"""Who counts as a student in a live sheet, and the decisions about them, as LibreOffice sees it."""

from pathlib import Path

import pytest
from openpyxl.worksheet.table import Table

from bayesgrade_xl import BayesgradeError, export_workbook, grade, parse_policy, write_results
from tests.workbook.files import load, small_workbook
from tests.workbook.libreoffice import Session, rows_of

# Cy's blank is the only one, so it counts as 0. One more blank would take that back.
CLASS = """\
Student,ID,HW 1,HW 2
Points Possible,,10,10
Ann Ames,001,9,9
Bo Byrd,002,8,6
Cy Cole,003,7,
"""
NAMES_ONLY = "\n".join(
    ",".join(cells[:1] + cells[2:]) for cells in (row.split(",") for row in CLASS.splitlines())
)
GRADES = ["90.00", "70.00", "35.00"]
OK = "Bayes status: OK"
NAMES = ["Mark Low", "Class Average", "Total", "Max", "Points Possible"]
NOTES = {
    "a sentence": ["Remember to curve HW 2"],
    "like a name": ["Parents Evening"],
    "among the ids": ["", "ask the office"],
    "in both columns": ["Note", "curve HW 2"],
    "a statistic": ["Mean", "", 8],
    "an average": ["Class average", "", 8],
    "a mean": ["Keskiarvo", "", "=AVERAGE(C3:C5)", "=AVERAGE(D3:D4,7)"],
}
CANVAS = """\
Student,ID,SIS User ID,Section,HW (11),Override Score,Override Grade
Points Possible,,,,10,(read only),(read only)
Ann Ames,1,001,S,5.5,74,
Bo Byrd,2,002,S,4,{},
Cy Cole,3,003,S,9,{},
"""
CAPPED = "official: traditional\nminimums: {item: HW, score: 60, cap: F}\n"


@pytest.fixture(scope="module")
def sheet_after(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("students")
    office = Session(program("soffice"), folder)

    def open_live(name, gradebook, policy=""):
        (folder / f"{name}.txt").write_text(gradebook, encoding="utf-8")
        path = folder / f"{name}.xlsx"
        export_workbook(folder / f"{name}.txt", parse_policy(policy), path, spare_rows=2)
        office.open(path)
        return path

    def type_row(step, row, cells, first="A"):
        for at, typed in enumerate([*cells, "", "", ""][: max(len(cells), 3)]):
            office.type(f"{chr(ord(first) + at)}{row}", typed)
        office.save(folder / f"{step}.csv")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BAYESGRADE_HOME", str(folder))
        path = open_live("class", CLASS)
        for step, cells in NOTES.items():
            type_row(step, 6, cells)
        for name in NAMES:
            type_row(name, 6, [name, "004", 5, 5])
        type_row("no id", 6, ["Di Dunn", "", 5, 5])
        type_row("repeated id", 6, ["Di Dunn", "002", 5, 5])
        type_row("test user", 6, ["Test Student", "004", 5, 5])
        labels = [cell.value for cell in load(path)["Bayes Tables"]["A"]]
        office.type(f"B{labels.index('Sees formats') + 1}", "=FALSE()", "Bayes Tables")
        type_row("no formats", 6, ["Di Dunn", "004", 5, "80%"])
        office.type("B13", "points", "Policy")
        type_row("small points", 6, ["Di Dunn", "004", 5, "=0.8"])
        office.type("B16", "traditional", "Policy")
        type_row("fixed setting", 6, [""])
        office.close()

        odd_names = CLASS.replace("Bo Byrd", "Mark Low").replace("Cy Cole", "Class Average")
        open_live("renamed", odd_names, "same_item: {Essay: HW 2}")
        office.do("doc.calculateAll()")
        office.save(folder / "other names.csv")
        office.close()

        open_live("names", NAMES_ONLY)
        type_row("note under names", 6, ["Parents Evening"])
        type_row("repeated name", 6, ["Bo Byrd", 5, 5])
        office.close()

        open_live("canvas", CANVAS.format("", ""), CAPPED)
        type_row("override", 4, [4, 81, "B"], "E")
        type_row("override as a fraction", 4, [4, "81%"], "E")
        office.close()
        open_live("uploaded", CANVAS.format(50, 88), f"{CAPPED}overrides: replace")
        type_row("override of an upload", 4, [4, 81], "E")
        office.close()

    def table_beside_a_scale(sheet):
        sheet["F1"], sheet["F2"] = "Scale", "A"
        sheet.add_table(Table(displayName="Class", ref="A1:D5"))

    results = grade(small_workbook(table_beside_a_scale, folder / "table.xlsx"))
    office.open(write_results(results, folder / "out", reports=False) / "table.xlsx")
    office.sort("A3:D5", 0, ascending=False)
    office.save(folder / "sorted copy.csv")
    office.close()
    office.run()

    def columns_of(step):
        header, _, *rows = rows_of(folder / f"{step}.csv")
        columns = {name: [row[at] for row in rows] for at, name in enumerate(header)}
        return columns | {"status": header[-1]}

    return columns_of


@pytest.mark.parametrize("step", [*NAMES, "no id", "test user"])
def test_a_row_with_an_id_or_a_name_and_scores_is_a_student(sheet_after, step):
    sheet = sheet_after(step)

    assert (sheet["Traditional"][:4], sheet["status"]) == ([*GRADES, "50.00"], OK)


@pytest.mark.parametrize("step", [*NOTES, "note under names"])
def test_a_note_below_the_class_changes_nobodys_grade(sheet_after, step):
    sheet = sheet_after(step)

    assert (sheet["Traditional"][:4], sheet["status"]) == ([*GRADES, ""], OK)


def test_neither_a_students_name_nor_an_items_other_name_changes_a_grade(sheet_after):
    sheet = sheet_after("other names")

    assert (sheet["Traditional"][:3], sheet["status"]) == (GRADES, OK)


def test_a_row_that_could_be_a_student_says_why_it_is_not_counted(sheet_after):
    remarks = [sheet_after(step)["Bayes Check"][3] for step in ("like a name", "a statistic")]

    assert remarks == [
        "Not counted as a student until it has an id or a score.",
        "Not counted as a student, since it has no id.",
    ]


@pytest.mark.parametrize("what", ["id", "name"])
def test_a_second_row_for_one_student_turns_the_status_red(sheet_after, what):
    sheet = sheet_after(f"repeated {what}")

    assert sheet["Traditional"][3] == ""
    assert sheet["Bayes Check"][3] == f"Check the {what}: row 4 has it too."
    assert sheet["status"].startswith("Bayes problem")


def test_a_program_that_cannot_see_formats_never_takes_a_percentage_for_points(sheet_after):
    queried, settled = sheet_after("no formats"), sheet_after("small points")

    assert queried["Traditional"][:4] == [*GRADES, ""]
    assert queried["Bayes Check"][3].startswith("Check HW 2: points or %?")
    assert (settled["Traditional"][3], settled["status"]) == ("29.00", OK)


def test_typing_over_a_setting_that_formulas_do_not_read_turns_the_status_red(sheet_after):
    assert "only yellow cells change the grades" in sheet_after("fixed setting")["status"]


def test_an_override_from_canvas_is_the_official_grade_whatever_the_cap(sheet_after):
    sheet = sheet_after("override")

    assert sheet["Traditional"][:3] == ["55.00", "40.00", "90.00"]
    assert sheet["Official"][:3] == ["74.00", "81.00", "90.00"]
    assert (sheet["Official Letter"][:3], sheet["status"]) == (["C", "B", "A-"], OK)


def test_an_earlier_upload_is_worked_out_afresh_until_it_is_typed_over(sheet_after):
    assert sheet_after("override of an upload")["Official"][:3] == ["55.00", "81.00", "90.00"]


def test_an_override_typed_as_a_percentage_is_queried(sheet_after):
    sheet = sheet_after("override as a fraction")

    assert sheet["Official"][1] == ""
    assert sheet["Bayes Check"][1] == "Check the override: type a number such as 70."


def test_a_sort_that_leaves_the_copys_columns_behind_shows_nobody_anothers_grade(sheet_after):
    sheet = sheet_after("sorted copy")

    assert sheet["Student"] == ["Cy Cole", "Bo Byrd", "Ann Ames"]
    assert sheet["Traditional"] == ["Grade again", "83.33", "Grade again"]


def test_a_policy_with_adjustments_is_refused_unless_the_workbook_is_blank():
    Path("policy.yaml").write_text("sigma: 0.1\nadjustments: mine.yaml\n", encoding="utf-8")

    with pytest.raises(BayesgradeError, match="line 2: Formulas cannot follow 'adjustments'"):
        export_workbook(small_workbook(), "policy.yaml", "live.xlsx")
    assert export_workbook("grades.xlsx", "policy.yaml", "live.xlsx", blank=True).exists()


def test_an_adjusted_final_grade_from_brightspace_is_refused():
    Path("g.csv").write_text(
        "OrgDefinedId,Username,HW Points Grade <Numeric MaxPoints:10>,"
        "Adjusted Final Grade Numerator,Adjusted Final Grade Denominator,End-of-Line Indicator\n"
        "#1,#ann,8,,,#\n#2,#bo,3,70,100,#\n#3,#cy,5,,,#\n",
        encoding="utf-8",
    )

    with pytest.raises(BayesgradeError, match="row 3: Formulas cannot follow an override"):
        export_workbook("g.csv", None, "live.xlsx")
