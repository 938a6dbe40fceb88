import dataclasses
import re

import numpy as np
import pytest

from bayesgrade_xl import grade
from bayesgrade_xl.grading.forecast import Forecast
from bayesgrade_xl.reports.opening import openings
from bayesgrade_xl.shipped import shipped
from tests.reports.courses import ADJUSTMENTS, AWKWARD, EVERY_RULE, SMALL, WEIGHTED, large

SCORES, CATEGORIES, RUNNING, CHANCES = (
    f"//table[@class='{name}']" for name in ("scores", "categories", "running", "chances")
)


def with_forecast(results, for_students):
    """Ben is expected to miss the rest, and the others to finish near 80."""
    mean = np.array([80.0, 31.0, 80.0, 80.0])
    chances = np.array([[0.1, 0.6, 0.3, 0, 0], [0, 0, 0, 0.2, 0.8], *[[0, 0.95, 0, 0, 0.05]] * 2])
    if_all = np.array([[80.1, 75, 85], [58, 50, 66], [80.1, 75, 85], [81.5, 77, 86]])
    concerns = ("", "May have given up <for good>.", "", "")
    figures = (mean, mean - 5, mean + 5, np.tile(mean, (19, 1)).T, chances, chances[:, -1], if_all)
    return dataclasses.replace(results, forecast=Forecast(*figures, concerns, for_students))


def test_the_first_screen_gives_the_grade_and_both_figures(graded, pages):
    page = pages(graded(SMALL, WEIGHTED))["a1"]
    # 0.4 x 24/30 + 0.6 x 90/100
    assert page.text.startswith("Your grade so far 86.00 B Ordinary average 86.00 Estimate ")
    assert "We are 90% sure" in page.text
    assert "provisional, with 1 item still to come" in page.text


def test_a_final_grade_is_not_provisional_and_needs_nothing(graded, pages):
    text = pages(graded(AWKWARD, EVERY_RULE + "closed: Final", final=True))["top"].text
    assert text.startswith("Your final grade")
    assert not re.search("so far|provisional|What you need|Still to come", text)


def test_categories_show_the_sum_that_a_student_would_do(graded, pages):
    rows = pages(graded(SMALL, WEIGHTED))["b2"].rows(CATEGORIES)
    assert [row[:3] for row in rows[:2]] == [
        ["Homework 3 scores, 12 of 30 points", "40%", "40.00 adds 16.00"],
        ["Exams 1 score, 55 of 100 points", "60%", "55.00 adds 33.00"],
    ]
    assert rows[2][:2] == ["Course", "49.00"]


@pytest.mark.parametrize(
    "policy",
    [
        EVERY_RULE,
        EVERY_RULE + "estimator: mode\nofficial: higher",
        EVERY_RULE + "estimator: median\nround: 0",
        EVERY_RULE + "estimator: {quantile: 0.7}\nround: 4",
        EVERY_RULE + "combine: pooled",
        EVERY_RULE + "missing: zero",
        "ignore: Re*\ncategories: {HW: {}, Bonus: {extra_credit: true}, E: {items: [Mi*, Fi*]}}",
        "ignore: Retake\npoints: {Bonus 1: 0}\nletters: {Pass: 60, Fail: 0}",
    ],
)
def test_under_any_policy_the_categories_add_up_and_the_running_table_ends_on_the_grade(
    graded, pages, policy
):
    results = graded(AWKWARD, policy)
    rendered, belief = pages(results), results.belief
    for row in np.flatnonzero(~np.isnan(results.official)):
        page = rendered[results.students[row].id]
        exact = belief.traditional.grade[row], belief.estimate.grade[row]
        for column, total in enumerate(exact[: 1 if "pooled" in policy else 2], start=2):
            cells = " ".join(each[column] for each in page.rows(CATEGORIES)[:-1])
            added = sum(map(float, re.findall(r"adds (\S+)", cells)))
            assert added == pytest.approx(total, abs=0.016)
        assert list(map(float, page.rows(RUNNING)[-1][1:3])) == pytest.approx(exact, abs=0.051)
        assert not re.search(r"\bnan\b|\bNone\b|\binf\b", page.source)


def test_the_running_table_is_driscolls(pages):
    folder = shipped("examples") / "driscoll"
    page = pages(grade(folder / "grades.csv", folder / "policy.yaml"))["Good student"]
    assert page.rows(RUNNING) == [
        ["Test 1", "85.0", "84.7", "84.5", "6.0"],
        ["Test 2", "91.0", "91.5", "91.5", "4.3"],
        ["Test 3", "91.3", "92.2", "92.2", "3.7"],
        ["Test 4", "92.5", "93.8", "94.0", "3.2"],
    ]


