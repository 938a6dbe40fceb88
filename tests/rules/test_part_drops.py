"""A parent drops its lowest parts."""

from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, export_syllabus, export_workbook, parse_policy
from bayesgrade_xl.grading.needed import needed_scores
from bayesgrade_xl.reports.student_sums import sums
from tests.rules.small_course import said

BOOK = """\
ID,P1 Code,P1 Report,P2 Code,P2 Report,P3 Code,Exam
Points Possible,10,10,30,10,10,100
1,10,8,12,8,7,60
2,EX,EX,24,8,6,60
3,EX,EX,EX,EX,5,60
"""
POLICY = """\
official: traditional
categories:
  Projects:
    weight: 60
    drop_lowest: 1
    categories: {P1: {weight: 25}, P2: {weight: 25}, P3: {weight: 50}}
  Exam: {weight: 40}
"""


@pytest.mark.parametrize("rule", ["drop_lowest: 1", "keep_best: 2"])
def test_the_lowest_part_passes_its_weight_to_the_others(graded, rule):
    results = graded(BOOK, POLICY.replace("drop_lowest: 1", rule))
    # The second student has two parts, and the third has one, which is kept.
    second = 80 if rule == "drop_lowest: 1" else (80 + 2 * 60) / 3
    projects = [(90 + 2 * 70) / 3, second, 50]
    assert results.traditional.tolist() == [round(0.6 * each + 24, 2) for each in projects]
    assert (None, "P2 is at 50%, and is dropped from Projects.") in said(results)
    assert "lower the estimate" in results.warnings[0]


@pytest.mark.parametrize("combine", ["weighted", "pooled"])
def test_the_estimate_is_that_of_a_student_excused_from_the_part(graded, combine):
    policy = f"{POLICY}combine: {combine}"
    dropped = graded(BOOK, policy)
    excused = graded(BOOK.replace("12,8", "EX,EX"), policy.replace("drop_lowest: 1", ""))
    assert dropped.estimate[0] == excused.estimate[0]
    assert dropped.belief.sd[0] == pytest.approx(excused.belief.sd[0])


def test_a_heavy_part_can_be_the_better_one_to_drop(graded):
    """Without P2 the projects are at (100 + 2 * 60) / 3, and without P3 at (100 + 50) / 2."""
    assert graded(BOOK.replace("10,8,12,8,7", "10,10,12,8,6"), POLICY).traditional[0] == 45 + 24


def test_a_part_with_a_score_that_must_be_kept_stays(graded):
    never = graded(BOOK, POLICY.replace("P2: {", "P2: {never_drop: P2 Code, "))
    kept = graded(BOOK, POLICY, adjustments="- {student: 1, keep: P2 Code}")
    assert never.traditional[0] == kept.traditional[0] == 0.6 * (90 + 50) / 2 + 24


def test_the_report_adds_up(graded):
    rows = {row.name: row for _, row in next(sums(graded(BOOK, POLICY))).rows}
    assert (rows["P2"].counted, rows["P2"].weight) == ("Dropped, at 50%", "0%")
    assert [rows[name].average_adds for name in ("P1", "P3")] == ["adds 30.00", "adds 46.67"]
    assert rows["Projects"].average == "76.67"


def test_the_needed_score_counts_on_the_drop(graded):
    """With 0 on P3 it is dropped, and 0.6 * 70 + 24 is still a pass."""
    book = BOOK.partition("1,10,8")[0] + "1,10,8,12,8,,60"
    assert needed_scores(graded(book, POLICY + "letters: {P: 66, F: 0}")).to_keep[0] == 0


@pytest.mark.parametrize(
    ("policy", "problem"),
    [
        (POLICY.replace("lowest: 1", "lowest: 3"), "only 3 parts"),
        (POLICY.replace("{weight: 25}", "").replace("{weight: 50}", ""), "points cannot decide"),
        (POLICY + "minimums: {category: P2, score: 40, cap: D}", "has no percentage when"),
    ],
)
def test_what_cannot_be_worked_out_is_refused(graded, policy, problem):
    with pytest.raises(BayesgradeError, match=problem):
        graded(BOOK, policy)


def test_the_syllabus_states_it_and_the_live_workbook_refuses_it():
    assert "In Projects, the lowest part is dropped." in export_syllabus(parse_policy(POLICY))
    Path("grades.csv").write_text(BOOK, encoding="utf-8")
    with pytest.raises(BayesgradeError, match="'drop_lowest' among the parts of 'Projects'"):
        export_workbook("grades.csv", parse_policy(POLICY), "live.xlsx")
