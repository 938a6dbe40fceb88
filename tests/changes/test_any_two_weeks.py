"""Whatever differs between two weeks, the engine accounts for all of it, and the causes add up."""

import json
import random
from decimal import Decimal
from pathlib import Path

import pytest

from bayesgrade_xl import compare
from tests.changes.conftest import week

ITEMS = {"HW 1": 10, "HW 2": 20, "HW 3": 15, "HW 4": 10, "Lab 1": 5, "Lab 2": 30, "Exam 1": 100}
ITEMS |= {"Exam 2": 80}
OPTIONS = {
    "official": ["bayes", "traditional"],
    "combine": ["pooled"],
    "missing": ["zero", "skip"],
    "round": [0, 1, 3],
    "grade_out_of": [4, 20],
    "sigma": [0.15],
    "floor": ["40%", {"missing": "50%"}],
    "curves": [{"Exam 1": {"add": 4}}],
    "ignore": ["HW 2"],
    "replace": [
        {"items": "HW *", "by": "Exam 1"},
        {"items": "Lab 1", "by": "Exam 1", "by_standing": True},
    ],
    "late": [
        {"items": "HW *", "per_day": "10%", "slip_days": 2},
        {"items": "HW *", "per_day": "20%", "slip_days": 1, "spend": "best"},
        {"items": "HW *", "per_hour": "1%", "working_days": True},
    ],
    "terms": [
        {"Q1": {"items": "* 1", "weight": 40}, "Q2": {"items": ["* 2", "* 3", "* 4"], "weight": 60}}
    ],
}
DECISIONS = [
    {"excuse": "HW 1"},
    {"scores": {"Lab 1": 4}},
    {"on_time": "HW 1"},
    {"extension": {"HW 1": "1 day"}},
    {"keep": "HW 1"},
    {"slip_days": 1},
    {"track": "graduate"},
    {"letter": "I"},
    {"withdrawn": True},
]


def some_week(shared, own):
    """Both weeks draw the same from `shared`, and each departs from it a little by `own`."""

    def pick(choices):
        usual = shared.choice(choices)
        return own.choice(choices) if own.random() < 0.2 else usual

    names = [name for name in ITEMS if name.endswith("1") or name == "HW 2" or own.random() < 0.8]
    points = {name: usual * pick([1, 1, 1, 2]) for name, usual in ITEMS.items()}
    ends = ["", " - Max Points", " - Submission Time", " - Lateness (H:M:S)"]
    rows = [["Name", "SID", "Email", *(name + end for name in names for end in ends)]]
    for student in range(6):
        cells = {}
        for number, name in enumerate(ITEMS):
            share, days = pick([None, 0, 0.3, 0.55, 0.7, 0.8, 0.9, 1]), pick([0, 0, 0, 1, 3])
            when = f"2026-10-{3 * number + days + 1:02} 12:00:00 +0000"
            marked = [
                round((share or 0) * points[name], 2),
                points[name],
                when,
                f"{24 * days}:00:00",
            ]
            cells[name] = ["", points[name], "", "00:00:00"] if share is None else marked
        who = [f"Student {'ABCDEF'[student]}", student, f"s{student}@example.edu"]
        rows.append([*who, *(cell for name in names for cell in cells[name])])
    homework = {"items": "HW *", "weight": 70, "drop_lowest": pick([0, 1, 1])}
    labs = {"items": "Lab *", "weight": 30, "within": pick(["points", "equal"])}
    labs |= pick([{}, {"full_credit": "80%"}])
    weight = pick([40, 55])
    policy = {
        "categories": {
            "Coursework": {"weight": weight, "categories": {"Homework": homework, "Labs": labs}},
            "Exams": {"items": "Exam *", "weight": 100 - weight},
        },
        "tracks": {"graduate": {"weights": {"Coursework": 20, "Exams": 80}}},
    }
    policy |= {
        key: x for key, each in OPTIONS.items() if (x := pick([None, None, *each])) is not None
    }
    decided = [{"student": at, **x} for at in range(5) if (x := pick([None] * 9 + DECISIONS))]
    gradebook = "\n".join(",".join(map(str, row)) for row in rows)
    return gradebook, json.dumps(policy), json.dumps(decided)


@pytest.mark.parametrize("seed", range(12))
def test_the_causes_add_up(seed):
    for name in ("old", "new"):
        week(name, *some_week(random.Random(seed), random.Random(f"{seed} {name}")))
    stored = [
        json.loads(Path(name, "results.json").read_bytes())["students"] for name in ("old", "new")
    ]
    for (_, _, move), old, new in zip(compare("old", "new").students, *stored, strict=True):
        assert (move.before.value, move.after.value) == (old["official"], new["official"])
        if None in (move.before.value, move.after.value):
            continue
        sizes = [Decimal(str(each.change)) for each in move.causes]
        assert sum(sizes) == Decimal(str(new["official"])) - Decimal(str(old["official"]))
        assert sizes == sorted(sizes, key=abs, reverse=True)
        shown = sum(Decimal(each.shown) for each in move.causes)
        assert shown == Decimal(move.after.shown) - Decimal(move.before.shown)
        assert "unknown" not in [each.kind for each in move.causes]
