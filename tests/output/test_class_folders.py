"""Another class's output is never replaced, while a class goes on replacing its own."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest

from bayesgrade_xl import BayesgradeError, grade, parse_policy, prepare_email, write_results
from tests.conftest import ROOT
from tests.output.test_output_folder import contents

TOP = "Student,ID,HW 1,HW 2,HW 3\nPoints Possible,,10,10,10\n"
MATH = TOP + "Ada,1,9,2,10\nBo,2,7,8,10\nCy,3,5,6,10\nDi,4,8,9,10\n"
OTHER_CLASSES = {
    "other pupils": TOP + "Ed,5,9,2,10\nFlo,6,7,8,10\nGus,7,5,6,10\nHal,8,8,9,10\n",
    "other pupils, numbered alike": TOP + "Ed,1,9,3,10\nFlo,2,7,5,10\nGus,3,5,7,10\nHal,4,6,8,10\n",
    "another subject": TOP + "Ada,1,4,7,10\nBo,2,3,4,10\nCy,3,9,10,10\nDi,4,6,5,10\n",
    "other items": "Student,ID,Lab\nPoints Possible,,50\nAda,1,41\nBo,2,33\nCy,3,45\nDi,4,20\n",
}
HALF_ALIKE = TOP + "Ada,1,9,2,10\nBo,2,7,8,10\nCy,3,9,10,10\nDi,4,6,5,10\n"
LATER_WEEKS = {
    "a correction": MATH.replace("9,2", "9,6"),
    "students come and go": MATH.replace("Bo,2,7,8,10", "Ed,5,1,1,1\nFlo,6,2,2,2"),
    "renamed items": MATH.replace("HW 1,HW 2", "Sets,Tables"),
    "a new item": MATH.replace("\n", ",7\n").replace("HW 3,7", "HW 3,Quiz"),
    "other ids": MATH.replace("Ada,1", "Ada,a").replace("Bo,2", "Bo,b").replace("Cy,3", "Cy,c"),
}


def run(name, text, folder=None, policy="", **options):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return write_results(grade(name, parse_policy(policy)), folder, **options)


@pytest.mark.parametrize("reports", [True, False])
@pytest.mark.parametrize("other", OTHER_CLASSES)
@pytest.mark.parametrize("second", ["science/grades.csv", "math/grades.csv"])
def test_another_class_gets_a_folder_of_its_own_and_keeps_it(reports, other, second):
    first, notices = contents(run("math/grades.csv", MATH, reports=reports)), []
    folder = run(second, OTHER_CLASSES[other], reports=reports, notify=notices.append)
    assert folder == Path(f"grades-{Path(second).parent}-bayes")
    assert notices == [f"grades-bayes holds another class's output, so this one is in {folder}."]
    assert contents("grades-bayes") == first
    shutil.rmtree("grades-bayes")
    assert run(second, OTHER_CLASSES[other], reports=reports) == folder


@pytest.mark.parametrize("other", OTHER_CLASSES)
def test_a_named_folder_that_another_class_has_is_refused(other):
    first = contents(run("math.csv", MATH, "out"))
    with pytest.raises(BayesgradeError, match=r"another class \(math.csv\)"):
        run("science.csv", OTHER_CLASSES[other], "out")
    assert contents("out") == first


def test_two_titles_are_two_classes_although_their_scores_agree():
    run("math/grades.csv", MATH, policy="course: Math")
    assert run("art/grades.csv", MATH, policy="course: Art") == Path("grades-Art-bayes")
    assert run("math/grades.csv", MATH, policy="course: Math 7") == Path("grades-bayes")


def test_each_sheet_has_its_own_folder_and_a_renamed_sheet_keeps_it():
    def graded(sheet):
        book.save("classes.xlsx")
        return write_results(grade("classes.xlsx", parse_policy(f"sheet: {sheet}"))).name

    book = openpyxl.Workbook()
    for title in ("Math", "Art"):
        sheet = book.create_sheet(title)
        for line in MATH.splitlines():
            sheet.append(line.split(","))
    assert [graded("Math"), graded("Art")] == ["classes-bayes", "classes-Art-bayes"]
    book["Math"].title = "Algebra"
    assert [graded("Algebra"), graded("Art")] == ["classes-bayes", "classes-Art-bayes"]


def test_a_study_and_a_course_never_share_a_folder(bayesgrade):
    first = contents(run("scores.csv", MATH))
    study = ROOT / "examples" / "study"
    words = ["growth", study / "scores.csv", "-p", study / "policy.yaml"]
    assert "another class" in bayesgrade(*words, "-o", "scores-bayes").stderr
    assert contents("scores-bayes") == first


@pytest.mark.parametrize("week", LATER_WEEKS)
@pytest.mark.parametrize("name", ["grades.csv", "Downloads/grades (1).csv"])
def test_a_later_export_replaces_its_own_classs_folder(week, name):
    run("grades.csv", MATH)
    folder = run(name, LATER_WEEKS[week], "grades-bayes")
    assert [path.name for path in folder.glob("*.csv")] == [Path(name).name]


@pytest.mark.parametrize("name", ["grades.csv", "grades (1).csv"])
def test_one_item_that_is_marked_again_makes_no_other_class(name):
    book = TOP + "Ada,1,9,2,{}\nBo,2,7,8,{}\nCy,3,5,6,{}\n"
    run("grades.csv", book.format(1, 2, 3), "out")
    assert (run(name, book.format(4, 5, 6), "out") / name).exists()


def test_full_marks_in_both_subjects_do_not_make_them_one():
    book = TOP + "Ada,1,10,10,{}\nBo,2,10,10,{}\nCy,3,10,10,{}\n"
    run("math/grades.csv", book.format(1, 2, 3))
    assert run("art/grades.csv", book.format(4, 5, 6)) == Path("grades-art-bayes")


def test_a_class_keeps_its_folder_when_the_course_is_moved(monkeypatch, tmp_path):
    run("math/grades.csv", MATH, "math/grades-bayes")
    monkeypatch.chdir(Path("math").rename(tmp_path / "autumn"))
    assert run("grades.csv", LATER_WEEKS["a correction"]) == Path("grades-bayes")


def test_a_large_class_is_known_again_from_its_sample():
    def book(students):
        return TOP + "".join(f"Student {at},{at},{at % 11},{at % 7},10\n" for at in students)

    run("a.csv", book(range(500)), "out", reports=False)
    run("b.csv", book(range(600, 100, -1)), "out", reports=False)
    assert [path.name for path in Path("out").glob("*.csv")] == ["b.csv"]


def test_classes_may_share_a_folder_while_their_files_do_not_collide():
    for _ in range(2):
        run("math.csv", MATH, "out")
        run("art.csv", OTHER_CLASSES["another subject"], "out", reports=False)
    assert {"math.csv", "art.csv", "class.html"} <= {path.name for path in Path("out").iterdir()}


def test_another_classs_upload_is_refused(bayesgrade):
    top = "Student,ID,SIS User ID,SIS Login ID,Section,HW (1)\nPoints Possible,,,,,10\n"
    Path("a.csv").write_text(top + '"Park, Ada",11,s11,ada,A,9\n', encoding="utf-8")
    Path("b.csv").write_text(top + '"Reyes, Bo",12,s12,bo,B,7\n', encoding="utf-8")
    runs = [
        bayesgrade("export", "upload", name, "--new-column", "-o", "upload.csv")
        for name in ("a.csv", "a.csv", "b.csv")
    ]
    assert [each.exit_code for each in runs] == [0, 0, 1]
    assert b"Ada" in Path("upload.csv").read_bytes()


def test_a_renamed_file_and_one_common_column_do_not_make_two_subjects_one():
    book = "Student,ID,{},Days\nPoints Possible,,10,10,10\nAda,1,{},9\nBo,2,{},7\nCy,3,{},8\n"
    first = contents(run("math/grades.csv", book.format("HW 1,HW 2", "9,2", "7,8", "5,6")))
    Path("math/grades.csv").rename("math/october.csv")
    folder = run("art/grades.csv", book.format("Lab 1,Lab 2", "4,7", "3,4", "10,9"))
    assert (folder, contents("grades-bayes")) == (Path("grades-art-bayes"), first)


@pytest.mark.parametrize(("name", "folder"), [("art.csv", "out"), ("math.csv", None)])
def test_output_that_may_be_another_classs_is_set_aside_whole(name, folder):
    first = run("math.csv", MATH, folder)
    before, notices = {path.name: data for path, data in contents(first).items()}, []
    assert run(name, HALF_ALIKE, folder, notify=notices.append) == first
    after = {path.name: data for path, data in contents(first / "earlier 1").items()}
    assert after | {".bayesgrade.json": b""} == before | {".bayesgrade.json": b""}
    assert notices[0].endswith(f"kept in {first / 'earlier 1'}.")
    assert [path.name for path in first.glob("*.csv")] == [name]
    assert len(prepare_email(first / "earlier 1").recipients) == 4


def test_another_file_whose_class_is_unclear_gets_a_folder_of_its_own():
    run("math/grades.csv", MATH)
    assert run("art/grades.csv", HALF_ALIKE) == Path("grades-art-bayes")


@pytest.mark.parametrize("second", ["a.csv", "b.csv"])
@pytest.mark.parametrize("rows", ["Ada,1,3,9,1\nBo,2,9,2,3\n", "Ed,5,3,9,1\n"])
def test_small_files_and_policies_follow_one_another_into_one_folder(second, rows):
    run("a.csv", TOP + "Ada,1,9,2,10\nBo,2,7,8,1\n", "out", "course: One")
    for policy in ("course: Two", "course: Three"):
        run(second, TOP + rows, "out", policy)
    first = json.loads(Path("out/results.json").read_bytes())["students"][0]
    assert first["traditional"] == 43.33  # 13 of 30
    assert [path.parent.name for path in Path("out").glob("earlier*/a.csv")] == ["earlier 1"]
