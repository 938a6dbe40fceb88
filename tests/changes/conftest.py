"""A small class whose grades can be worked out by hand, and two gradings of it."""

from pathlib import Path

import pytest

from bayesgrade_xl import compare, grade, parse_policy, write_results

CLASS = """\
Student,ID,HW 1,HW 2,HW 3,Exam
Points Possible,,10,10,10,100
Ana Ruiz,001,6,8,,90
Ben Cole,002,7,6,,70
Cy Dorn,003,5,10,,60
"""
POLICY = """\
official: traditional
categories:
  Homework: {items: "HW *", weight: 40}
  Exams: {items: Exam, weight: 60}
"""


def week(folder, gradebook=CLASS, policy=POLICY, adjustments=None, **options):
    """Grade a CSV that is given as text into a folder."""
    Path("grades.csv").write_text(gradebook, encoding="utf-8")
    if adjustments:
        options["adjustments"] = Path("decided.yaml")
        options["adjustments"].write_text(adjustments, encoding="utf-8")
    return write_results(grade("grades.csv", parse_policy(policy), **options), folder)


@pytest.fixture
def changes():
    """Compares two weeks, each given as the arguments of `week`."""

    def run(old, new):
        return compare(week("old", **old), week("new", **new))

    return run


def causes(found, row=0):
    return [(each.item, each.change) for each in found.students[row].move.causes]


def texts(found, row=0):
    return [each.text for each in found.students[row].move.causes]
