"""Curves."""

from tests.rules.small_course import said


def test_a_curve_lifts_marked_scores_up_to_its_limit(graded):
    book = "Student,Exam\nPoints Possible,50\nAda,30\nBo,48\nCy,52\nDi,"
    results = graded(book, "missing: zero\ncurves: {Exam: {multiply: 1.1, add: 4%, up_to: 100%}}")
    assert results.traditional.tolist() == [70, 100, 104, 0]
    assert said(results) == [("Exam", "Curved from 30 to 35.")]
