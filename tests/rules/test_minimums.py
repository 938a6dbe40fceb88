"""Minimums, which cap the letter."""

import pytest

from tests.rules.small_course import BOOK, WEIGHTED, said


def test_a_minimum_caps_the_letter_and_its_chances_but_not_the_number(graded):
    policy = (
        WEIGHTED
        + "letters: {A: 70, B: 60, C: 50, F: 0}\nminimums: {item: Final, score: 45, cap: C}"
    )
    results = graded(BOOK, policy)
    assert (results.official[1], results.official_letter) == (65, ["A", "C"])
    assert results.letter_probabilities[1] == pytest.approx([0, 0, 1, 0], abs=1e-3)
    assert "Final is at 40%, under the minimum of 45%" in said(results, 1)[0][1]
