"""How items weigh within their category."""

import pytest


@pytest.mark.parametrize(
    ("within", "expected"),
    [("points", 55), ("equal", 75), ("{T1: 20, T2: 80}", 60), ("{T1: 0, T2: 1}", 50)],
)
def test_within_says_how_items_weigh(graded, within, expected):
    book = "Student,T1,T2\nPoints Possible,10,90\nAda,10,45"
    assert graded(book, f"categories: {{T: {{within: {within}}}}}").traditional == [expected]


def test_a_category_weighs_by_its_counted_points_whatever_within_says(graded):
    book = "Student,HW,Q1,Q2,Q3\nPoints Possible,100,10,30,190\nAda,100,0,30,"
    results = graded(book, "categories: {HW: , Q: {within: equal}}")
    assert results.traditional == [round(100 * (100 + 0.5 * 40) / 140, 2)]
    assert results.running.traditional[0, -1] == pytest.approx(100 * 120 / 140)
