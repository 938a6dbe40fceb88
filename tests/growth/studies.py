"""Invented studies, and the ways in which a school might lay one out."""

import csv
from collections import defaultdict
from pathlib import Path

from bayesgrade_xl import parse_policy
from bayesgrade_xl.growth.reading.cohorts import read_study

HEADER = ["student", "school", "classroom", "time", "measure", "score"]
OCCASIONS = "occasions: {fall: [0, 2.75], winter: [2.75, 6.5], spring: [6.5, 10]}"


def policy(*lines):
    return parse_policy("growth:\n" + "".join(f"  {line}\n" for line in lines))


def write(rows, path="scores.csv", header=HEADER):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return Path(path)


def study_of(rows, *lines, header=HEADER):
    return read_study([write(rows, header=header)], policy(OCCASIONS, *lines))


def read(text, *lines):
    Path("scores.csv").write_text(text, encoding="utf-8")
    return read_study([Path("scores.csv")], policy(*lines))


def season(time):
    return "fall" if float(time) < 2.75 else "winter" if float(time) < 6.5 else "spring"


def by_occasion(rows):
    measures, visits = sorted({row[4] for row in rows}), defaultdict(dict)
    for *visit, measure, score in rows:
        visits[tuple(visit)][measure] = score
    cells = [[*visit, *(got.get(each, "") for each in measures)] for visit, got in visits.items()]
    return [*HEADER[:4], *measures], cells


def by_child(rows):
    children = defaultdict(dict)
    for *who, time, measure, score in rows:
        children[tuple(who)] |= {f"time {season(time)}": time, f"{measure}_{season(time)}": score}
    headings = sorted({heading for got in children.values() for heading in got})
    cells = [[*who, *(got.get(each, "") for each in headings)] for who, got in children.items()]
    return [*HEADER[:3], *headings], cells