def test_the_chart_has_a_dot_at_each_score_that_counts(graded, pages):
    due = "due: {HW 1: 2027-01-10, HW 3: 2027-01-20, Midterm: 2027-02-01}"
    tree = pages(graded(SMALL, WEIGHTED + due))["c3"].tree
    dots = re.findall(r"M(\d+) -(\d+)", tree.xpath("//path[@class='dots']/@d")[0])
    assert dots == [("1", "900"), ("2", "900"), ("3", "799")]


def test_every_item_says_what_happened_to_it(graded, pages):
    rows = pages(graded(AWKWARD, EVERY_RULE))["rtl"].rows(SCORES)
    said = {row[0]: row[1] for row in rows if len(row) == 3}
    assert said == {
        "HW 1": "9 / 10",
        "HW 2": "17 / 20",
        "HW 3 Dropped.": "8 / 10",
        "HW 4 Still to come.": "–",
        "Midterm Curved from 62 to 64. Raised from 64 to 81 by your result on Retake. "
        "Weight 40% of the category.": "81 / 100",
        "Final No score yet, so not counted. Weight 60% of the category.": "– / 100",
        "Bonus 1 Extra credit. Up to 5 points on top.": "+5",
        "Retake Counts only by replacing a lower score.": "81 / 100",
    }


def test_a_late_penalty_is_explained(graded, pages):
    export = (
        "Name,SID,Email,HW 1,HW 1 - Max Points,HW 1 - Submission Time,HW 1 - Lateness (H:M:S)\n"
        "Ada Quill,a1,ada@example.edu,9,10,2027-01-05 10:00:00 -0800,30:00:00\n"
    )
    rows = pages(graded(export, "late: {per_day: 10%}"))["a1"].rows(SCORES)
    assert rows[1] == [
        "HW 1 Late by 1 day 6 hours. Lowered from 9 to 7 for 2 late days.",
        "7 / 10",
        "70.0%",
    ]


def test_what_counted_as_zero_is_listed_unless_it_was_dropped(graded, pages):
    assert "Counted as 0: HW 2." in pages(graded(SMALL, WEIGHTED))["b2"].text
    dropping = WEIGHTED.replace("sigma: 0.15", "drop_lowest: 1")
    text = pages(graded(SMALL, dropping))["b2"].text
    assert "HW 2 No score. Dropped." in text
    assert "as 0" not in text.partition("How this was worked out")[0]


def test_a_capped_or_set_letter_is_explained_beside_the_grade(graded, pages):
    policy = EVERY_RULE.replace("score: 50", "score: 85")
    rendered = pages(graded(AWKWARD, policy, ADJUSTMENTS))
    assert "under the minimum of 85%" in rendered["rtl"].text[:200]
    assert "set the letter to B. Agreed with the dean." in rendered["mid"].text[:200]
    assert "What you need" not in rendered["mid"].text
    assert "gone" not in rendered


def test_a_student_without_scores_is_shown_no_grade_and_no_prior(graded, pages):
    page = pages(graded(AWKWARD, EVERY_RULE))["new"]
    assert page.text.startswith("You have no grade yet.")
    assert not page.tree.xpath(f"//svg | {CHANCES} | {CATEGORIES}")


def test_a_class_without_any_score_has_pages(graded, pages):
    rendered = pages(graded("Student,ID,HW 1\nPoints Possible,,10\nAda,a1,\nBen,b2,\n"))
    assert "No grade, as nothing counts yet: 2." in rendered["class"].text
    assert "no grade yet" in rendered["a1"].text


@pytest.mark.parametrize(
    ("scores", "policy"),
    [
        (("0,0", "0,0"), "letters: {P: 0}"),
        (("-5,-9", "900,3"), "score_range: [-100%, 10000%]"),
        (("10,10", "10,"), "sigma: 0.001\nestimator: mode\ninterval: 99%"),
        (("5,5", "5,5"), "ignore: T*\ncategories: {Labs: {expected: 3}}\nforecast: true"),
        (("5,5", "5,"), "points: {T*: 0}\ncategories: {T: {}, Labs: {expected: 1}}"),
    ],
)
def test_extreme_courses_have_pages_without_broken_numbers(graded, pages, scores, policy):
    gradebook = "Student,T1,T2\nPoints Possible,10,10\nAda,{}\nBen,{}\n".format(*scores)
    rendered = pages(graded(gradebook, policy))
    assert len(rendered) == 3
    for page in rendered.values():
        assert not re.search(r"\b(nan|None|inf)\b", page.source)


