"""On seeded random courses, kindness never costs, and the needed score keeps its promise."""

from dataclasses import replace

import numpy as np
import pytest

from bayesgrade_xl.grading.needed import OUT_OF_REACH, needed_scores, remaining_work
from tests.grading.plain.course import Cell
from tests.grading.random_courses import (
    OPTIONAL,
    figures,
    random_course,
    results_of,
    without_exceptions,
    without_key,
)

SEEDS = range(20)
KIND_KEYS = ["curves", "floor", "on_time", "extension", "grace_minutes", "holidays", "prorate"]
KIND_KEYS += ["not_below", "forgive_first"]
HARSH_KEYS = ["if_attempted", "share", "up_to", "each_at_most"]


def with_cells(course, cell_of):
    students = [
        replace(each, cells={item: cell_of(at, item, cell) for item, cell in each.cells.items()})
        for at, each in enumerate(course.students)
    ]
    return replace(course, students=students)


def without_work(course, undone):
    return with_cells(course, lambda _, item, cell: Cell() if item == undone else cell)


def with_late_rules(course, changes):
    rules = [each | changes(each) for each in course.rules("late")]
    return replace(course, policy=course.policy | {"late": rules}) if rules else course


def gains_from_kindness(course):
    """Return what each kindness that the course has, or could have, adds to the figures."""
    course = without_key(without_exceptions(course), "even_if_lower")
    harsher = {item: without_work(course, item) for item in OPTIONAL}
    harsher |= {key: without_key(course, key) for key in KIND_KEYS}
    kinder = {key: without_key(course, key) for key in HARSH_KEYS}
    kinder["slip day"] = with_late_rules(
        course, lambda rule: {"slip_days": rule.get("slip_days", 0) + 1}
    )
    kinder["cut-off"] = with_late_rules(
        course, lambda rule: {"zero_after": "4 days"} if "zero_after" in rule else {}
    )
    as_it_is = figures(course)
    gains = {name: as_it_is - figures(each) for name, each in harsher.items() if each != course}
    return gains | {
        name: figures(each) - as_it_is for name, each in kinder.items() if each != course
    }


def test_a_kindness_never_lowers_a_grade():
    gains = [
        (seed, *each) for seed in SEEDS for each in gains_from_kindness(random_course(seed)).items()
    ]
    assert [(seed, name) for seed, name, gain in gains if (gain < -1e-7).any()] == []
    assert len({name for _, name, gain in gains if (gain > 0).any()}) >= 12


def broken_targets(course):
    """Return the students for whom the needed score is not the lowest one that is enough."""
    course = without_key(without_exceptions(course), "scores")
    results = results_of(course)
    needed, remaining = needed_scores(results), remaining_work(results)
    column = {item.name: at for at, item in enumerate(results.plan.items)}

    def letters_with(percents):
        def entered(student, item, cell):
            if item not in column or not remaining[student, column[item]]:
                return cell
            return replace(cell, score=course.points[item] * int(percents[student]) / 100)

        return -figures(with_cells(course, entered))[-1]

    broken = np.zeros(len(course.students), dtype=bool)
    for step, scores in enumerate([needed.to_keep, needed.to_rise]):
        target = -figures(course)[-1] - step
        broken |= (letters_with(scores.clip(0, 100)) <= target) != (scores != OUT_OF_REACH)
        broken |= (letters_with((scores - 1).clip(0, 100)) <= target) != (scores == 0)
    return [course.students[at].id for at in np.flatnonzero(broken & needed.applies)]


@pytest.mark.parametrize("seed", SEEDS)
def test_entering_the_needed_score_gives_the_promised_letter(seed):
    course = random_course(seed, final=False)
    assert course.term or needed_scores(results_of(course)).applies.any()
    assert broken_targets(course) == []
