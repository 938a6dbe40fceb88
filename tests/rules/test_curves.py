"""Curves."""

import pytest

from bayesgrade_xl import BayesgradeError
from tests.rules.small_course import BOOK, said


def test_a_curve_lifts_marked_scores_up_to_its_limit(graded):
    book = "Student,Exam\nPoints Possible,50\nAda,30\nBo,48\nCy,52\nDi,"
    results = graded(book, "missing: zero\ncurves: {Exam: {multiply: 1.1, add: 4%, up_to: 100%}}")
    assert results.traditional.tolist() == [70, 100, 104, 0]
    assert said(results) == [("Exam", "Curved from 30 to 35.")]


def test_each_faulty_curve_is_reported_at_its_own_line(graded):
    with pytest.raises(BayesgradeError) as error:
        graded(BOOK, "curves:\n  Midterm: {add: 500}\n  Nope: {add: 1}")
    places = {(each.place.line, each.place.key) for each in error.value.problems}
    assert places == {(2, ("curves", "Midterm")), (3, ("curves", "Nope"))}
