"""Extra credit, as items and as a category on top."""

import pytest

from tests.rules.small_course import said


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


def test_zero_point_bonus_adds_to_both_grades_in_a_total_points_course(graded):
    results = graded(
        "Student,HW,Bonus\nPoints Possible,50,0\nAda,35,2\nBo,35,0", "categories: {HW: , Bonus: }"
    )
    assert results.traditional.tolist() == [74, 70]
    assert results.estimate[0] - results.estimate[1] == pytest.approx(4)
