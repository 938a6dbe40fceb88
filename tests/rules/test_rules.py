"""The rules of a syllabus, on cases that can be worked by hand."""

import numpy as np
import pytest

from bayesgrade_xl import BayesgradeError, grade, parse_policy, write_results
from bayesgrade_xl.output.columns import result_columns

BOOK = """Student,ID,HW 1,HW 2,HW 3,Midterm,Final
Points Possible,,10,10,10,100,200
Ada,007,10,8,3,50,180
Bo,008,9,9,9,90,80
"""
WEIGHTED = """official: traditional
categories:
  HW: {weight: 20}
  Midterm: {weight: 30}
  Final: {weight: 50}
"""


def said(results, student=0):
    plan = results.plan
    return [
        (None if reason.item is None else plan.items[reason.item].name, reason.text)
        for reason in results.reasons[student]
    ]


def test_keep_best_drops_the_rest(graded):
    results = graded(BOOK, WEIGHTED.replace("weight: 20", "weight: 20, keep_best: 1"))
    assert results.traditional[0] == 20 + 15 + 45
    assert said(results) == [("HW 2", "Dropped."), ("HW 3", "Dropped.")]


def test_an_extra_credit_item_adds_points_but_is_never_owed_or_dropped(graded):
    book = "Student,HW 1,HW 2,HW X\nPoints Possible,10,10,5\nAda,8,4,1\nBo,8,4,"
    results = graded(book, "missing: zero\ncategories: {HW: {extra_credit: HW X, drop_lowest: 1}}")
    assert results.traditional.tolist() == [90, 80]
    assert said(results) == [("HW 2", "Dropped."), ("HW X", "Extra credit.")]
    assert said(results, 1) == [("HW 2", "Dropped.")]
    assert not results.provisional


def test_an_extra_credit_category_is_added_on_top(graded):
    book = "Student,Exam,Bonus 1,Bonus 2\nPoints Possible,100,10,10\nAda,70,10,\nBo,70,,"
    results = graded(
        book, "categories: {Exam: {weight: 100}, Bonus: {weight: 4, extra_credit: true}}"
    )
    assert results.traditional.tolist() == [72, 70]
    assert results.estimate[0] - results.estimate[1] == pytest.approx(2)


def test_a_curve_lifts_marked_scores_up_to_its_limit(graded):
    book = "Student,Exam\nPoints Possible,50\nAda,30\nBo,48\nCy,52\nDi,"
    results = graded(book, "missing: zero\ncurves: {Exam: {multiply: 1.1, add: 4%, up_to: 100%}}")
    assert results.traditional.tolist() == [70, 100, 104, 0]
    assert said(results) == [("Exam", "Curved from 30 to 35.")]


def test_the_final_replaces_a_lower_midterm_only(graded):
    results = graded(BOOK, WEIGHTED + "replace: {items: Midterm, by: Final}")
    assert results.traditional.tolist() == [14 + 27 + 45, 18 + 27 + 20]
    assert said(results) == [("Midterm", "Raised from 50 to 90 by your result on Final.")]


@pytest.mark.parametrize(("which", "homework"), [("one", 27 / 30), ("all", 28 / 30)])
def test_one_or_every_lower_score_is_replaced(graded, which, homework):
    results = graded(BOOK, WEIGHTED + f"replace: {{items: HW*, by: Final, which: {which}}}")
    assert results.traditional[0] == round(20 * homework + 15 + 45, 2)


def test_a_retake_stands_in_but_is_never_owed(graded):
    book = "Student,Exam,Retake\nPoints Possible,100,50\nAda,60,40\nBo,90,40\nCy,70,\nDi,,35\nEd,,"
    results = graded(book, "replace: {items: Exam, by: Retake}\nclosed: Exam")
    assert results.traditional.tolist() == [80, 90, 70, 70, 0]

    while_open = graded(book, "replace: {items: Exam, by: Retake}")
    assert np.isnan(while_open.traditional[3:]).all()
    assert "list under 'closed': Exam" in while_open.warnings[-1]


def test_each_student_gets_their_best_weighting(graded):
    results = graded(BOOK, WEIGHTED + "weightings: {Final heavy: {HW: 20, Midterm: 10, Final: 70}}")
    assert results.traditional.tolist() == [14 + 5 + 63, 18 + 27 + 20]
    assert said(results) == [(None, "The weighting 'Final heavy' is used, as it is your best.")]


def test_a_minimum_caps_the_letter_and_its_chances_but_not_the_number(graded):
    policy = (
        WEIGHTED
        + "letters: {A: 70, B: 60, C: 50, F: 0}\nminimums: {item: Final, score: 45, cap: C}"
    )
    results = graded(BOOK, policy)
    assert (results.official[1], results.official_letter) == (65, ["A", "C"])
    assert results.letter_probabilities[1] == pytest.approx([0, 0, 1, 0], abs=1e-3)
    assert "Final is at 40%, under the minimum of 45%" in said(results, 1)[0][1]


