"""Simulated studies for the growth benchmarks, read as a user's table would be."""

import csv
import json

from bayesgrade_xl import load_policy
from bayesgrade_xl.growth.reading.cohorts import read_study
from tests.growth.simulate_study import simulate

OCCASIONS = {"fall": [0, 2.75], "winter": [2.75, 6.5], "spring": [6.5, 10]}


def write_table(path, rows):
    """Write rows as a long table."""
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [["student", "school", "classroom", "time", "measure", "score"], *rows]
        )
    return path


def simulated(folder, students=250, seed=1, design="paper", floor=False, **settings):
    """Write study.csv and policy.yaml in a folder, and return the study and the truth."""
    rows, truth = simulate(students, seed, design, floor=floor)
    measures = {
        name: {"reliability": float(each["reliability"])}
        for name, each in truth["instruments"].items()
    }
    text = json.dumps({"growth": {"occasions": OCCASIONS, "measures": measures, **settings}})
    (folder / "policy.yaml").write_text(text, encoding="utf-8")
    policy = load_policy(folder / "policy.yaml")
    return read_study([write_table(folder / "study.csv", rows)], policy), truth
