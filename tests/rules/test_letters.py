"""Grades on another scale."""

import pytest

from bayesgrade_xl import BayesgradeError, parse_policy
from bayesgrade_xl.grading.needed import needed_scores

BOOK = "Student,Try 1,Try 2,Try 3\nPoints,4,4,4\nAnn,4,4,3\nBo,3,3,2\nCy,1,2,2\n"
POLICY = """\
official: traditional
grade_out_of: 4
letters: {Exceeds: 3.5, Meets: 2.5, Approaching: 1.5, Beginning: 0}
"""


def test_grades_from_1_to_4(graded):
    results = graded(BOOK, POLICY)
    assert results.traditional.tolist() == [91.67, 66.67, 41.67]
    assert results.shown.official.tolist() == [3.67, 2.67, 1.67]
    assert results.official_letter == ["Exceeds", "Meets", "Approaching"]


@pytest.mark.parametrize(
    ("out_of", "decimals", "cutoff", "score", "letter"),
    [
        (4, 1, 3.5, 86.25, "A"),  # 3.45 is shown as 3.5
        (4, 1, 3.5, 86.249, "F"),  # as a percentage it would be rounded up
        (1000, 0, 900, 89.94, "F"),
        (1000, 0, 900, 89.95, "A"),
    ],
)
def test_the_letter_comes_from_the_figure_as_shown(graded, out_of, decimals, cutoff, score, letter):
    policy = f"grade_out_of: {out_of}\nround: {decimals}\nletters: {{A: {cutoff}, F: 0}}"
    results = graded(f"ID,Exam\nPoints Possible,100\na,{score:.4f}\n", policy)
    assert results.traditional_letter == [letter]


def test_the_chances_are_those_of_the_same_cut_offs_as_percentages(graded):
    in_percent = "round: 6\nletters: {Exceeds: 87.5, Meets: 62.5, Approaching: 37.5, Beginning: 0}"
    one, other = graded(BOOK, POLICY + "round: 6"), graded(BOOK, in_percent)
    assert one.letter_probabilities == pytest.approx(other.letter_probabilities, abs=1e-5)


def test_the_needed_score_goes_by_the_scale(graded):
    results = graded("ID,A 1,A 2\nPoints Possible,4,4\na,3,\n", POLICY + "round: 1")
    assert needed_scores(results).to_rise[0] == 98  # 3 and 3.92 make 3.46


def test_percent_signs_and_the_default_letters_are_converted():
    assert parse_policy("grade_out_of: 20\nletters: {A: 80%, B: 12, F: 0}").letters["A"] == 16
    assert parse_policy("grade_out_of: 1000").letters["B+"] == 870


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("grade_out_of: 4\nletters: {A: 90, F: 0}", "line 2: .*out of 4, and 'A' would take 2250%"),
        ("grade_out_of: 1000\nletters: {A: 90, F: 0}", "line 2: .*everyone over 9% would get 'A'"),
        ("grade_out_of: 4\ntracks: {T: {letters: {P: 70, NP: 0}}}", "line 2: .*out of 4"),
        ("letters: {A: 3.5, B: 2.5, F: 0}", "grade_out_of: 4"),
        ("grade_out_of: 0", "line 1: grade_out_of"),
    ],
)
def test_cut_offs_on_another_scale_are_refused(policy, message):
    with pytest.raises(BayesgradeError, match=message):
        parse_policy(policy)
