"""The reports that wait for the instructor."""

from pathlib import Path

import pytest

from bayesgrade_xl import grade
from bayesgrade_xl.grading.holds import holds
from tests.mail.conftest import ANA, BEN, CLASS, CY, written

UNPOSTED = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW 1 (11),Exam (12)
,,,,,,Manual Posting
    Points Possible,,,,,10,100
"Ruiz, Ana",501,001,ana,A,9,91
"Cole, Ben",502,002,ben,A,7,
"Dorn, Cy",503,003,cy,A,5,
"""


def with_blank(points):
    """Ben has full marks on the rest of 100 points, so his blank costs exactly `points`."""
    rest = 100 - points
    return f"Student,A,B\nPoints Possible,{rest},{points}\nAna,50,1\nBen,{rest},\nCy,50,1\n"


@pytest.mark.parametrize(("points", "expected"), [(5, {}), (6, {1: {"blanks": "B (6.0 points)"}})])
def test_blanks_hold_a_report_when_they_cost_more_than_five_points(graded, points, expected):
    assert holds(graded(with_blank(points), "official: traditional")) == expected


@pytest.mark.parametrize(
    "policy",
    [
        "missing: zero",
        "closed: [B]",
        "missing: skip",
        "categories: {All: {items: '*', drop_lowest: 1}}",
    ],
)
def test_a_blank_that_the_policy_settles_holds_nothing(graded, policy):
    assert holds(graded(with_blank(40), f"official: traditional\n{policy}")) == {}


def test_final_grades_close_every_item_on_purpose(graded):
    assert holds(graded(with_blank(40), final=True)) == {}


def test_a_grade_that_is_nothing_but_blanks_is_held(graded):
    results = graded("Student,Exam\nPoints Possible,100\nAna,50\nBen,\nCy,50\n")
    assert holds(results) == {1: {"blanks": "Exam (the whole grade)"}}


def test_a_held_report_goes_only_once_its_own_hold_is_released(send, server):
    folder = written(CLASS.replace("7,6,72", "7,6,"))
    assert "Ben Cole (002)  Exam (" in send(folder, "--release", "unposted").output
    assert server.take() == [ANA, CY]
    send(folder, "--only", BEN)
    assert server.take() == []
    send(folder, "--release", "blanks")
    assert server.take() == [BEN]
    assert "3 already sent" in send(folder).output


def test_only_reports_that_show_an_unposted_score_are_held(send, server):
    words = [written(UNPOSTED), "--address", "{login}@example.edu"]
    assert "--release unposted" in send(*words).output
    assert server.take() == [BEN, CY]
    send(*words, "--release", "unposted")
    assert server.take() == [ANA]


def canvas(total, seen, whole, delimiter=","):
    """Only Ben's two totals may differ."""
    plain = total.replace("Unposted ", "")
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "HW 1 (11)", "Exam (12)", plain, total],
        ["    Points Possible", "", "", "", "10", "10", "(read only)", "(read only)"],
        ["Ana Ruiz", "501", "001", "ana", "9", "9", "90", "90"],
        ["Ben Cole", "502", "002", "ben", "8", "2", seen, whole],
    ]
    return "\n".join(map(delimiter.join, rows))


def test_a_score_that_canvas_hides_counts_and_holds_the_report(send, server, graded):
    gradebook = canvas("Unposted Current Score", "80.00", "50.00")
    assert graded(gradebook).traditional.tolist() == [90, 50]
    words = [written(gradebook), "--address", "{login}@example.edu"]
    assert "Current Score is 80.00, but 50.00 with unposted" in send(*words).output
    assert server.take() == [ANA]
    send(*words, "--release", "unposted")
    assert server.take() == [BEN]


@pytest.mark.parametrize(
    ("total", "seen", "whole", "held"),
    [
        ("Unposted Final Score", "40,00", "50,00", [1]),
        ("Unposted Current Score", "50,01", "50,02", [1]),
        ("Exams Unposted Current Score", "", "0,00", [1]),
        ("Exams Unposted Final Score (Fall)", "0.00", "20.00", [1]),
        ("Unposted Current Grade", "B-", "F", [1]),
        ("Unposted Current Score", "50", "50,00", []),
        ("Unposted Current Score", "", "", []),
    ],
)
def test_any_of_canvass_totals_can_show_a_hidden_score(graded, total, seen, whole, held):
    policy = "categories: {HW: {weight: 90}, Exam: {weight: 10}}"
    assert list(holds(graded(canvas(total, seen, whole, ";"), policy))) == held


def test_a_hidden_score_is_found_when_canvas_is_the_second_file():
    Path("labs.csv").write_text("ID,Name,Lab /10\n002,Ben Cole,5\n003,Cy Dorn,6\n001,Ana Ruiz,7")
    Path("canvas.csv").write_text(canvas("Unposted Current Score", "80", "50"))
    assert list(holds(grade(["labs.csv", "canvas.csv"]))) == [0]
