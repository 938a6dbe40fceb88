"""Who is compared, which folders can be, and what the command prints."""

import json
import shutil
from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, compare, grade, write_results
from tests.changes.conftest import CLASS, POLICY, causes, texts, week
from tests.cli.test_classes import FIRST, GRADE, HEAD, make
from tests.conftest import ROOT

RELEASE = ROOT / "tests" / "data" / "release-0.1.0"


def test_students_who_joined_left_or_withdrew(bayesgrade):
    later = CLASS.replace("Ben Cole,002,7,6,,70", "Di Eng,004,10,10,,100").replace("90", "80")
    week("old"), week("new", later, adjustments='- {student: "003", withdrawn: true}')
    assert bayesgrade("compare", "old", "new").output.split("\n\n") == [
        "grades",
        "Ana Ruiz (001): from 82.00 (B-) to 76.00 (C), a change of -6.00\n"
        "  -6.00  Exam was regraded from 90 to 80 of 100.",
        "Di Eng (004): joined, and has 100.00 (A)",
        "Cy Dorn (003): withdrawn, and had 66.00 (D)",
        "Ben Cole (002): no longer in the gradebook, and had 68.00 (D+)\n",
    ]
    found = json.loads(bayesgrade("compare", "old", "new", "--json").stdout)
    assert [(x["id"], x["before"], x["after"], len(x["causes"])) for x in found["students"]] == [
        ("001", 82, 76, 1),
        ("004", None, 100, 0),
        ("003", 66, None, 0),
    ]
    assert [each["id"] for each in found["left"]] == ["002"]
    assert compare("new", "old").students[2].status == "returned"


def test_one_student_by_id_or_name(bayesgrade):
    week("old"), week("new", CLASS.replace("90", "80"))
    for typed in ("002", "ben cole"):
        output = bayesgrade("compare", "old", "new", "--student", typed).output
        assert output == "grades\n\nBen Cole (002): still 68.00 (D+)\n"
    run = bayesgrade("compare", "old", "new", "--student", "Ben Col")
    assert run.exit_code == 1
    assert "--student: 'Ben Col' is in neither folder. Did you mean 'Ben Cole'?" in run.output


def test_an_override_comes_changes_and_goes(changes):
    book = (
        "Student,ID,SIS User ID,SIS Login ID,Section,Exam (12),Current Score,Override Score\n"
        "    Points Possible,,,,,100,(read only),\n"
        '"Ruiz, Ana",1,001,ana,A,{0},{0},{1}\n'
        '"Cole, Ben",2,002,ben,A,70,70,\n"Dorn, Cy",3,003,cy,A,60,60,\n'
    )
    plain, first, second = (
        {"gradebook": book.format(*each), "policy": "official: traditional"}
        for each in ((80, ""), (82, 90), (85, 91))
    )
    assert causes(changes(plain, first)) == [(None, 8), ("Exam", 2)]
    assert causes(compare("new", "old")) == [(None, -8), ("Exam", -2)]
    assert causes(changes(first, second)) == [(None, 1)]


def test_another_class_or_term_is_refused():
    others = "Student,ID,HW 1,Exam\nPoints Possible,,10,100\nEd Fox,7,1,20\nFlo Gil,8,2,30\n"
    with pytest.raises(BayesgradeError, match="Is not of the same class"):
        compare(week("old"), week("other", others))
    swapped = CLASS.replace("6,8,,90", "9,1,,50").replace("7,6,,70", "2,9,,95")
    with pytest.raises(BayesgradeError, match="this is 'Art', and that is 'Math'"):
        compare(
            week("a", CLASS, POLICY + "course: Math"), week("b", swapped, POLICY + "course: Art")
        )
    assert causes(compare("a", week("c", CLASS, POLICY + "course: Math 7"))) == []
    terms = POLICY + 'terms: {Q1: {items: "HW *", weight: 50}, Q2: {items: Exam, weight: 50}}'
    with pytest.raises(BayesgradeError, match="grades of Q2, and q1 those of Q1"):
        compare(week("q1", policy=terms, term="Q1"), week("q2", policy=terms, term="Q2"))


def test_folders_without_results_are_both_named(bayesgrade):
    week("new")
    write_results(grade("grades.csv"), "bare", reports=False)
    run = bayesgrade("compare", RELEASE / "folders" / "no-reports", "bare")
    assert (run.exit_code, run.output.count("was last written with --no-reports")) == (1, 2)
    assert "nowhere: Does not exist" in bayesgrade("compare", "nowhere", "new").output


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"zlib":"', '"zlib":"AAAA', "Is not a class's results"),
        ('"students":[', '"students":[3,', "Is not a class's results"),
        ('"basis":{"format_version":1', '"basis":{"format_version":2', "a later release"),
    ],
)
def test_damaged_or_later_results_are_refused(old, new, problem):
    path = week("old") / "results.json"
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(BayesgradeError, match=problem):
        compare("old", week("new"))


def test_a_folder_of_the_first_release_is_explained_in_full():
    sample = RELEASE / "folders"
    book, policy = ((sample / name).read_text("utf-8") for name in ("grades.csv", "rules.yaml"))
    new = week("new", book.replace("2,85", "2,75"), policy + "official: traditional")
    found = compare(sample / "with-reports", new)
    # From the estimate, 86.57, to the average of 87; then 0.4 * (55 - 90), and 0.6 * -10.
    assert causes(found) == [("HW 2", -14), ("Exam", -6), (None, 0.43)]
    assert texts(found)[2].endswith("The grade is now the ordinary average. It was the estimate.")
    assert found.warnings == []


def test_the_last_digits_of_a_score_are_no_regrade():
    old, new = (CLASS.replace("001,6", f"001,{each}") for each in (6.6666665, 6.666666666))
    assert causes(compare(week("old", old), week("new", new))) == []


def test_what_the_first_release_did_not_keep_is_said():
    shutil.copytree(RELEASE / "folders" / "with-reports", "old")
    Path("old/outbox.json").unlink()
    book = (RELEASE / "folders" / "grades.csv").read_text("utf-8")
    found = compare("old", week("new", book))
    assert causes(found) == [(None, -13.57)]  # from 86.57 to 0.4 * 55 + 0.6 * 85
    assert "not known for 3 students" in found.warnings[-1]
    assert "outbox.json" in found.warnings[-1]


def test_the_classes_of_a_workbook_are_compared_each_with_itself(bayesgrade):
    art = [[*row[:4], 3 + at, 20 + 25 * at] for at, row in enumerate(FIRST)]
    make({"Maths": HEAD + FIRST, "Art": HEAD + art})
    for folder in ("old", "new"):
        bayesgrade(*GRADE, "--all-sheets", "-o", folder)
    assert "No change for 2 students" in bayesgrade("compare", "old/Art", "new/Art").output
    with pytest.raises(BayesgradeError, match="Holds a folder for each class"):
        compare("old", "new")
    with pytest.raises(BayesgradeError, match="Is of the class on sheet Maths"):
        compare("old/Art", "new/Maths")
