"""Whether two gradebooks are one class: same, other or unclear."""

import numpy as np
import pytest

from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.output.same_class import Identity, Verdict, compare

SAME, OTHER, UNCLEAR = Verdict.SAME, Verdict.OTHER, Verdict.UNCLEAR
NAMES = ["Ada Quill", "Ben Okoro", "Cara Voss", "Dev Rao", "Eli Marsh", "Fay Ito"]
HW, EXAM, LAB = [9, 4, 7, 6, 8, 5], [71, 88, 64, 93, 57, 80], [30, 41, 35, 22, 48, 39]
CURVED, FULL = [score + 3 for score in EXAM], [10] * 6
MATH = {"HW": HW, "Exam": EXAM, "Lab": LAB}
SCIENCE = {name: scores[::-1] for name, scores in MATH.items()}


def book(columns, names=NAMES, **stated):
    scores = np.array(list(columns.values()), dtype=float).T
    students = [Student(str(at), name) for at, name in enumerate(names[: len(scores)])]
    return Identity(students, len(students), list(columns), scores, **stated)


@pytest.mark.parametrize(
    ("before", "after", "unlinked", "same_title", "same_file"),
    [
        (MATH, MATH | {"Quiz": HW}, SAME, SAME, SAME),
        (MATH, {"Sets": HW, "Test": EXAM}, SAME, SAME, SAME),
        ({"HW": HW, "Exam": EXAM}, {"HW": HW, "Exam": CURVED}, SAME, SAME, SAME),
        (MATH, MATH | {"Lab": LAB[::-1]}, SAME, SAME, SAME),
        ({"HW": [9, 4]}, {"HW": [10, 4]}, SAME, SAME, SAME),
        ({"Exam": EXAM}, {"Exam": CURVED}, UNCLEAR, UNCLEAR, UNCLEAR),
        ({"HW": [10, 10, 10, 6, 8, 5]}, {"HW": [10, 10, 10, 7, 3, 9]}, UNCLEAR, UNCLEAR, UNCLEAR),
        ({"HW": FULL}, {"HW": FULL}, UNCLEAR, UNCLEAR, SAME),
        ({"HW": FULL}, {"HW": [7, *FULL[1:]]}, UNCLEAR, UNCLEAR, SAME),
        ({"Exam": EXAM}, {"Exam": EXAM[::-1]}, OTHER, UNCLEAR, UNCLEAR),
        (MATH | {"Days": HW}, SCIENCE | {"Days": HW}, OTHER, OTHER, OTHER),
        (MATH, {"Essay": [1, 2, 3, 1, 2, 3]}, OTHER, OTHER, OTHER),
    ],
    ids=[
        "a new item",
        "renamed items",
        "a curve on one of two items",
        "one of three items marked again",
        "one correction in a class of two",
        "a curve on the only item",
        "half the class has equal scores",
        "full marks",
        "full marks, and one correction",
        "the only item has other scores",
        "two subjects with one attendance column",
        "other items",
    ],
)
def test_scores_decide_where_nothing_is_stated(before, after, unlinked, same_title, same_file):
    verdicts = [
        compare(book(before, **stated), book(after, **stated)).verdict
        for stated in ({}, {"titles": ["year 5"]}, {"policy_file": "p"}, {"file": "g"})
    ]
    assert verdicts == [unlinked, same_title, same_title, same_file]


@pytest.mark.parametrize(
    ("first", "second", "scores", "verdict"),
    [
        ({"item_ids": "123"}, {"item_ids": "456"}, MATH, OTHER),
        ({"item_ids": "123"}, {"item_ids": "123"}, dict.fromkeys(MATH, FULL), SAME),
        ({"item_ids": "123"}, {"item_ids": "123"}, SCIENCE, UNCLEAR),
        ({"titles": ["a"]}, {"titles": ["b"]}, MATH, OTHER),
        ({"titles": ["a"], "item_ids": "123"}, {"titles": ["b"], "item_ids": "123"}, MATH, UNCLEAR),
        ({"file": "g", "sheet": "1"}, {"file": "g", "sheet": "2"}, MATH, UNCLEAR),
        ({}, {"names": list("uvwxyz")}, MATH, OTHER),
    ],
)
def test_what_is_stated_goes_before_the_scores(first, second, scores, verdict):
    assert compare(book(MATH, **first), book(scores, **second)).verdict is verdict
