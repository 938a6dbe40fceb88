"""A floor lifts what counts, before the drops, and nothing else."""

import pytest

from bayesgrade_xl import BayesgradeError, parse_policy
from bayesgrade_xl.grading.holds import holds
from bayesgrade_xl.grading.needed import needed_scores
from tests.rules.small_course import said

BOOK = "Student,ID,HW 1,HW 2,Test\nPoints Possible,,10,10,80\nAnn,1,,9,24\nBo,2,2,10,72\n"


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("floor: 50%", [54, 87]),
        ("floor: {missing: 50%}", [38, 84]),
        ("floor: 50%\ncategories: {HW: , Test: {floor: 0%}}", [38, 87]),
        ("floor: 50%\ncategories: {HW: {floor: {missing: 10%}}, Test: }", [50, 84]),
        ("categories: {HW: {floor: 60%}, Test: }", [39, 88]),
        ("floor: 50%\ncategories: {HW: , Test: {extra_credit: true}}", [190, 435]),
        ("floor: 50%\ncurves: {Test: {add: 8}}", [54, 95]),
    ],
)
def test_scores_and_blanks_are_lifted(graded, policy, expected):
    assert graded(BOOK, policy, final=True).traditional.tolist() == expected


def test_a_blank_that_does_not_count_yet_is_not_lifted(graded):
    results = graded(BOOK, "floor: 50%\nopen: HW 1")
    assert results.traditional[0] == 54.44  # 49 of 90
    assert said(results) == [("Test", "Raised from 24 to 40, the floor of 50%.")]


def test_a_floor_does_not_lift_a_stand_in_before_it_replaces(graded):
    policy = "categories: {HW: , Test: {floor: 50%}}\nreplace: {items: HW 1, by: Test}"
    assert graded(BOOK, policy, final=True).earned[0].tolist() == pytest.approx([3, 9, 40])


def test_one_replacement_goes_where_it_helps_most_after_the_floor(graded):
    """Quiz 1 would gain 6 points, of which the floor gives 5 anyway. Quiz 2 gains 2."""
    book = "ID,Quiz 1,Quiz 2,Retake\nPoints Possible,10,20,10\n1,0,10,6\n"
    results = graded(book, "floor: 50%\nreplace: {items: Quiz *, by: Retake}")
    assert results.earned[0].tolist() == [5, 12, 6]


def test_a_floored_blank_is_still_missed_work(graded):
    results = graded(BOOK, "floor: {missing: 50%}", final=True)
    assert results.missed[0, 0]
    assert not results.made_up.any()
    assert "A score under 50% counts for less than a blank." in results.warnings[0]


def test_the_needed_score_counts_on_the_floor(graded):
    book = "ID,HW,Test\nPoints Possible,50,50\n1,50,\n"
    policy = "official: traditional\nletters: {P: 75, F: 0}\n"
    assert needed_scores(graded(book, policy)).to_keep == 50
    assert needed_scores(graded(book, policy + "floor: 50%")).to_keep == 0


def test_a_blank_holds_mail_back_only_for_what_it_costs_at_the_floor(graded):
    book = "ID,HW,Test\nPoints Possible,10,90\n1,,72\n2,9,80\n3,9,80\n"
    assert holds(graded(book, "official: traditional")) == {0: {"blanks": "HW (8.0 points)"}}
    assert holds(graded(book, "official: traditional\nfloor: 50%")) == {}


@pytest.mark.parametrize(("floor", "fix"), [("1", "under 100%"), ("{missing: 50}", "0.5 or 50%")])
def test_a_floor_in_another_unit_is_refused(floor, fix):
    with pytest.raises(BayesgradeError, match=fix):
        parse_policy(f"floor: {floor}")
