"""The four promises, on seeded random courses."""

import json
import random
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pytest

from bayesgrade_xl import to_json

SEEDS = range(30)


class Course:
    def __init__(self, seed, missing=("auto", "zero", "skip")):
        rng = self.rng = random.Random(seed)
        self.points = {
            f"{name}{k}": rng.choice([0, 5, 10, 10, 25, 100] if k > 1 else [10, 40])
            for name in "HQE"
            for k in range(rng.randint(2, 5))
        }
        self.rows = {f"S{number}": self.random_row() for number in range(12)}
        is_weighted = rng.random() < 0.7
        self.policy = {
            "combine": rng.choice(["weighted", "pooled"]),
            "estimator": rng.choice(["mean", "mode", "median", {"quantile": 0.6}]),
            "official": rng.choice(["bayes", "traditional", "higher"]),
            "missing": rng.choice(missing),
            "round": rng.choice([0, 1, 2]),
            "categories": {name: {"sigma": rng.choice([0.02, 0.06, 0.15, 0.4])} for name in "HQE"},
            "curves": {"E0": {"add": 2, "up_to": "100%"}},
            "replace": [{"items": ["H*"], "by": "E1"}] * rng.randint(0, 1),
            "minimums": {"category": "E", "score": 50, "cap": "D"},
        }
        if is_weighted:
            for category, weight in zip(
                self.policy["categories"].values(), (30, 20, 50), strict=True
            ):
                category |= {
                    "weight": weight,
                    rng.choice(["drop_lowest", "keep_best"]): rng.randint(1, 2),
                }
            self.policy["weightings"] = {"Exams": {"H": 10, "Q": 10, "E": 80}}

    def random_row(self):
        return {
            item: self.rng.choices(
                [self.rng.randint(0, points or 3), points, "", "EX"], [8, 3, 1, 1]
            )[0]
            for item, points in self.points.items()
        }

    def results(self, graded, rows=None, items=None):
        rows, items = {"Points Possible": self.points} | (rows or self.rows), items or self.points
        lines = [["Student", *items]]
        lines += [[name, *(str(row[item]) for item in items)] for name, row in rows.items()]
        return graded("\n".join(map(",".join, lines)), json.dumps(self.policy))


def by_id(results):
    students = json.loads(to_json(results))["students"]
    return {each["id"]: each | {"reasons": sorted(map(str, each["reasons"]))} for each in students}


@pytest.mark.parametrize("seed", SEEDS)
def test_raising_a_score_never_lowers_a_grade(graded, seed):
    course = Course(seed, missing=("zero", "skip"))
    pairs = {}
    for name, row in course.rows.items():
        for item, score in row.items():
            if isinstance(score, int):
                raised = score + course.rng.choice([0.01, 0.5, 2])
                pairs |= {
                    f"{name} {item} before": row,
                    f"{name} {item} after": row | {item: raised},
                }
    results = course.results(graded, pairs)
    rank = np.array([-results.plan.letters.index(each or "F") for each in results.official_letter])
    for grades in (
        results.belief.traditional.grade,
        results.belief.estimate.grade,
        results.official,
        rank,
    ):
        assert not (grades[1::2] < grades[::2] - 1e-9).any()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_rows_and_columns_changes_nothing(graded, seed):
    course = Course(seed)
    rows = dict(course.rng.sample(list(course.rows.items()), len(course.rows)))
    items = course.rng.sample(list(course.points), len(course.points))
    assert by_id(course.results(graded, rows, items)) == by_id(course.results(graded))


@pytest.mark.parametrize("seed", SEEDS)
def test_classmates_never_affect_a_grade(graded, seed):
    course = Course(seed, missing=("zero", "skip"))
    others = {f"T{number}": course.random_row() for number in range(30)}
    among_others = course.results(graded, others | {"S0": course.rows["S0"]})
    assert by_id(among_others)["S0"] == by_id(course.results(graded))["S0"]


@pytest.mark.parametrize("decimals", [0, 1, 2])
def test_the_letter_comes_from_the_number_as_shown_rounded_half_up(graded, decimals):
    rng, unit = random.Random(decimals), Decimal(10) ** -decimals
    cutoffs = {"A": 90, "B": 80, "C": Decimal("69.5"), "F": 0}
    near = [
        cutoff + step * unit / 10 for cutoff in (90, 80, Decimal("69.5")) for step in range(-12, 13)
    ]
    near += [rng.randrange(100 * 10**decimals) * unit + unit / 2 for _ in range(200)]
    rows = [
        f"S{number},{score * Decimal('0.3')},{score * Decimal('0.7')}"
        for number, score in enumerate(near)
    ]
    policy = f"round: {decimals}\nletters: {{A: 90, B: 80, C: 69.5, F: 0}}\nofficial: traditional"
    results = graded("\n".join(["Student,X,Y", "Points Possible,30,70", *rows]), policy)

    def letter(shown):
        return next(name for name, cutoff in cutoffs.items() if Decimal(str(shown)) >= cutoff)

    shown = [score.quantize(unit, ROUND_HALF_UP) for score in near]
    assert results.official.tolist() == list(map(float, shown))
    assert results.official_letter == list(map(letter, shown))
    assert results.letter == list(map(letter, results.estimate.tolist()))


@pytest.mark.parametrize("seed", range(10))
def test_the_running_table_ends_at_the_grade(graded, seed):
    results = Course(seed).results(graded)
    assert results.running.estimate[:, -1] == pytest.approx(
        results.belief.estimate.grade, nan_ok=True
    )
