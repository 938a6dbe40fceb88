"""`full_credit` and `at_most` change a category's percentage, and every figure rests on that."""

import numpy as np
import pytest

from bayesgrade_xl.grading.needed import needed_scores
from tests.rules.small_course import said

BOOK = """Student,ID,Participation,HW 1,HW 2,HW Challenge
Points Possible,,100,50,50,10
Ann,1,60,48,50,10
Bo,2,90,40,30,5
"""
POLICY = """categories:
  Participation: {weight: 10, full_credit: 80%}
  HW: {weight: 90, extra_credit: [HW Challenge], at_most: 100%}
"""


def test_full_credit_scales_up_and_at_most_stops_a_bonus(graded):
    results = graded(BOOK, POLICY)
    assert results.traditional.tolist() == [97.5, 77.5]
    assert [text for item, text in said(results) if item is None] == [
        "Participation is 60%, and counts as 75%, since 80% earns full credit.",
        "HW is 108%, and counts as 100%, the most that it can.",
    ]


def test_the_estimate_and_its_interval_are_those_of_the_capped_percentages(graded):
    twin = "ID,Participation,HW 1,HW 2\nPoints Possible,100,50,50\n1,75,50,50\n2,100,45,30\n"
    plain = graded(twin, "categories: {Participation: {weight: 10}, HW: {weight: 90}}")
    capped = graded(BOOK, POLICY)
    assert capped.estimate.tolist() == plain.estimate.tolist()
    assert np.allclose(capped.belief.spread[:2], plain.belief.spread[:2])


def test_the_running_table_is_capped_at_every_step(graded):
    results = graded(BOOK, POLICY)
    steps = results.running.traditional[0]
    assert steps[-1] == pytest.approx(97.5)
    assert np.nanmax(steps) <= 100


@pytest.mark.parametrize(
    ("categories", "expected"),
    [
        ("{Participation: {full_credit: 80%}, HW: {extra_credit: HW Challenge}}", 91.5),
        (
            "{Participation: {full_credit: 50%, at_most: 90%}, HW: {items: HW *, at_most: 0.5}}",
            69.05,
        ),
        (
            "{Participation: {weight: 100}, HW: {weight: 4, extra_credit: true, full_credit: .9}}",
            64,
        ),
        ("{Participation: {weight: 100}, HW: {weight: 4, extra_credit: true, at_most: 50%}}", 62),
    ],
)
def test_caps_work_on_points_and_on_a_category_of_extra_credit(graded, categories, expected):
    assert graded(BOOK, f"categories: {categories}").traditional[0] == expected


def test_the_needed_score_follows_full_credit(graded):
    book = "ID,Clicker 1,Clicker 2\nPoints Possible,10,10\n1,10,\n"
    policy = (
        "official: traditional\nletters: {A: 90, F: 0}\ncategories: {Clicker: {full_credit: .8}}"
    )
    assert needed_scores(graded(book, policy)).to_keep == 44  # 72% in all
