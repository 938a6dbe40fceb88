"""Invented courses that the pages' tests share."""

import random
from pathlib import Path

RELEASED_TEMPLATES = Path(__file__).parent / "released_templates"
"""As `bayesgrade templates` gave them to users in the first release."""

SMALL = """\
Student,ID,Section,HW 1,HW 2,HW 3,Midterm,Final
Points Possible,,,10,10,10,100,100
Ada Quill,a1,North,10,8,6,90,
Ben Rooke,b2,North,5,,7,55,
Cy Marsh,c3,South,9,EX,9,79.9,
Di Vance,d4,South,6,6,6,70,
"""
WEIGHTED = """\
official: traditional
letters: {A: 90, B: 80, C: 70, D: 60, F: 0}
categories:
  Homework: {items: "HW *", weight: 40, sigma: 0.15}
  Exams: {items: [Midterm, Final], weight: 60}
"""

AWKWARD = """\
Student,ID,Section,Note,HW 1,HW 2,HW 3,Bonus 1,Midterm,Retake,Final
Points Possible,,,,10,20,10,5,100,100,100
ليلى عبد الرحمن الحسيني,rtl,A,أحسنت! استمري.,9,17,8,5,62,81,
Nova Comer,new,A,,N/A,N/A,N/A,,N/A,,
Uno Solo,one,A,,N/A,N/A,10,,N/A,,
<b>Lee</b></script>,low,B,<script>alert(1)</script>,3,2,,2,25,,
Wolfeschlegelsteinhausenbergerdorffwelchevoralternwaren,top,B,,10,20,10,5,100,,
Zoë O'Neil,mid,B,,7,12,7,,70,,
Gone Away,gone,B,,7,12,7,,70,,
"""
EVERY_RULE = """\
note_column: Note
categories:
  Homework: {items: "HW *", weight: 40, sigma: 0.15, drop_lowest: 1, expected: 4}
  Exams: {items: [Midterm, Final], weight: 60, within: {Midterm: 40, Final: 60}, expected: 2}
  Bonus: {weight: 3, extra_credit: true, expected: 1}
weightings: {Exam heavy: {Homework: 10, Exams: 90}}
replace: {items: Midterm, by: Retake}
minimums: {category: Exams, score: 50, cap: F}
curves: {Midterm: {add: 2}}
"""
ADJUSTMENTS = """\
- {student: gone, withdrawn: true}
- {student: mid, letter: B, reason: Agreed with the dean.}
"""


def large(students, items, seed=0):
    """Return a gradebook of homework out of 20, with nothing yet on the last item."""
    draw = random.Random(seed)
    lines = [
        "Student,ID," + ",".join(f"HW {number}" for number in range(items)),
        "Points Possible," + ",20" * items,
    ]
    for number in range(students):
        scores = ",".join(str(draw.randint(8, 20)) for _ in range(items - 1))
        lines.append(f"Name {number},s{number},{scores},")
    return "\n".join(lines) + "\n"


YEAR = """\
Student,ID,Email,Q1 HW 1,Q1 HW 2,Q1 Clicker,Q1 Test,Q2 HW 1,Q2 HW 2,Q2 Clicker,Q2 Test
Points Possible,,,10,10,10,100,10,10,10,100
Ada Quill,a1,ada@example.edu,8,2,6,70,9,7,EX,
Ben Rooke,b2,ben@example.edu,4,3,9,40,6,6,4,
"""
QUARTERS = """\
course: Science
official: traditional
letters: {A: 90, B: 80, C: 70, D: 60, F: 0}
floor: 50%
categories:
  Coursework:
    weight: 40
    categories:
      Homework: {items: "Q* HW*", weight: 75, drop_lowest: 1}
      Clickers: {items: "Q* Clicker*", weight: 25, full_credit: 80%}
  Tests: {items: "Q* Test*", weight: 60}
terms:
  Q1: {items: "Q1 *", weight: 30}
  Q2: {items: "Q2 *", weight: 30}
  Q3: {items: "Q3 *", weight: 40}
"""

MIXED_CLASS = """\
Student,ID,Email,Section,HW 1,Exam 1,Exam 2,Project
Points Possible,,,,100,100,100,100
Ada Quill,a1,ada@example.edu,C100,90,70,,
Ben Rooke,b2,ben@example.edu,C200,90,70,,72.5
Cy Marsh,c3,cy@example.edu,C100,60,80,,
Di Vance,d4,di@example.edu,C100,50,50,,99
"""
TRACKS = """\
official: traditional
letters: {A: 90, B: 80, C: 70, D: 60, F: 0}
pass_mark: C
categories: {HW: {weight: 40}, Exam: {weight: 60}, Project: {weight: 0}}
minimums: {item: Exam 2, score: 40, cap: D}
tracks:
  graduate:
    sections: [C200]
    weights: {HW: 20, Exam: 50, Project: 30}
    letters: {A: 85, B: 75, F: 0}
  pass-fail: {letters: {P: 70, NP: 0}}
"""
PASS_FAIL = "- {student: c3, track: pass-fail}"

OUT_OF_FOUR = WEIGHTED.replace(
    "letters: {A: 90, B: 80, C: 70, D: 60, F: 0}",
    "grade_out_of: 4\nletters: {Exceeds: 3.45, Meets: 2.75, Approaching: 2, Beginning: 0}",
)