def gradescope(tmp_path, *lateness):
    header, row = ["Name", "SID", "Email"], ["Ada", "7", "ada@example.edu"]
    for number, late in reversed(list(enumerate(lateness, start=1))):
        header += [
            f"HW {number}{end}"
            for end in ("", " - Max Points", " - Submission Time", " - Lateness (H:M:S)")
        ]
        row += ["8", "10", f"2027-0{number + 1}-10 01:04:00 -0500", late]
    (tmp_path / "scope.csv").write_text(f"{','.join(header)}\n{','.join(row)}\n", encoding="utf-8")
    return tmp_path / "scope.csv"


@pytest.mark.parametrize(
    ("late", "expected"),
    [("00:15:00", 80), ("00:15:01", 70), ("24:15:00", 70), ("24:15:01", 60), ("225:00:00", 30)],
)
def test_late_days_start_after_the_grace_period(tmp_path, late, expected):
    policy = parse_policy("late: {per_day: 10%, at_most: 50%, grace_minutes: 15}")
    assert grade(gradescope(tmp_path, late), policy).traditional == [expected]


def test_slip_days_go_to_the_earliest_items(tmp_path):
    book = gradescope(tmp_path, "25:00:00", "30:00:00")
    policy = parse_policy("late: {per_day: 10%, slip_days: 3}")
    assert sorted(said(grade(book, policy))) == [
        ("HW 1", "Used 2 slip days."),
        ("HW 2", "Lowered from 8 to 7 for 1 late day."),
        ("HW 2", "Used 1 slip day."),
    ]
    for entry in ("slip_days: 1", "on_time: HW 1"):
        (tmp_path / "a.yaml").write_text(
            f"- {{student: ada@example.edu, {entry}}}", encoding="utf-8"
        )
        assert grade(book, policy, adjustments=tmp_path / "a.yaml").traditional == [80]


def test_a_late_rule_needs_lateness(graded):
    with pytest.raises(BayesgradeError, match="line 1: The gradebook does not say how late"):
        graded(BOOK, "late: {per_day: 10%}")


def test_adjustments_change_one_student_and_give_the_reason(graded):
    adjustments = """
    - {student: 007, excuse: HW 3, reason: Illness.}
    - {student: 007, scores: {Midterm: 80%}, reason: Regrade.}
    - {student: 008, letter: C}
    """
    results = graded(BOOK, WEIGHTED.replace("traditional", "bayes"), adjustments)
    assert results.traditional.tolist() == [18 + 24 + 45, 65]
    assert said(results) == [
        ("HW 3", "Excused. Illness."),
        ("Midterm", "Changed from 50 to 80 by your instructor. Regrade."),
    ]
    assert {each.heading: each.values for each in result_columns(results)}["Official Letter"][
        1
    ] == "C"


def test_an_incomplete_reaches_every_output(graded):
    policy = WEIGHTED.replace("weight: 20", "weight: 20, expected: 5") + "forecast: true"
    results = graded(BOOK, policy, "- {student: 008, letter: I}")
    assert results.official_letter[1] == "I"
    page = write_results(results) / "reports" / "008.html"
    assert "set the letter to I." in page.read_text(encoding="utf-8")


def test_a_typo_in_a_zero_point_item_stops_the_run(graded):
    book = "Student,HW,Bonus\nPoints Possible,10,0\nAda,8,100"
    with pytest.raises(BayesgradeError, match=r"cell C3 .* lifts the grade to 1080%"):
        graded(book, "round: 1")
    assert graded(book, "score_range: [0%, 1100%]").traditional[0] == 1080


def test_withdrawn_students_get_no_grade_and_close_no_item(graded):
    book = "Student,A,B\nPoints Possible,10,10\nAda,10,\nBo,9,9\nCy,9,9"
    assert graded(book).traditional[0] == 50
    results = graded(book, "", "- {student: Cy, withdrawn: yes}")
    assert (results.traditional[0], results.official_letter[2]) == (100, None)


def test_every_faulty_adjustment_is_reported_with_its_line(graded):
    adjustments = """- {student: 7, excuse: HW 3}
- {student: 007, excuse: HW3}
- {student: 007, scores: {HW 1: 85}}
- {student: 007, excuse: HW 1}
- {student: 008, letter: Z}"""
    with pytest.raises(BayesgradeError) as error:
        graded(BOOK, WEIGHTED, adjustments)
    assert [problem.place[-6:] for problem in error.value.problems] == [
        f"line {k}" for k in range(1, 6)
    ]
    assert "Did you mean 'HW 3'?" in str(error.value)
