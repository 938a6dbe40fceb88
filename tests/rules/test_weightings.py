"""The best of several weightings."""

from tests.rules.small_course import BOOK, WEIGHTED, said


def test_each_student_gets_their_best_weighting(graded):
    results = graded(BOOK, WEIGHTED + "weightings: {Final heavy: {HW: 20, Midterm: 10, Final: 70}}")
    assert results.traditional.tolist() == [14 + 5 + 63, 18 + 27 + 20]
    assert said(results) == [(None, "The weighting 'Final heavy' is used, as it is your best.")]
