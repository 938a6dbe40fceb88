"""Each cell of the what-if table is what entering its scores and grading gives."""

from copy import deepcopy
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from bayesgrade_xl import BayesgradeError, what_if
from bayesgrade_xl.grading.needed import needed_scores
from tests.grading.random_courses import DUE, random_course, results_of
from tests.reports.courses import SMALL, WEIGHTED

BOTH_LEFT = WEIGHTED.replace("0.15}", "0.15, expected: 4}").replace("60}", "60, kind: exam}")


def in_mid_term(seed):
    course = random_course(seed, final=False)
    course = replace(course, policy=deepcopy(course.policy))
    if seed % 5:
        course.categories["Exams"]["kind"] = "exam"
    return course


def with_scores(course, results, found, on_coursework, on_exams):
    """Type the scores in, with a new column for each item that had none."""
    students, entered = [], set()
    for row, student in enumerate(course.students):
        cells = dict(student.cells)
        for items, percent in ((found.coursework, on_coursework), (found.exams, on_exams)):
            for name in (results.plan.items[at].name for at in np.flatnonzero(items[row])):
                assert cells[name].score is None
                score, when = percent * course.points[name] / 100, cells[name].handed_in
                cells[name] = replace(cells[name], score=score, handed_in=when or DUE[name])
                entered.add(name)
        students.append(replace(student, cells=cells))
    policy = dict(course.policy)
    if unset := {
        name: top for name, top in policy.pop("points", {}).items() if name not in entered
    }:
        policy["points"] = unset
    return replace(course, policy=policy, students=students)


def check_every_cell(course):
    results = results_of(course)
    found = what_if(results)
    who = found.applies
    for (row, coursework), (column, exams) in product(enumerate(found.scores), repeat=2):
        after = results_of(with_scores(course, results, found, coursework, exams))
        assert not (after.to_come & after.is_owed)[who].any()
        assert found.official[who, row, column].tolist() == after.official[who].tolist()
        assert found.shown[who, row, column].tolist() == after.shown.official[who].tolist()
        assert found.letter[who, row, column].tolist() == list(np.array(after.official_letter)[who])
    return who.sum()


@pytest.mark.parametrize("seed", range(16))
def test_every_cell_is_what_entering_its_scores_gives(seed):
    check_every_cell(in_mid_term(seed))


@pytest.mark.parametrize("seed", range(20))
def test_it_agrees_with_the_needed_scores(seed):
    results = results_of(in_mid_term(seed))
    needed, found = needed_scores(results), what_if(results)
    assert (needed.applies == found.applies | found.depends_on_class).all()
    for row in np.flatnonzero(found.applies):
        letters = results.track_of(row).letters
        assert found.official[row, -1, -1] == results.as_shown(needed.best)[row]
        assert found.letter[row, -1, -1] == letters[needed.best_letter[row]]
        for step, score in enumerate([needed.to_keep[row], needed.to_rise[row]]):
            tried = what_if(results, np.clip([score - 1, score], 0, 100)).letter[row].diagonal()
            short, enough = (each in letters[: needed.letter[row] - step + 1] for each in tried)
            assert (short, enough) == (score == 0, score <= 100)


def test_a_grid_worked_out_by_hand(graded):
    found = what_if(graded(SMALL, BOTH_LEFT), [50, 100])
    # Ada has 24 of 30 on homework, with 10 points to come, and 90 on the first of two exams.
    assert found.official[0].tolist() == [[29 + 42, 29 + 57], [34 + 42, 34 + 57]]
    assert found.letter[0].tolist() == [["C", "B"], ["C", "A"]]


def test_with_one_kind_of_work_left_the_other_score_changes_nothing(graded):
    exams = what_if(graded(SMALL, BOTH_LEFT.replace(", expected: 4", "")), [50, 100])
    assert exams.official[0].tolist() == [[32 + 42, 32 + 57]] * 2
    coursework = what_if(graded(SMALL, WEIGHTED), [50, 100])
    assert coursework.official[0].tolist() == [[32 + 42] * 2, [32 + 57] * 2]


def test_a_cap_is_marked_only_where_it_costs_a_letter(graded):
    policy = WEIGHTED + "minimums: {item: Final, score: 60, cap: D}"
    found = what_if(graded(SMALL, policy), [10, 50, 60])
    assert found.letter[0, :, 0].tolist() == ["D", "D", "C"]
    assert found.is_capped[0, :, 0].tolist() == [False, True, False]


def test_there_is_none_where_scores_no_longer_decide(graded):
    decided = "- {student: a1, letter: I}\n- {student: b2, withdrawn: true}\n"
    found = what_if(graded(SMALL, WEIGHTED, decided + "- {student: c3, excuse: [Final]}"))
    assert found.applies.tolist() == [False, False, False, True]
    assert np.isnan(found.official[:3]).all()
    assert set(found.letter[:3].flat) == {None}


@pytest.mark.parametrize("scores", [[], [101], [-1], [np.nan], ["80"], "80", 80, [50] * 22])
def test_scores_must_be_percentages(graded, scores):
    with pytest.raises(BayesgradeError, match="`scores`: Must be a list of 1 to 21 percentages"):
        what_if(graded(SMALL, WEIGHTED), scores)
