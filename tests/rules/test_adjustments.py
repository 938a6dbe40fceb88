"""What the instructor decided in the adjustments survives the next run."""

import json
from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, grade, to_json, write_results
from bayesgrade_xl.output.columns import result_columns
from tests.lms.canvas_overrides import canvas
from tests.rules.small_course import BOOK, WEIGHTED, said

TRADITIONAL = "official: traditional\n"


def test_a_withdrawn_student_keeps_their_w(graded):
    results = graded(canvas("90,80,,", "60,50,,"), "", "- {student: 2, withdrawn: true, letter: W}")
    ben = json.loads(to_json(results))["students"][1]

    assert (ben["official"], ben["official_letter"], ben["withdrawn"]) == (None, "W", True)
    copy = (write_results(results) / "grades.csv").read_text(encoding="utf-8")
    assert copy.splitlines()[-1].endswith(",W")


def test_the_policy_names_the_adjustments_unless_the_caller_does(tmp_path):
    course = tmp_path / "course"
    course.mkdir()
    (course / "g.csv").write_text(canvas("90,80,,", "60,50,,"))
    (course / "rules.yaml").write_text(TRADITIONAL + "adjustments: decided.yaml")
    (course / "decided.yaml").write_text("- {student: 2, excuse: Exam}")
    Path("other.yaml").write_text("- {student: 2, excuse: HW}")

    def ben(**options):
        return grade(course / "g.csv", course / "rules.yaml", **options).official[1]

    assert (ben(), ben(adjustments="other.yaml"), ben(adjustments=False)) == (60, 50, 55)
    (course / "decided.yaml").unlink()
    with pytest.raises(BayesgradeError, match=r"decided\.yaml: Cannot be read"):
        ben()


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


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("categories: {HW: {drop_lowest: 1}}", [50, 90]),
        ("floor: 60%", [60, 80]),
        (
            "replace: {items: [HW 1, HW 2], by: HW 3}\ncategories: {HW: {items: HW*}}",
            [66.67, 93.33],
        ),
    ],
)
def test_a_score_that_is_kept_is_not_dropped_floored_or_replaced(graded, policy, expected):
    book = "ID,HW 1,HW 2,HW 3\nPoints Possible,10,10,10\n1,0,8,10\n2,0,8,10\n"
    results = graded(book, policy, "- {student: 1, keep: HW 1, reason: Misconduct.}")
    assert results.traditional.tolist() == expected
    assert results.reasons[0][0].text.endswith("raised to a floor. Misconduct.")


def test_the_forecast_keeps_a_score_that_is_kept(graded):
    rows = "".join(f"{at},0,9,9,\n" for at in range(12))
    book = "ID,HW 1,HW 2,HW 3,HW 4\nPoints Possible,10,10,10,10\n" + rows
    policy = "official: traditional\ncategories: {HW: {drop_lowest: 1}}\nforecast: true"
    forecast = graded(book, policy, "- {student: 0, keep: HW 1}").forecast
    assert forecast.high[0] <= 66.7 < forecast.mean[1]
