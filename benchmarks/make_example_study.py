"""Writes the invented study in examples/study: this year up to winter, and all of last year."""

import csv
import datetime
from pathlib import Path

import numpy as np

from tests.growth.simulate_study import simulate

FOLDER = Path(__file__).parent.parent / "examples" / "study"
MEASURES = ("LW", "LNF", "NWF")
GIVEN = ["Ada", "Ben", "Chloé", "Dev", "Emi", "Femi", "Gus", "Hana", "Iván", "Jo", "Kai", "Lena"]
FAMILY = ["Abara", "Brook", "Chen", "Díaz", "Ellis", "Farah", "Grant", "Haddad", "Ito", "Jones"]


def write(name, year, seed, until, named):
    rows, _ = simulate(len(GIVEN) * len(FAMILY), seed, missing=0.03)
    names = np.random.default_rng(seed).permutation([f"{a} {b}" for a in GIVEN for b in FAMILY])
    visits = {}
    for student, school, classroom, time, measure, score in rows:
        if measure in MEASURES and float(time) < until:
            day = datetime.date(year, 8, 24) + datetime.timedelta(float(time) * 30.44)
            day -= datetime.timedelta(max(0, day.weekday() - 4))
            number = int(student[1:])
            who = [f"K{year % 100}{number:03}"]
            if named:
                who += [names[number - 1], f"family{number}@example.edu"]
            home = (
                ("Alder", "Birch", "Cedar", "Elm")[int(school[1:]) - 1],
                f"Room {int(classroom[1:])}",
            )
            visits.setdefault((*who, *home, day), {})[measure] = max(score, 0)
    with (FOLDER / name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(
            ["student", *["name", "email"] * named, "school", "classroom", "date", *MEASURES]
        )
        writer.writerows(
            [*visit, *(got.get(each, "") for each in MEASURES)] for visit, got in visits.items()
        )


if __name__ == "__main__":
    write("scores.csv", 2026, 12, 6.5, named=True)
    write("last-year.csv", 2025, 11, 12, named=False)
