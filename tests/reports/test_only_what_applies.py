"""A student's report says what applies to them, and all that it takes to check it."""

import json
import re

import pytest

from bayesgrade_xl import write_results
from tests.reports.courses import SMALL, WEIGHTED
from tests.rules.test_late import SEPTEMBER, gradescope

SCORES = "//table[@class='scores']"


def test_a_blank_that_is_no_part_of_the_grade_is_not_called_a_zero(graded, pages):
    book = (
        "Student,HW,Practice 1,Practice 2,Bonus\nPoints,10,10,10,0\nAda,8,,,\nBo,8,5,,1\nCy,8,5,,"
    )
    policy = "categories: {HW: {items: [HW, Bonus], weight: 100}, Practice: {weight: 0}}"
    results = graded(book, policy)
    page = pages(results)["Ada"]

    assert not results.provisional
    assert not re.search("as 0[.:]|provisional", page.text)
    assert ["Practice 1 No score. Not part of the grade.", "– / 10", ""] in page.rows(SCORES)
    assert ["Bonus Optional extra credit.", "–", ""] in page.rows(SCORES)


@pytest.mark.parametrize("letter", ["B", "W", "I"])
def test_a_letter_that_the_instructor_set_has_no_chances_beside_it(graded, pages, letter):
    policy = WEIGHTED + "minimums: {item: Midterm, score: 60, cap: C}"
    results = graded(SMALL, policy, f"- {{student: b2, letter: {letter}}}")
    rendered = pages(results)

    assert "Chance" not in rendered["b2"].text
    assert "Chance" in rendered["a1"].text


def test_final_grades_have_no_chances_on_the_page_or_in_the_mail(graded, pages):
    from bayesgrade_xl import prepare_email

    results = graded(SMALL, WEIGHTED + "ignore: Final", final=True)
    assert "Chance" not in pages(results)["a1"].text

    drafts = prepare_email(write_results(results), address="{id}@example.edu").preview()
    assert "lies in each letter" not in (drafts / "a1.eml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("book", "final"),
    [
        ("Student,HW,Final\nPoints,10,10\nAda,9,", ""),
        ("Student,HW\nPoints,10\nAda,9", "expected: 1"),
    ],
)
def test_a_minimum_on_work_to_come_is_stated_with_the_needed_score(graded, pages, book, final):
    policy = (
        f"categories: {{HW: , Final: {{{final}}}}}\nminimums: {{item: Final, score: 40, cap: D}}"
    )
    section = pages(graded(book, policy))["Ada"].text.partition("What you need from here")[2]
    assert "With under 40% on Final, your letter is D at best." in section


def test_the_page_gives_every_rule_and_its_rows_add_up(graded, pages):
    on_time, late = (SEPTEMBER, "00:00:00"), (SEPTEMBER, "26:10:00")
    items = {"HW 1": (20, 25, *late), "HW 2": (24, 25, *on_time), "HW 3": (3, 25, *on_time)}
    policy = """categories: {HW: {drop_lowest: 1, extra_credit: HW Challenge}}
late: {items: "HW *", per_day: 8%, grace_minutes: 15}
"""
    page = pages(graded(gradescope(items | {"HW Challenge": (4, 5, *on_time)}), policy))["1"]
    heading, *rows = page.rows(SCORES)

    assert "The lowest score is dropped." in heading[0]
    assert [row[1] for row in rows] == ["16 / 25", "24 / 25", "3 / 25", "+4"]
    assert "Late by 1 day 2 hours 10 minutes. Lowered from 20 to 16" in rows[0][0]
    assert "44 of 50 points" in page.text
    assert "loses 8% of its points possible for each day" in page.text
    assert "The first 15 minutes are overlooked" in page.text


def test_a_cap_that_costs_nothing_is_not_mentioned_and_the_zeros_come_first(graded, pages):
    book = "Student,A,B,C,Exam\nPoints,10,10,10,10\nAda,,,,2\nBo,9,9,9,4\nCy,9,9,9,9"
    results = graded(book, "minimums: {item: Exam, score: 50, cap: D}")
    rendered = pages(graded(book, "minimums: {item: Exam, score: 50, cap: D}\nclosed: '*'"))

    assert "under the minimum" not in rendered["Ada"].text
    assert re.match(r"Your grade so far [\d.]+ F A, B, C have no score", rendered["Ada"].text)
    assert "under the minimum of 50%" in rendered["Bo"].text
    outbox = json.loads((write_results(results) / "outbox.json").read_bytes())
    assert re.search(
        r'"Your grade so far[^"]*",[^"]*("sentences"[^"]*)?"A, B, C', json.dumps(outbox)
    )


def test_only_strong_work_is_called_strong(graded, pages):
    header = "Student," + ",".join(f"HW {k}" for k in range(10)) + "\nPoints" + ",10" * 10
    rows = ["Ada" + ",9" * 8 + ",,", "Bo" + ",9" * 10, "Cy" + ",7.5" * 10]
    rendered = pages(graded("\n".join([header, *rows]), "sigma: 0.2"))

    assert ["strong work" in rendered[each].text for each in ("Ada", "Bo", "Cy")] == [
        False,
        True,
        False,
    ]
    assert "points higher" in rendered["Ada"].text


def test_work_to_come_that_counts_as_zero_is_not_called_missing(graded, pages):
    text = pages(graded(SMALL, WEIGHTED + "missing: zero"))["a1"].text
    assert "For now, this course counts blanks on that work as 0." in text
    assert "If that is a surprise" not in text


def test_a_missed_minimum_that_puts_a_letter_out_of_reach_is_stated(graded, pages):
    book = "Student,Midterm,Final\nPoints,100,100\nBo,40,"
    text = pages(graded(book, "minimums: {item: Midterm, score: 45, cap: F}"))["Bo"].text
    assert "Out of reach Midterm is at 40%, under the minimum of 45%" in text
