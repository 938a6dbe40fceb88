"""Scores that can only be typos."""

import pytest

from bayesgrade_xl import BayesgradeError


def test_a_typo_in_a_zero_point_item_stops_the_run(graded):
    book = "Student,HW,Bonus\nPoints Possible,10,0\nAda,8,100"
    with pytest.raises(BayesgradeError, match=r"cell C3 .* lifts the grade to 1080%"):
        graded(book, "round: 1")
    assert graded(book, "score_range: [0%, 1100%]").traditional[0] == 1080
