"""Text files, xls and ods become workbooks that grade the same."""

import datetime
from pathlib import Path

import numpy as np
import pytest

from bayesgrade_xl import export_workbook, grade, parse_policy, write_results
from tests.workbook.files import EXPORT_POLICY, EXPORTS, column, load, parts_of, small_workbook
from tests.workbook.libreoffice import Session

LAYOUTS = sorted(
    path.name for path in EXPORTS.glob("*.*") if not path.name.startswith(("teacher", "expected"))
)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_grades_the_same_from_its_workbook_and_its_live_workbook(name):
    policy = parse_policy(EXPORT_POLICY)
    results = grade(EXPORTS / name, policy)
    [copy] = write_results(results, "out", reports=False, xlsx=True).glob("*.xlsx")

    for workbook in (copy, export_workbook(EXPORTS / name, policy, "live.xlsx", spare_rows=1)):
        again = grade(workbook, policy)
        assert again.students == results.students
        np.testing.assert_array_equal(again.estimate, results.estimate)
        np.testing.assert_array_equal(again.states, results.states)


def test_scores_become_numbers_while_names_and_ids_stay_text(bayesgrade):
    Path("g.csv").write_text(
        "Student;ID;Phone;HW 1;HW 2\nPoints Possible;;;10;20\n"
        "=1+1;007;0171555;8,5;80%\nBo;12;;EX;20\n",
        encoding="utf-8",
    )

    assert bayesgrade("grade", "g.csv", "--xlsx", "--no-reports").exit_code == 0

    assert Path("g-bayes/g.csv").exists()
    sheet = load("g-bayes/g.xlsx").active
    assert [cell.value for cell in sheet[3][:6]] == ["=1+1", "007", "0171555", 8.5, 0.8, 81.67]
    assert (sheet["A3"].data_type, sheet["B4"].value, sheet["E3"].number_format) == (
        "s",
        "12",
        "0%",
    )
    # The row of points stays put when the students are sorted.
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B3", "A2:N4")


def test_a_new_workbook_has_a_theme_and_shared_strings_and_no_time_of_writing():
    Path("g.csv").write_text("Student,HW /10\n<Ann> & _x0041_,8\n", encoding="utf-8")
    copy = write_results(grade("g.csv"), reports=False, xlsx=True) / "g.xlsx"

    for path in (copy, export_workbook("g.csv", None, "live.xlsx")):
        parts = parts_of(path)
        assert {"xl/theme/theme1.xml", "xl/sharedStrings.xml"} <= set(parts)
        assert not any(b"inlineStr" in xml or b"docProps" in xml for xml in parts.values())
        assert grade(path).students[0].name == "<Ann> & _x0041_"


def test_xls_and_ods_keep_the_values_of_every_sheet_and_the_run_says_what_is_lost(
    bayesgrade, program, tmp_path
):
    def more_sheets(sheet):
        plan = sheet.parent.create_sheet("Plan")
        plan.append(["Exam day", datetime.datetime(2027, 3, 2), "=6*7", "0042"])
        plan["A2"] = "Merged"
        plan.merge_cells("A2:C2")
        sheet.parent.create_sheet("Key").append(["answers"])
        sheet.parent["Key"].sheet_state = "hidden"

    office = Session(program("soffice"), tmp_path)
    office.open(small_workbook(more_sheets))
    office.save("old.xls")
    office.save("open.ods")
    office.close()
    office.run()

    for name in ("old.xls", "open.ods"):
        run = bayesgrade("grade", name, "--no-reports", "-o", "out")
        book = load(Path("out", name).with_suffix(".xlsx"))
        assert "its copy is an xlsx" in run.output
        assert column(book.active, "Traditional") == ("E", [None, 80, 83.33, 70])
        assert [cell.value for cell in book["Plan"][1]] == [
            "Exam day",
            datetime.datetime(2027, 3, 2),
            42,
            "0042",
        ]
        assert (str(book["Plan"].merged_cells), book["Key"].sheet_state) == ("A2:C2", "hidden")
