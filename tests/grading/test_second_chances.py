"""On seeded random courses in mid-term, kindness never costs, and promises are kept."""

import copy
import json
import random

import numpy as np
import pytest

from bayesgrade_xl.grading.needed import OUT_OF_REACH, needed_scores
from tests.rules.test_late import gradescope

SEEDS = range(25)
STUDENTS = 7
NOTHING = ("", "", "00:00:00")


class MidTerm:
    """Some items are marked, one is half marked, one is only handed in, and some are not set."""

    def __init__(self, seed):
        rng = self.rng = random.Random(seed)
        stages = {"HW 1": 1, "HW 2": 1, "HW 3": 0.5, "HW 4": 0, "Quiz 1": 1, "Quiz 2": 1}
        stages |= {"Quiz 3": rng.choice([0, 0.15, 0.5]), "Midterm": 1, "Final": 0}
        stages |= {"Retake": 0.6, "HW Challenge": 0.5, "Bonus": 0.5}
        self.points = {name: rng.choice([10, 20, 50]) for name in stages}
        self.cells = [
            {
                name: self.cell(name, day, share)
                for day, (name, share) in enumerate(stages.items(), 1)
            }
            for _ in range(STUDENTS)
        ]
        self.policy = {
            "official": rng.choice(["bayes", "traditional", "higher"]),
            "combine": rng.choice(["weighted", "pooled"]),
            "missing": rng.choice(["auto", "zero", "skip"]),
            "round": rng.choice([0, 2]),
            "categories": {
                "HW": {"extra_credit": ["HW Challenge"], "expected": 5, "sigma": 0.15},
                "Quiz": {"expected": 3, "within": rng.choice(["points", "equal"])},
                "Exams": {"items": ["Midterm", "Final"], "expected": 2},
                "Bonus": {"extra_credit": True},
            },
            "curves": {"Midterm": rng.choice([{"add": 2}, {"multiply": 1.1, "up_to": "100%"}])},
            "late": {"per_day": "10%", "slip_days": rng.randint(0, 2)},
            "replace": [
                {"items": "Quiz *", "by": "Retake", "which": rng.choice(["one", "all"])},
                {"items": "Midterm", "by": "Final"},
            ],
            "minimums": {"item": "Final", "score": 50, "cap": "C"},
            "points": {"HW 5": 20},
        }
        if rng.random() < 0.8:
            for category, weight in zip(
                self.policy["categories"].values(), (30, 20, 50, 3), strict=True
            ):
                category["weight"] = weight
            self.policy["categories"]["HW"]["drop_lowest"] = rng.randint(0, 1)
            self.policy["categories"]["Quiz"]["drop_lowest"] = rng.randint(0, 1)
        self.add_variations(random.Random(-seed))

    def add_variations(self, rng):
        def sometimes(section, **choices):
            section |= {
                key: rng.choice(each) for key, each in choices.items() if rng.random() < 0.3
            }

        late = self.policy["late"]
        if rng.random() < 0.3:
            del late["per_day"]
            late["steps"] = {"1 day": "10%", "2 days": "40%"}
        sometimes(late, of=["score"], working_days=[True], slip_days_per_item=[1])
        sometimes(self.policy, floor=["40%", {"missing": "30%"}])
        sometimes(self.policy["categories"]["HW"], full_credit=["90%"], at_most=["100%"])
        for rule in self.policy["replace"]:
            sometimes(rule, up_to=["70%"], share=["50%"], if_attempted=[True])
        if rng.random() < 0.5:
            self.policy["minimums"] = [
                {"item": "Midterm", "score": 60, "cap": "B"},
                {"category": "Quiz", "score": 60, "count": 2, "cap": "C"},
            ]

    def cell(self, name, day, share_marked):
        rng, hours = self.rng, self.rng.choice([0, 0, 5, 30, 71]) * (name != "Midterm")
        time = f"2026-{day:02}-{10 + hours // 24} {hours % 24:02}:00:00 +0000"
        if rng.random() < 0.92 * share_marked:
            return rng.randint(self.points[name] // 3, self.points[name]), time, f"{hours}:00:00"
        is_handed_in = name in ("HW 3", "HW 4") and rng.random() < 0.6
        return ("", time, f"{hours}:00:00") if is_handed_in else NOTHING

    def results(self, graded, cells=None, policy=None, adjustments=None):
        points = self.points | {"HW 5": 20}
        rows = (
            {name: (score, points[name], *when) for name, (score, *when) in row.items()}
            for row in cells or self.cells
        )
        return graded(gradescope(*rows), json.dumps(policy or self.policy), adjustments)

    def without(self, *items):
        return [row | dict.fromkeys(items, NOTHING) for row in self.cells]


def figures(results):
    rank = [-results.plan.letters.index(each or "F") for each in results.official_letter]
    belief = results.belief
    return np.array([belief.traditional.grade, belief.estimate.grade, results.official, rank])


def kindnesses(course, graded):
    """Return the figures without and with each kindness."""
    as_it_is = figures(course.results(graded))
    uncurved = {key: value for key, value in course.policy.items() if key != "curves"}
    item = course.rng.choice(["HW 1", "HW 2", "HW 3"])
    forgiven = "".join(f"- {{student: {k + 1}, on_time: {item}}}\n" for k in range(STUDENTS))
    return {
        "retake": (figures(course.results(graded, course.without("Retake"))), as_it_is),
        "bonus": (figures(course.results(graded, course.without("Bonus"))), as_it_is),
        "challenge": (figures(course.results(graded, course.without("HW Challenge"))), as_it_is),
        "curve": (figures(course.results(graded, policy=uncurved)), as_it_is),
        "lateness": (as_it_is, figures(course.results(graded, adjustments=forgiven))),
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_a_retake_a_bonus_a_curve_or_forgiven_lateness_never_lowers_a_grade(graded, seed):
    pairs = kindnesses(MidTerm(seed), graded)
    assert [name for name, (before, after) in pairs.items() if (after < before - 1e-9).any()] == []
    assert sum((after > before).any() for before, after in pairs.values()) >= 3


@pytest.mark.parametrize("seed", SEEDS)
def test_entering_the_needed_score_gives_the_promised_letter(graded, seed):
    course = MidTerm(seed)
    results = course.results(graded)
    needed, plan = needed_scores(results), results.plan
    assert needed.applies.all()

    def letters_with(percents):
        cells = copy.deepcopy(course.cells)
        for student, row in enumerate(cells):
            row["HW 5"] = NOTHING
            for index in np.flatnonzero(results.to_come[student]):
                item = plan.items[index]
                row[item.name] = (item.points * percents[student] / 100, *row[item.name][1:])
        return [plan.letters.index(each) for each in course.results(graded, cells).official_letter]

    for step, scores in enumerate([needed.to_keep, needed.to_rise]):
        target = needed.letter - step
        enough = np.array(letters_with(scores.clip(0, 100))) <= target
        one_less = np.array(letters_with((scores - 1).clip(0, 100))) <= target
        assert enough.tolist() == (scores != OUT_OF_REACH).tolist()
        assert one_less.tolist() == (scores == 0).tolist()
