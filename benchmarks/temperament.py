"""Measure how far the estimate lies from the traditional grade on finished, real courses.

Usage: python benchmarks/temperament.py FOLDER

FOLDER holds NAME.csv with NAME.yaml. Courses are pooled by the first word of their names.
"""

import sys
from itertools import groupby
from pathlib import Path

import numpy as np

from bayesgrade_xl import grade, load_policy

LETTERS = {"A": 90, "B": 80, "C": 70, "D": 60, "F": 0}


def main() -> None:
    print(
        "| Courses | Students | `combine` | Mean change | Lowest | Highest "
        "| Over 5 points | Other letter |"
    )
    print("|---" * 8 + "|")
    paths = sorted(Path(sys.argv[1]).glob("*.csv"))
    for family, members in groupby(paths, key=lambda path: path.stem.split("_")[0]):
        courses = [(path, load_policy(path.with_suffix(".yaml"))) for path in members]
        for combine in ("weighted", "pooled"):
            settings = {"combine": combine, "letters": LETTERS}
            classes = [grade(path, policy.model_copy(update=settings)) for path, policy in courses]
            change = np.concatenate([each.estimate - each.traditional for each in classes])
            differs = np.concatenate(
                [np.not_equal(each.letter, each.traditional_letter) for each in classes]
            )
            print(
                f"| {family} | {len(change):,} | {combine} | {change.mean():+.1f} "
                f"| {change.min():+.1f} | {change.max():+.1f} "
                f"| {(abs(change) > 5).mean():.0%} | {differs.mean():.0%} |"
            )


if __name__ == "__main__":
    main()
