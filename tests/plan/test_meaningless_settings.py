"""A setting that cannot mean what it says is refused, and its honest neighbours are not."""

import pytest

from bayesgrade_xl import BayesgradeError

BOOK = """Student,HW 1,HW 2,Midterm 1,Practice,Bonus
Points Possible,10,10,100,10,0
Ann,,9,80,1,
Bo,8,8,70,1,1
Cy,8,8,70,1,
"""
EXPECTING = """ignore: [Practice, Bonus]
categories: {HW: {expected: 4}, Exams: {items: "Midterm *", expected: 1}}
"""


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("letters: {Exceeds: 3.5, Meets: 2.5, Beginning: 0}", "everyone over 3.5% would get"),
        ("letters: {Pass: 10, Fail: 0}", "everyone over 10% would get 'Pass'"),
        ("letters: {A: 45, B: 40, C: 35, F: 0}", "everyone over 45%"),
        ("letters: {Pass: 1, Fail: 0}", "Write 90, not 0.9"),
        ("letters: {A: 285, B: 250, C: 210, F: 0}", "'A' would take 285%"),
        ("letters: {A: 108, B: 96, C: 84, F: 0}", "'A' would take 108%"),
        ("letters: {P: 104, F: 0}", "'P' would take 104%"),
        ("letters: {A: 80, B: 90, F: 0}", "'B' has a higher cut-off than 'A'"),
        ("curves: {HW 1: {up_to: 40%}}", "this curve lifts none"),
        ("curves: {HW 1: {add: -1, up_to: 40%}}", "this curve lifts none"),
        ("curves: {HW 1: {add: 0}}", "changes nothing"),
        ("curves: {HW 1: {add: 1, up_to: 100}}", "'up_to' is 100 points, and 'HW 1' has 10"),
        ("curves: {Midterm 1: {add: 5, up_to: 1}}", "'up_to' is 1 points"),
        ("curves: {HW 1: {add: 15}}", "adds 15 points to 'HW 1', which has 10"),
        ("curves: {HW 1: {multiply: 0.1}}", "to a quarter or less"),
        ("curves: {Midterm 1: {add: 0.05}}", "adds 0.05 points"),
        ("letters: {A: 90, B: 8, C: 7, F: 0}", "falls from 90 to 8"),
        ("late: {per_day: 10%, at_most: 0}", "late work loses nothing"),
        ("minimums: {item: HW 1, score: 120, cap: D}", "everyone would be under 120"),
        ("minimums: {item: HW 1, score: 0, cap: D}", "nobody would be under 0"),
        ("minimums: {item: HW 1, score: 50, cap: A}", "caps nobody"),
        ("minimums: {item: Bonus, score: 50, cap: D}", "there are none: Bonus"),
        ("categories: {All: {items: '*', weight: 1000}}\ntotal_weight: 1000", "divide each by 10"),
        ("categories: {All: {items: '*', keep_best: 9, expected: 8}}", "keeps the best 9 of 8"),
        ("words: {blank: 50%}", "does not apply to blank cells"),
        ("words: {Empty: excused}", "does not apply to blank cells"),
        ("words: {missing: 50%}", "does not apply to blank cells"),
        ("ignore: Practise", "Did you mean 'Practice'?"),
        ("points: {HW1: 20}", "Did you mean 'HW 1'?"),
        (EXPECTING + "curves: {Midterm: {add: 5}}", "Did you mean 'Midterm 1'?"),
        (EXPECTING + "closed: HW02", "'HW02' matches no item"),
    ],
)
def test_it_is_refused(graded, policy, message):
    with pytest.raises(BayesgradeError) as error:
        graded(BOOK, policy)
    assert message in str(error.value)


@pytest.mark.parametrize(
    "policy",
    [
        "letters: {Pass: 40, Fail: 0}",
        "letters: {First: 70, Upper: 60, Lower: 50, Third: 40, Fail: 0}",
        "letters: {A: 45%, B: 40%, C: 35%, F: 0}",
        "letters: {A+: 110, A: 93, B: 83, F: 0}",
        "letters: {D: 75, C: 65, F: 0}",
        "letters: {Complete: 0}",
        "curves: {HW 1: }",
        "curves: {Practice: {multiply: 0.4}}",
        "words: {missing: 0, absent: 0}",
        "ignore: [Roll Call, HW 9]",
        "points: {HW 3: 20}",
        "due: {Midterm 1 Redo: 2027-03-01, Midterm 2: 2027-04-01}",
        EXPECTING + "curves: {HW 7: {add: 1}}\nreplace: {items: HW 1, by: Retake}",
    ],
)
def test_it_is_accepted(graded, policy):
    assert graded(BOOK, policy).official[1] > 60
