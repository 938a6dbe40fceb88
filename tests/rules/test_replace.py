"""Retakes, and a final that replaces a lower score."""

import numpy as np
import pytest

from bayesgrade_xl import BayesgradeError
from tests.rules.small_course import BOOK, WEIGHTED, said
from tests.rules.test_late import gradescope


def test_the_final_replaces_a_lower_midterm_only(graded):
    results = graded(BOOK, WEIGHTED + "replace: {items: Midterm, by: Final}")
    assert results.traditional.tolist() == [14 + 27 + 45, 18 + 27 + 20]
    assert said(results) == [("Midterm", "Raised from 50 to 90 by your result on Final.")]


@pytest.mark.parametrize(("which", "homework"), [("one", 27 / 30), ("all", 28 / 30)])
def test_one_or_every_lower_score_is_replaced(graded, which, homework):
    results = graded(BOOK, WEIGHTED + f"replace: {{items: HW*, by: Final, which: {which}}}")
    assert results.traditional[0] == round(20 * homework + 15 + 45, 2)


def test_a_retake_stands_in_but_is_never_owed(graded):
    book = "Student,Exam,Retake\nPoints Possible,100,50\nAda,60,40\nBo,90,40\nCy,70,\nDi,,35\nEd,,"
    results = graded(book, "replace: {items: Exam, by: Retake}\nclosed: Exam")
    assert results.traditional.tolist() == [80, 90, 70, 70, 0]

    while_open = graded(book, "replace: {items: Exam, by: Retake}")
    assert np.isnan(while_open.traditional[3:]).all()
    assert "list under 'closed': Exam" in while_open.warnings[-1]


RESITS = "ID,Exam,Resit\nPoints Possible,50,100\n1,15,75\n2,29,\n3,17,20\n4,,90\n5,25,90\n"


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("up_to: 40%", [40, 58, 34, 40, 50]),
        ("share: 50%", [52.5, 58, 34, 45, 70]),
        ("up_to: 40%, share: 50%", [35, 58, 34, 20, 50]),
        ("if_attempted: true", [75, 58, 34, 0, 90]),
    ],
)
def test_a_stand_in_can_be_capped_partial_or_only_for_work_that_was_done(graded, terms, expected):
    results = graded(RESITS, f"replace: {{items: Exam, by: Resit, {terms}}}", final=True)
    assert results.traditional.tolist() == expected


def test_a_capped_and_partial_replacement_can_be_added_up(graded):
    results = graded(RESITS, "replace: {items: Exam, by: Resit, up_to: 40%, share: 50%}")
    assert results.reasons[0][0].text == (
        "Raised from 15 to 17.5 by your result on Resit. That counts as 40% at most. "
        "It makes up 50% of the gap to 20."
    )


def test_one_score_is_chosen_across_categories_by_the_grade(graded):
    book = "ID,Midterm 1,Midterm 2,Final\nPoints Possible,100,100,100\n1,50,70,90\n2,20,70,90\n"
    policy = (
        "categories: {Midterm 1: {weight: 10}, Midterm 2: {weight: 30}, Final: {weight: 60}}\n"
        "replace: {items: Midterm *, by: Final}"
    )
    results = graded(book, policy)
    assert results.traditional.tolist() == [5 + 27 + 54, 9 + 21 + 54]
    assert "lower the estimate" in results.warnings[0]


def test_an_exam_replaces_the_lowest_test_of_any_term(graded):
    book = "ID,Q1 Test,Q2 Test,Exam\nPoints Possible,100,100,100\n1,50,70,90\n"
    policy = (
        "categories: {Tests: {items: ['* Test', Exam]}}\n"
        "terms: {Q1: {items: Q1 *, weight: 40}, Q2: {items: Q2 *, weight: 40}, "
        "End: {items: Exam, weight: 20}}\nreplace: {items: '* Test', by: Exam}"
    )
    assert graded(book, policy).traditional == 82


@pytest.mark.parametrize("final", [False, True])
@pytest.mark.parametrize("name", ["Resit", "Retest", "Test resubmission"])
def test_a_retake_that_nobody_needed_may_have_no_column(graded, name, final):
    policy = f"replace: {{items: Test, by: {name}}}\ncurves: {{Test: {{add: 1}}}}"
    results = graded("ID,Essay,Test\nPoints Possible,50,50\n1,40,29\n", policy, final=final)
    assert results.traditional == 70
    assert f"'{name}' has no column, so it replaces nothing." in results.warnings[0]


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("Final Exam", "Final"),
        ("Fnial", "Final"),
        ("Test Retake", "Test Retkae"),
        ("Test Retake", "Make-up"),
        ("Test 2", "Essay"),
    ],
)
def test_a_stand_in_under_the_wrong_name_is_still_refused(graded, name, column):
    book = gradescope({"Test": (20, 50, "", ""), column: (40, 50, "", "")})
    with pytest.raises(BayesgradeError, match=f"'{name}' matches no item"):
        graded(book, f"replace: {{items: Test, by: {name}}}\nroles: {{{column}: count}}")


@pytest.mark.parametrize(
    ("terms", "expected"), [("", [75, 58, 20, 90, 90]), ("share: 50%", [52.5, 58, 27, 45, 70])]
)
def test_a_resit_can_count_even_if_it_is_lower(graded, terms, expected):
    policy = f"replace: {{items: Exam, by: Resit, even_if_lower: true, {terms}}}"
    results = graded(RESITS, policy, final=True)
    assert results.traditional.tolist() == expected
    assert results.reasons[2][0].text.startswith("Lowered from 17 to ")
    assert "sitting 'Resit' can lower a grade" in results.warnings[0]


def test_a_stand_in_that_can_lower_a_score_must_say_which(graded):
    with pytest.raises(BayesgradeError, match="add 'which: all'"):
        graded(BOOK, "replace: {items: HW *, by: Final, even_if_lower: true}")
