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
