"""A workbook with a sheet for each class, from one week to the next."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest

import bayesgrade_xl as api
from bayesgrade_xl.lms import find_classes

HEAD = [
    ["Name", "ID", "Email", "Section", "HW 1", "Test"],
    ["Points Possible", *[None] * 3, 10, 50],
]
FIRST = [
    ["Ana Ruiz", "101", "ana@example.edu", "Honors", 10, 40],
    ["Ben Cole", "102", "ben@example.edu", "Core", 5, 30],
]
SECOND = [
    ["Cy Dunn", "201", "cy@example.edu", "Core", 8, 45],
    ["Di Eze", "202", "di@example.edu", "Core", 6, 25],
]
OTHERS = {
    "Notes": [["Trip on Friday"], ["Bring", 5]],
    "Guardians": [
        ["Name", "ID", "Guardian Email", "Phone"],
        *([name, key, f"home{key}@example.edu", 5550000 + int(key)] for name, key, *_ in FIRST),
    ],
    "Spare": [],
}
POLICY = """\
official: traditional
categories: {Homework: {items: "HW *", weight: 20}, Test: {weight: 80}}
tracks: {honors: {sections: [Honors], weights: {Homework: 50, Test: 50}}}
"""
GRADE = ("grade", "marks.xlsx", "-p", "policy.yaml")
GRADES = {"One": {"101": 90, "102": 58}, "Two": {"201": 88, "202": 52}}


def make(sheets=None, policy=POLICY, adjustments=None, name="marks.xlsx"):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in (sheets or {"One": HEAD + FIRST, **OTHERS, "Two": HEAD + SECOND}).items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    if adjustments:
        Path("changes.yaml").write_text(adjustments)
        policy += "adjustments: changes.yaml\n"
    Path("policy.yaml").write_text(policy)


def grades_in(folder):
    students = json.loads(Path(folder, "results.json").read_bytes())["students"]
    return {each["id"]: each["official"] for each in students}


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_each_class_has_a_folder_and_the_workbook_comes_back_once(bayesgrade):
    make()
    assert bayesgrade("check", *GRADE[1:], "--all-sheets").exit_code == 0
    run = bayesgrade(*GRADE, "--all-sheets")
    assert all(f"{name}, as it" in run.output for name in OTHERS), run.output
    assert {name: grades_in(f"marks-bayes/{name}") for name in GRADES} == GRADES
    [copy] = Path("marks-bayes").rglob("*.xlsx")
    book = openpyxl.load_workbook(copy)
    assert [book[name]["G3"].value for name in GRADES] == [90, 88]
    assert book["Guardians"].max_column == 4
    assert "Cy Dunn" not in Path("marks-bayes/One/class.html").read_text(encoding="utf-8")


def test_each_folder_is_mailed_by_itself(bayesgrade):
    make()
    bayesgrade(*GRADE, "--all-sheets")
    run = bayesgrade("email", "marks-bayes/Two", "--from", "teacher@example.edu")
    assert run.exit_code == 0 and "cy@" in run.output and "ana@" not in run.output
    assert "a folder for each class" in bayesgrade("email", "marks-bayes").output


def test_the_copy_is_graded_again_next_week(bayesgrade):
    make()
    bayesgrade(*GRADE, "--all-sheets")
    book = openpyxl.load_workbook(shutil.copy("marks-bayes/marks.xlsx", "."))
    widths, book["Two"]["F4"] = [each.max_column for each in book], 50
    book["One"].title = "First"
    book.save("marks.xlsx")
    run = bayesgrade(*GRADE, "--all-sheets")
    assert grades_in("marks-bayes/Two") == {"201": 88, "202": 92}
    assert [each.max_column for each in openpyxl.load_workbook("marks-bayes/marks.xlsx")] == widths
    assert "One is from an earlier run" in run.output


def test_one_sheet_is_graded_under_the_same_policy_and_adjustments(bayesgrade):
    make(policy=POLICY + "sheet: One\n", adjustments="- {student: 101, excuse: HW 1}")
    assert bayesgrade(*GRADE, "--sheet", "two", "-o", "out").exit_code == 0
    assert grades_in("out") == GRADES["Two"]
    assert api.grade("marks.xlsx", "policy.yaml", sheet="One").official.tolist() == [80, 58]


@pytest.mark.parametrize("kind", ["registrar", "workbook", "syllabus"])
def test_the_exports_take_a_sheet(bayesgrade, kind):
    make(policy=POLICY.partition("tracks")[0])
    words = ("export", kind, *GRADE[1:], "-o", "out.md" if kind == "syllabus" else "out.xlsx")
    assert "no sheet called 'Six'" in bayesgrade(*words, "--sheet", "Six").output
    assert bayesgrade(*words, "--sheet", "Two").exit_code == 0


def test_a_live_workbooks_own_sheets_are_no_classes():
    make(policy=POLICY.partition("tracks")[0])
    api.export_workbook("marks.xlsx", "policy.yaml", "live.xlsx", sheet="Two")
    assert list(api.grade_sheets("live.xlsx", "policy.yaml").results) == ["One", "Two"]


def test_an_id_that_two_classes_have_needs_its_sheet():
    sheets = {"One": HEAD + FIRST, "Two": [*HEAD, ["Cy Dunn", "101", None, "Core", 0, 45]]}
    make(sheets, adjustments="- {student: 101, excuse: HW 1}")
    with pytest.raises(api.BayesgradeError, match="on the sheets One, Two"):
        api.grade_sheets("marks.xlsx", "policy.yaml")
    make(sheets, adjustments="- {student: 101, sheet: two, excuse: HW 1}")
    results = api.grade_sheets("marks.xlsx", "policy.yaml").results
    assert [each.official[0] for each in results.values()] == [90, 90]


def test_one_who_has_left_is_on_their_own_classs_list_alone():
    make(adjustments="- {student: 9, sheet: Two, withdrawn: true}\n- {student: 8, withdrawn: true}")
    one, two = api.grade_sheets("marks.xlsx", "policy.yaml").results.values()
    assert (one.departed, [each.student.id for each in two.departed]) == ((), ["9"])
    assert any("on no class's sheet: 8" in each for each in one.warnings)


@pytest.mark.parametrize(
    ("policy", "adjustments", "said"),
    [
        (POLICY.replace("[Honors]", "[Honours]"), None, "Nobody is in the section"),
        (POLICY, "- {student: 999, excuse: HW 1}", "is no student"),
        (POLICY, "- {student: Cy Dunn, withdrawn: true}", "is no student"),
        (POLICY, "- {student: 101, sheet: Won, excuse: HW 1}", "No class's sheet"),
        (POLICY + "ignore_sheets: Tow\n", None, "no sheet called 'Tow'"),
    ],
)
def test_a_name_that_no_class_has_is_one_error(policy, adjustments, said):
    make(policy=policy, adjustments=adjustments)
    with pytest.raises(api.BayesgradeError, match=said) as stop:
        api.grade_sheets("marks.xlsx", "policy.yaml")
    assert len(stop.value.problems) == 1


def test_the_policy_can_ignore_a_sheet_and_a_column_that_one_class_has():
    wider = [[*row, cell] for row, cell in zip(HEAD + SECOND, ["Practice", 5, 1, 2], strict=True)]
    sheets = {"One": HEAD + FIRST, "Two": wider, "Old": HEAD + FIRST}
    make(sheets, POLICY + "ignore: Practice\nignore_sheets: Old\n")
    classes = api.grade_sheets("marks.xlsx", "policy.yaml")
    assert [each.official.tolist() for each in classes.results.values()] == [[90, 58], [88, 52]]


def test_a_class_without_a_row_of_points_is_asked_about_and_not_passed_over():
    make({"One": HEAD + FIRST, "Two": HEAD[:1] + SECOND})
    with pytest.raises(api.OpenQuestionsError, match=r"sheet Two.*no points possible"):
        api.grade_sheets("marks.xlsx", "policy.yaml")


def test_sheets_that_are_terms_are_one_class(bayesgrade):
    terms = "terms: {Q1: {sheet: One, weight: 50}, Q2: {sheet: Two, weight: 50}}\n"
    later = [[*row[:4], 10, 50] for row in FIRST]
    make({"One": HEAD + FIRST, "Two": HEAD + later, **OTHERS}, POLICY + terms)
    assert bayesgrade(*GRADE, "--all-sheets").exit_code == 0
    assert grades_in("marks-bayes/marks") == {"101": 95, "102": 79}
    assert "--term" in bayesgrade(*GRADE, "--sheet", "One").output


def test_a_problem_in_one_class_writes_nothing(bayesgrade):
    make({"One": HEAD + FIRST, "Two": [*HEAD, [*SECOND[0][:5], "soon"]]})
    run = bayesgrade(*GRADE, "--all-sheets")
    assert "sheet Two, cell F3" in run.output and not Path("marks-bayes").exists()


def test_a_move_that_fails_in_the_last_folder_undoes_the_others(bayesgrade, monkeypatch):
    make()
    bayesgrade(*GRADE, "--all-sheets")
    before, replace = files_in("marks-bayes"), Path.replace
    make(policy=POLICY + "round: 0\n")

    def locked(path, target):
        if path == Path("marks-bayes/Two/class.html"):
            raise PermissionError(13, "In use", str(path))
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", locked)
    assert "Nothing was changed" in bayesgrade(*GRADE, "--all-sheets").output
    assert files_in("marks-bayes") == before


@pytest.mark.parametrize(
    "name", ["..", "CON", 'a"<b>|', "reports", "marks.xlsx", ".bayesgrade.json"]
)
def test_a_sheets_name_stays_text_in_paths(name):
    make({name: HEAD + FIRST, "Two": HEAD + SECOND})
    written = api.write_classes(api.grade_sheets("marks.xlsx", "policy.yaml"), "out")
    own = written.classes[name]
    assert own.resolve().parent == Path("out").resolve() and own.name != name
    assert grades_in(own) == GRADES["One"]


def test_a_forgotten_policy_stops_the_run_and_one_sheets_output_is_replaced(bayesgrade):
    make()
    Path("policy.yaml").rename("rules.yaml")
    bayesgrade("grade", "marks.xlsx", "-p", "rules.yaml", "--sheet", "Two")
    assert bayesgrade("grade", "marks.xlsx", "-p", "rules.yaml", "--all-sheets").exit_code == 0
    assert not Path("marks-bayes/reports").exists()
    assert "had a policy" in bayesgrade("grade", "marks.xlsx", "--all-sheets").output
    assert "had a policy" in bayesgrade("grade", "marks.xlsx", "--sheet", "One").output


def test_another_workbook_of_the_same_name_gets_its_own_folder(bayesgrade):
    make()
    bayesgrade(*GRADE, "--all-sheets")
    before = files_in("marks-bayes")
    Path("art").mkdir()
    others = [
        [f"Pat {name}", f"7{at}", None, "Honors", at, 20]
        for at, name in enumerate(["Ames", "Bell"])
    ]
    make({"One": HEAD + others}, name="art/marks.xlsx")
    assert bayesgrade("grade", "art/marks.xlsx", "-p", "policy.yaml", "--all-sheets").exit_code == 0
    assert files_in("marks-bayes") == before and Path("marks-art-bayes/One").is_dir()


@pytest.mark.parametrize("head", [HEAD, HEAD[:1]])
def test_a_calendar_and_a_list_of_absences_are_no_classes(head):
    absences = [["Name", "Sep", "Oct"], *([row[0], 1, at] for at, row in enumerate(FIRST + SECOND))]
    weeks = [
        ["Week", "Topic", "Lessons"],
        [1, "Cell Biology", 3],
        [2, "Plant Life", 4],
        [3, "Human Body", 3],
    ]
    make({"Absences": absences, "One": head + FIRST, "Two": head + SECOND, "Calendar": weeks})
    assert find_classes(Path("marks.xlsx"), api.Policy()).classes == ["One", "Two"]


def test_weights_that_are_listed_on_another_sheet_are_asked_about():
    weights = [["Category", "Weight"], ["HW", "20%"], ["Test", "80%"]]
    make({"Weights": weights, "One": HEAD + FIRST, "Two": HEAD + SECOND})
    with pytest.raises(api.OpenQuestionsError, match="suggested 80") as stop:
        api.grade_sheets("marks.xlsx")
    assert len(stop.value.problems) == 1
