"""No score counts as more than a share of its points."""

import pytest

from bayesgrade_xl import BayesgradeError
from tests.rules.small_course import said
from tests.rules.test_late import gradescope

BOOK = "ID,HW 1,HW 2,HW Bonus,Test\nPoints Possible,10,10,0,100\n1,12,6,1,110\n"


@pytest.mark.parametrize(
    ("course", "homework", "expected"),
    [("100%", "", (85 + 100) / 2), ("", "100%", (85 + 110) / 2), ("100%", "110%", (90 + 100) / 2)],
)
def test_each_score_is_capped_but_not_a_zero_point_bonus(graded, course, homework, expected):
    categories = f"{{HW: {{weight: 50, each_at_most: {homework}}}, Test: {{weight: 50}}}}"
    results = graded(BOOK, f"each_at_most: {course}\ncategories: {categories}")
    assert results.traditional == expected


def test_points_over_the_cap_do_not_pay_for_lateness(graded):
    book = gradescope({"Essay": (110, 100, "", "1:00:00")})
    assert said(graded(book, "each_at_most: 100%\nlate: {per_day: 10%}")) == [
        ("Essay", "Lowered from 110 to 100, as a score counts as 100% at most."),
        ("Essay", "Lowered from 100 to 90 for 1 late day."),
    ]


def test_a_stand_in_is_held_to_the_cap_of_what_it_replaces(graded):
    policy = "categories: {HW: {weight: 50, each_at_most: 100%}, Test: {weight: 50}}\n"
    assert graded(BOOK, policy + "replace: {items: HW 2, by: Test}").traditional == (105 + 110) / 2


def test_a_cap_under_the_floor_is_refused(graded):
    with pytest.raises(BayesgradeError, match="must be above the floor"):
        graded(BOOK, "each_at_most: 40%\nfloor: 50%")
