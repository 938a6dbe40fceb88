"""Random courses get the grades that a slow, plain calculation gives them."""

import json
from math import isclose

import pytest

from bayesgrade_xl import to_json
from tests.grading.plain.estimate import INTEGRATION_ERROR
from tests.grading.plain.grades import possible_grades
from tests.grading.random_courses import random_course, results_of


def agrees(course, ours, plain):
    rounding = 10 ** -course.policy.get("round", 2) / 2 + 1e-9
    tolerances = {"traditional": rounding, "estimate": rounding + INTEGRATION_ERROR, "sd": 0.001}
    if plain.traditional is None or ours["traditional"] is None:
        is_near = [ours[key] == getattr(plain, key) for key in tolerances]
    else:
        is_near = [
            isclose(ours[key], getattr(plain, key), abs_tol=each)
            for key, each in tolerances.items()
        ]
    return all(is_near) and ours["official_letter"] in plain.letters


def disagreements(course):
    students = json.loads(to_json(results_of(course)))["students"]
    return [
        ([ours[key] for key in ("id", "traditional", "estimate", "sd", "official_letter")], allowed)
        for ours, allowed in zip(students, possible_grades(course), strict=True)
        if not any(agrees(course, ours, each) for each in allowed)
    ]


@pytest.mark.parametrize("seed", range(100))
def test_a_random_course_agrees_with_the_plain_calculator(seed):
    assert disagreements(random_course(seed)) == []
