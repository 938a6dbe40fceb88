"""Five weeks of one class: who is mailed, what their message opens with, and the final grades."""

import csv
import email
import email.policy
import re
from decimal import Decimal
from pathlib import Path

from bayesgrade_xl import prepare_email

POLICY = """\
course: Statistics 101
official: traditional
letters: {A: 90, B: 80, C: 70, D: 60, F: 0}
categories:
  Homework: {items: "HW *", weight: %d, drop_lowest: 1}
  Exams: {items: "Exam *", weight: %d}
"""
EXCUSAL = "- {student: ben, excuse: HW 3}\n"
WITHDRAWAL = "- {student: cy, withdrawn: true}\n"
ITEMS = ["HW 1 (11)", "HW 2 (12)", "Exam 1 (13)", "HW 3 (14)", "Exam 2 (15)"]
RENAMED = [each.replace("HW 2", "HW 2: Tables") for each in ITEMS]

# The items, the scores, the weight of homework, the adjustments, and each message's two grades.
WEEKS = [
    (
        ITEMS[:3],
        {"ana": "6,8,90", "ben": "7,6,70", "cy": "5,10,60", "ed": "4,3,50"},
        40,
        "",
        {"ana": None, "ben": None, "cy": None, "ed": None},
    ),
    (
        RENAMED[:3],
        {"ana": "6,8,95", "ben": "7,6,70", "cy": "5,10,60", "di": "9,9,80"},
        40,
        "",
        {"ana": (86, 89), "di": None},
    ),
    (
        RENAMED[:4],
        {"ana": "6,8,95,4", "ben": "7,6,70,", "cy": "5,10,60,", "di": "9,9,80,10"},
        40,
        WITHDRAWAL,
        {"ana": (89, 85), "ben": (70, 68), "di": (84, 86)},
    ),
    (
        RENAMED[:4],
        {"ana": "6,8,95,4", "ben": "7,6,70,", "cy": "5,10,60,", "di": "9,9,80,10"},
        40,
        WITHDRAWAL + EXCUSAL,
        {"ben": (68, 70)},
    ),
    (
        RENAMED,
        {"ana": "6,8,95,4,85", "ben": "7,6,70,,20", "cy": "5,10,60,,", "di": "9,9,80,10,100"},
        50,
        WITHDRAWAL + EXCUSAL,
        {"ana": (85, 80), "ben": (70, 57.5), "di": (86, 92.5)},
    ),
]


def test_a_whole_term(bayesgrade):
    given = ["export.csv", "-p", "policy.yaml", "--adjustments", "decided.yaml"]
    for number, (items, scores, weight, adjustments, expected) in enumerate(WEEKS):
        points = ",".join("10" if each.startswith("HW") else "100" for each in items)
        rows = [f"Student,ID,SIS User ID,SIS Login ID,Section,{','.join(items)}"]
        rows += [f"    Points Possible,,,,,{points}"]
        rows += [f"{x.title()},{ord(x[0])},S{ord(x[0])},{x},A,{own}" for x, own in scores.items()]
        Path("export.csv").write_text("\n".join(rows), "utf-8")
        Path("policy.yaml").write_text(POLICY % (weight, 100 - weight), "utf-8")
        Path("decided.yaml").write_text(adjustments or "[]", "utf-8")
        assert bayesgrade("grade", *given, "-o", f"week-{number}").exit_code == 0

        options = {"sender": "t@example.edu", "address": "{login}@example.edu"}
        kept_in = prepare_email(f"week-{number}", **options).mark_sent().kept_in
        assert dict(map(_told, kept_in.glob("messages/*.eml"))) == expected
        assert prepare_email(f"week-{number}", **options).owed == []

    assert bayesgrade("export", "registrar", *given, "--final", "-o", "final.csv").exit_code == 0
    rows = csv.DictReader(Path("final.csv").read_text("utf-8-sig").splitlines())
    assert [(each["Name"], each["Grade"], each["Score"]) for each in rows] == [
        ("Ana", "B", "80.00"),
        ("Ben", "F", "57.50"),
        ("Cy", "W", ""),
        ("Di", "A", "92.50"),
    ]


def _told(path):
    """Return whom a message is for, and its two grades, once its causes are seen to add up."""
    message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    text, login = message.get_body(("plain",)).get_content(), message["To"].partition("@")[0]
    if not (found := re.search(r"has gone from ([\d.]+) \S+ to ([\d.]+) ", text)):
        return login, None
    before, after = map(Decimal, found.groups())
    assert sum(map(Decimal, re.findall(r"^  ([-+]?[\d.]+)  ", text, re.M))) == after - before
    return login, (before, after)
