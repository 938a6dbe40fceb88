"""Forecast accuracy on real studies, with the last wave hidden.

    python benchmarks/growth_real.py DATA/growth [star ...] [--cases folds schools children none]

Each study is NAME.csv with NAME.yaml. In `folds`, a fifth of the children lose their last wave in
turn. In `schools` and `children`, half of them lose it and the other half is their history. In
`none`, everyone loses it.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from bayesgrade_xl import load_policy
from bayesgrade_xl.growth.backtest import accuracy, halves, hiding_last
from bayesgrade_xl.growth.reading.cohorts import read_study

CASES = ("folds", "schools", "children", "none")
HEADINGS = ("", "case", "children", "bias", "RMSE", "regression", "ratio", "held", "CPU s/fit")
LINE = "{:16}{:9}" + "{:>11}" * 7


def trials(study, case):
    fold = np.random.default_rng(0).permutation(len(study.children)) % 5
    if case == "folds":
        return [hiding_last(study, fold == number) for number in range(5)]
    if case == "none":
        return [hiding_last(study, fold >= 0)]
    return halves(study, case == "schools") if case == "children" or study.schools[1:] else []


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    arguments = parser.parse_args()
    print(LINE.format(*HEADINGS))
    for name in arguments.names or sorted(path.stem for path in arguments.folder.glob("*.yaml")):
        path = arguments.folder / f"{name}.csv"
        study = read_study([path], load_policy(path.with_suffix(".yaml")))
        for case in arguments.cases:
            start, tried = time.process_time(), trials(study, case)
            for row in list(accuracy(case, tried)):
                errors = [f"{each:.4g}" for each in (row.bias, row.rmse, row.regression_rmse)]
                shares = f"{row.rmse / row.regression_rmse:.3f}", f"{row.coverage:.1%}"
                seconds = round((time.process_time() - start) / len(tried))
                label = f"{name}, {row.measure}"
                print(LINE.format(label, case, row.children, *errors, *shares, seconds), flush=True)


if __name__ == "__main__":
    main()
