import json
from pathlib import Path

import pytest

from bayesgrade_xl import reconcile, to_json
from tests.lms.canvas_course import CANVAS, POLICY
from tests.lms.simulate_canvas import invent, write_export

SKIP = POLICY + "missing: skip\n"


def causes(results):
    return {each.student.name: " ".join(each.causes) for each in reconcile(results).differences()}


@pytest.mark.parametrize("missing", ["skip", "zero"])
def test_agreement_adds_no_warning(graded, missing):
    results = graded(CANVAS, f"{POLICY}missing: {missing}")
    assert results.notices == ()
    assert reconcile(results).summary == "The traditional grade matches Canvas for 4 of 4 students."


def test_a_blank_that_counts_here_is_named(graded):
    results = graded(CANVAS, POLICY)
    assert causes(results) == {
        "Ben": "78.00 here; Canvas's Current Score is 82.00. "
        "Blank, so 0 here, but left out in Canvas: HW 3."
    }
    assert "only through blanks" in results.notices[0]
    assert results.notices[1] in json.loads(to_json(results))["warnings"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("drop_lowest: 1", "drop_lowest: 0", "80.00 here and 90.00 in Canvas: Canvas drops the"),
        ("drop_lowest: 1", "keep_best: 1", "drops the lowest 1, and the policy keeps 1"),
        ("drop_lowest: 1", "drop_lowest: 1, drop_highest: 1", "the policy has drop_highest"),
        ("weight: 60}", "weight: 50}\ntotal_weight: 90", "weights are Homework 40, Exams 60"),
        ("missing", "curves: {Exam 1: {add: 5}}\nmissing", "Curved by the policy: Exam 1."),
        ("missing", "replace: {items: Exam 1, by: HW 1}\nmissing", "Replaced by the policy"),
        ("missing", "weightings: {Alt: {Homework: 100}}\nmissing", "weighting 'Alt'"),
    ],
)
def test_each_rule_that_differs_is_named(graded, old, new, cause):
    assert cause in causes(graded(CANVAS, SKIP.replace(old, new)))["Ann"]


def test_adjustments_are_named_and_the_withdrawn_are_not_compared(graded):
    adjustments = "- {student: ann, excuse: Exam 1}\n- {student: cy, withdrawn: true}"
    results = graded(CANVAS, SKIP, adjustments)
    assert causes(results)["Ann"].endswith("Excused in the adjustments: Exam 1.")
    assert "2 of 3 students" in results.notices[0]


def test_the_unposted_total_is_the_one_compared(graded):
    extra = ["Current Score", "(read only)", "1", "2", "3", "4"]
    rows = (f"{row},{cell}\n" for row, cell in zip(CANVAS.splitlines(), extra, strict=True))
    assert reconcile(graded("".join(rows), SKIP)).all_agree


def test_blank_totals_are_passed_over_in_silence(graded):
    top, students = CANVAS.splitlines()[:2], CANVAS.splitlines()[2:]
    results = graded("\n".join([*top, *(row.rsplit(",", 6)[0] + "," * 6 for row in students)]))
    assert reconcile(results) is None
    assert results.notices == ()


def test_canvas_keeping_only_a_zero_point_item_is_explained(graded):
    gradebook = (
        "Student,ID,SIS Login ID,Section,HW 1 (1),HW 2 (2),Exam 1 (3),"
        "Homework Current Score,Exams Current Score,Current Score\n"
        "Points Possible,,,,10,0,100,(read only),(read only),(read only)\n"
        "Ann,1,ann,A,5,2,80,,80.00,80.00\n"
    )
    assert "leave only zero-point items" in causes(graded(gradebook, SKIP))["Ann"]


@pytest.mark.parametrize("totals", [("15.00", "9.00"), ("75.00", "45.00")])
def test_moodles_total_may_be_points_or_a_percentage(graded, totals):
    gradebook = (
        "First name,Last name,Email address,A (Real),B (Real),Course total (Real)\n"
        "Ann,A,ann@example.edu,7.00,8.00,{}\nBen,B,ben@example.edu,4.00,5.00,{}\n"
    ).format(*totals)
    assert reconcile(graded(gradebook, 'points: {"*": 10}')).all_agree


def test_grade_names_a_few_students_and_check_names_all(bayesgrade):
    course = next(each for each in map(invent, range(50)) if len(each.students) == 12)
    write_export(course, Path("canvas.csv"))
    Path("policy.yaml").write_text('curves: {"*": {multiply: 0.5}}')
    for command, named in ((["grade", "--no-reports"], 5), (["check"], 12)):
        output = bayesgrade(*command, "canvas.csv", "-p", "policy.yaml").output
        assert output.count("Canvas's Current Score is") == named


def test_the_notices_name_no_function_as_pages_show_them_untranslated(graded):
    course = next(each for each in map(invent, range(50)) if len(each.students) == 12)
    write_export(course, Path("canvas.csv"))
    results = graded(Path("canvas.csv").read_text("utf-8-sig"), 'points: {"*": 1000}')
    summary, *_, rest = reconcile(results).notices
    assert summary.endswith("A policy can be drafted from the export.")
    assert rest == "A check of the policy explains 7 more differences."


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("at_most: 50%", "Under the policy's full_credit or at_most: Homework."),
        ("floor: 95%", "Raised to the floor by the policy: HW"),
    ],
)
def test_a_limit_is_named_as_the_policys_rule(graded, limit, cause):
    results = graded(CANVAS, SKIP.replace("drop_lowest: 1", f"drop_lowest: 1, {limit}"))
    assert cause in causes(results)["Ben"]
    assert "only through blanks, adjustments or the policy's rules" in results.notices[0]
