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


TARGETS = """ID,Target 1,Target 2,Target 3,Target 4,Exam
Points Possible,1,1,1,1,100
1,1,1,1,{},95
2,1,1,1,{},95
3,1,1,0,{},95
"""
BY_COUNT = """letters: {A: 90, B: 80, C: 70, D: 60, F: 0}
official: traditional
categories: {Target: {weight: 10}, Exam: {weight: 90}}
minimums:
  - {category: Target, score: 100%, count: 4, cap: B}
  - {item: Target *, score: 100%, count: 3, cap: C}
"""


def test_too_few_items_at_the_score_cap_the_letter(graded):
    results = graded(TARGETS.format(1, 0, 0), BY_COUNT, final=True)
    assert results.official_letter == ["A", "B", "C"]
    assert results.reasons[1][0].text == (
        "The minimum is 4 items at 100% or above in Target. You have 3 and cannot reach it, "
        "so the letter can be B at best."
    )


def test_a_count_caps_only_once_it_is_out_of_reach(graded):
    assert graded(TARGETS.format("", "", ""), BY_COUNT).official_letter == ["A", "A", "B"]
    more_to_come = BY_COUNT.replace("weight: 10", "weight: 10, expected: 5")
    assert graded(TARGETS.format(1, 0, 0), more_to_come).official_letter == ["A", "A", "B"]


def test_a_count_of_more_items_than_there_are_waits_for_the_final_grades(graded):
    book, policy = TARGETS.format(1, 1, 1), BY_COUNT.replace("count: 4", "count: 12")
    results = graded(book, policy)
    assert results.official_letter == ["A", "A", "A"]
    assert "caps no letter until the grades are final" in results.warnings[0]
    assert graded(book, policy, final=True).official_letter == ["B", "B", "B"]


@pytest.mark.parametrize("subject", ["item: Midterm", "category: Midterm"])
@pytest.mark.parametrize(
    ("final", "terms", "letter"),
    [("", "", "B"), ("", ", up_to: 40%", "D"), (45, "", "D"), (60, "", "B"), ("EX", "", "D")],
)
def test_a_minimum_waits_while_a_final_could_replace_the_score(
    graded, subject, final, terms, letter
):
    policy = (
        "letters: {A: 95, B: 80, C: 70, D: 60, F: 0}\nofficial: traditional\n"
        "categories: {HW: {weight: 80}, Midterm: {weight: 10}, Final: {weight: 10}}\n"
        f"replace: {{items: Midterm, by: Final{terms}}}\nminimums: {{{subject}, score: 50, cap: D}}"
    )
    book = f"ID,HW,Midterm,Final\nPoints Possible,100,100,100\n1,100,30,{final}\n"
    assert graded(book, policy).official_letter == [letter]


def test_a_replacement_that_can_miss_a_minimum_is_pointed_out(graded):
    policy = BY_COUNT + "replace: {items: Target *, by: Exam}"
    assert "lower the letter" in graded(TARGETS.format(1, 1, 1), policy).warnings[0]