def test_a_report_does_not_change_with_classmates(graded, pages):
    alone = "".join(SMALL.splitlines(keepends=True)[:3])
    policy = WEIGHTED + "missing: skip"
    assert pages(graded(SMALL, policy))["a1"].source == pages(graded(alone, policy))["a1"].source


def test_each_student_of_a_large_course_gets_their_own_scores(graded, pages):
    gradebook = large(230, 200)
    rendered = pages(graded(gradebook))
    for line in gradebook.splitlines()[2::38]:
        name, student, *scores = line.split(",")
        page = rendered[student]
        assert page.tree.findtext(".//h1/bdi") == name
        assert [row[1].split()[0] for row in page.rows(SCORES)[1:-1]] == scores[:-1]
        assert f"average {sum(map(int, scores[:-1])) / 199 * 5:.2f}" in page.text
        assert len(page.source) < 60_000


def test_names_notes_items_and_letters_stay_text(graded, pages):
    gradebook = AWKWARD.replace("HW 2", "HW <i x>").replace(",B,", ",<i x>,")
    policy = EVERY_RULE.replace("Homework", "<i x>") + "letters: {<i x>: 90, F: 0}\ncourse: <i x>"
    rendered = pages(graded(gradebook, policy, "- {student: low, excuse: HW 1, reason: <i x>}"))
    assert rendered["low"].tree.findtext(".//h1/bdi") == "<b>Lee</b></script>"
    assert "A note from your instructor <script>alert(1)</script>" in rendered["low"].text
    for page in rendered.values():
        assert not re.search("<i x>|<b>Lee|<script>alert", page.source)
        assert page.tree.xpath("//meta[@name='generator']/@content") == ["bayesgrade"]


def test_without_a_forecast_the_chances_are_not_a_prediction(graded, pages):
    results = graded(SMALL, WEIGHTED)
    for each in (results, with_forecast(results, for_students=False)):
        text = pages(each)["a1"].text
        assert "It is not a prediction" in text
        assert not re.search("forecast|finish", text)


def test_a_forecast_replaces_the_table_of_chances(graded, pages):
    page = pages(with_forecast(graded(SMALL, WEIGHTED), for_students=True))["a1"]
    assert page.rows(CHANCES) == [["A", "10%"], ["B", "60%"], ["C", "30%"]]
    assert "about 80.0 (90% range: 75.0 to 85.0)" in page.text


def test_only_the_instructor_reads_that_a_student_may_give_up(graded, pages):
    rendered = pages(with_forecast(graded(SMALL, WEIGHTED), for_students=True))
    assert "finish If you hand in all the remaining work, you can expect" in rendered["b2"].text
    assert not re.search("giv(e|en) up|stop", rendered["b2"].text)
    (row,) = rendered["class"].rows("//section[@id='warning']")
    assert row[:2] == ["Ben Rooke May have given up <for good>.", "80%"]


@pytest.mark.parametrize(
    ("scores", "policy", "reason"),
    [
        ([100], "sigma: 0.15", "lower, mainly because it starts from a typical level"),
        ([40], "sigma: 0.15", "higher, mainly because it gives you the benefit of the doubt"),
        ([88] * 40, "sigma: 0.15", "higher, mainly because scores stop at 100%"),
        ([12] * 40, "sigma: 0.15", "lower, mainly because it reads very low"),
        ([70] * 3, "estimator: {quantile: 0.8}", "higher, mainly because this course takes a gen"),
        ([70] * 3, "", "The two figures agree"),
        (
            [60, *[80] * 12],
            "combine: pooled\ncategories: {E: {items: T0, weight: 80}, "
            "H: {items: [T1*, T2, T3, T4, T5, T6, T7, T8, T9], weight: 20}}",
            "higher, mainly because it weighs each kind of work",
        ),
    ],
)
def test_the_reason_given_for_the_gap_is_the_true_one(graded, scores, policy, reason):
    names = ",".join(f"T{number}" for number in range(len(scores)))
    rows = f"Student,{names}\nPoints Possible{',100' * len(scores)}\nAda,"
    (opening,) = openings(graded(rows + ",".join(map(str, scores)), policy))
    assert reason in opening.difference
