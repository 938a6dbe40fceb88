import numpy as np
import pytest

from bayesgrade_xl import what_if
from tests.grading.random_courses import results_of
from tests.grading.test_what_if import BOTH_LEFT, in_mid_term
from tests.reports.courses import OUT_OF_FOUR, QUARTERS, SMALL, WEIGHTED, YEAR

TABLE = "//table[@class='what-if']"
UNKNOWN = "More work may be set, so these need not be final grades."


def test_coursework_runs_down_the_grid_and_exams_across(graded, pages):
    page = pages(graded(SMALL, BOTH_LEFT))["a1"]
    # Ada ends on 24 + 0.1 x homework + 27 + 0.3 x final.
    first, *_, last = page.rows(TABLE)
    assert first == ["40%", "67.00 D", "71.50 C", "76.00 C", "80.50 B", "85.00 B"]
    assert last == ["100%", "73.00 C", "77.50 C", "82.00 B", "86.50 B", "91.00 A"]
    assert "one score on each remaining exam (Final)" in page.text
    assert "Exams Other work 40% 55% 70% 85% 100%" in page.text


def test_one_kind_of_work_has_one_row_on_the_courses_scale(graded, pages):
    page = pages(graded(SMALL, OUT_OF_FOUR))["a1"]
    meets = [f"{grade} Meets" for grade in ("2.84", "3.02", "3.20", "3.38")]
    assert page.rows(TABLE) == [["Grade", *meets, "3.56 Exceeds"]]
    assert "Your grade, out of 4, once this work is marked" in page.text


def test_it_says_when_the_amount_of_work_is_unknown(graded, pages):
    assert UNKNOWN in pages(graded(SMALL, BOTH_LEFT))["a1"].text
    assert UNKNOWN in pages(graded(YEAR, QUARTERS))["a1"].text
    known = BOTH_LEFT.replace("kind: exam", "kind: exam, expected: 2")
    assert UNKNOWN not in pages(graded(SMALL, known))["a1"].text


def test_a_letter_that_a_minimum_holds_down_is_starred(graded, pages):
    rendered = pages(graded(SMALL, WEIGHTED + "minimums: {item: Final, score: 50, cap: D}"))
    assert rendered["a1"].rows(TABLE)[0][1:3] == ["71.00 D*", "75.50 C"]
    assert "* A minimum holds the letter down." in rendered["a1"].text
    assert "*" not in rendered["b2"].text


def test_there_is_no_table_where_it_would_mislead(graded, pages):
    decided = "- {student: a1, letter: B}\n- {student: b2, excuse: [Final]}"
    rendered = pages(graded(SMALL, WEIGHTED, decided))
    assert ["What if" in rendered[each].text for each in ("a1", "b2", "c3")] == [False, False, True]
    by_standing = WEIGHTED + "replace: {items: Midterm, by: Final, by_standing: true}"
    page = pages(graded(SMALL, by_standing))["a1"]
    assert page.rows(TABLE) == []
    assert "since your standing in the class can replace a score" in page.text


@pytest.mark.parametrize("seed", range(10))
def test_each_report_has_that_students_own_cells(pages, seed):
    results = results_of(in_mid_term(seed))
    found, rendered = what_if(results), pages(results)
    for row in np.flatnonzero(results.enrolled):
        table = rendered[results.students[row].id].rows(TABLE)
        assert bool(table) == found.applies[row]
        for down, cells in enumerate(table):
            for across, cell in enumerate(cells[1:]):
                at = (row, down if len(table) > 1 else across, across)
                grade, letter = cell.rstrip("*").split()
                assert (float(grade), letter) == (found.shown[at], found.letter[at])
