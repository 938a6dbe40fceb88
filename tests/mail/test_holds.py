"""The reports that wait for the instructor."""

import pytest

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
