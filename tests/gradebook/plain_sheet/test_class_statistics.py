"""A row with an id is a student, whatever it is called."""

import csv
import io
import random

import pytest

from bayesgrade_xl.gradebook.plain_sheet.labels import STATISTICS, is_test_student
from tests.gradebook.reading import averages, read, refusal, saved, workbook

LABELS = [
    *("Mark Low", "Min La", "Max Points", "Class Average", "Total", "Points Possible", ""),
    *("Test Student", "Student, Test", "Max", "Due Date", "Weight", "Category", "Pass rate"),
    *("Homework", "Final Exam", "Answer Key", "A", "B+", "Name", "Student", "Section 2", "100%"),
]
WORDS = [*STATISTICS, *" ".join(LABELS).replace(",", "").split(), "ID", "Email", "Lee", "Out of"]


@pytest.mark.parametrize("name", LABELS)
@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("ids", ["1 2 3", "1001 1002 1007", "al bo cy", "a@x.edu b@x.edu c@x.edu"])
def test_a_row_with_an_id_is_a_student_whatever_it_is_called(name, place, ids):
    names = ["Ann Lee", "Bo Roy"]
    names.insert(place, name)
    rows = zip(names, ids.split(), (8, 9, 6), strict=True)
    text = "Name,ID,Quiz /10\n" + "".join('"{}",{},{}\n'.format(*row) for row in rows)
    assert averages(text) == dict(zip(ids.split(), (80, 90, 60), strict=True))


CLASS = "Name,ID,A /10,B /10\nAnn Lee,1001,8,4\nMark Low,1002,9,9\nCy Wu,1006,4,5\n"
GRADES = {"1001": 60, "1002": 90, "1006": 45}


@pytest.mark.parametrize(
    "rows",
    [
        "Average,1003,7,6",
        "Mean,1003.00,7.00,6.00",
        ",1003,7,6",
        "Total,3009,21,18",
        "Count,3,3,3",
        "Max,1006,9,9\nMin,1001,4,4\nMedian,1002,8,5",
        "Std Dev,2.65,2.65,2.65",
        "Average,=AVERAGE(B2:B4),7,6",
        "Average,#DIV/0!,7,6",
        "Average,-,7.5,6",
        "Average,AVG,7.5,6",
        "Average,(n=3),7.5,6",
        "\nHomework,40,,\nReading Logs,10,,\nExam,50,,",
    ],
)
def test_a_computed_number_under_the_ids_makes_no_student(rows):
    assert averages(f"{CLASS}{rows}\n", "by_points: true") == GRADES


def test_a_statistic_of_the_ids_may_stand_above_the_class_or_below_a_section():
    assert averages(CLASS.replace("Ann", "Average,1003,7,6\nAnn")) == GRADES
    text = CLASS + "Total,3009,21,18\nDi Fox,2001,1,2\nEd Ash,2002,3,4\nTotal,4003,4,6\n"
    assert averages(text) == GRADES | {"2001": 15, "2002": 35}


def test_a_workbooks_average_of_the_ids_makes_no_student():
    rows = [["Name", "ID", "A /10"], ["Ann", 1, 8], ["Bo", 2, 9], ["Cy", 4, 5]]
    assert list(averages(workbook([*rows, ["Mean", 7 / 3, 22 / 3]]))) == ["1", "2", "4"]


@pytest.mark.parametrize("row", ["Average,1003,8.5,6", "Class Average,9999,7,6"])
def test_a_row_that_is_only_half_like_a_statistic_stops_the_run(row):
    assert "row 5: " in (said := refusal(f"{CLASS}{row}\n"))
    assert "numbers look computed" in said


def test_points_possible_may_have_a_zero_for_an_id():
    assert averages("Name,ID,A\nPoints Possible,0,10\nAnn,1,8\nBo,2,6\n") == {"1": 80, "2": 60}


@pytest.mark.parametrize("name", ["Mark Low", "Min La", "Low, Mark", "Max Low", "Mark High"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_person_is_a_student_in_a_sheet_of_names_only(name, place):
    rows = ["Ann Lee,9,4\n", "Bo Roy,6,8\n"]
    rows.insert(place, f'"{name}",7,5\n')
    assert averages("Name,A /10,B /10\n" + "".join(rows))[name] == 60
    rows[place] = f'"{name}",,\n'
    assert name in averages("Name,A /10,B /10\n" + "".join(rows))


@pytest.mark.parametrize("name", ["Max Mark", "Max Marks"])
@pytest.mark.parametrize(("marks", "grade"), [("3,4", 10), ("19,44", 90)])
@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize("top", ["Name,Quiz /20,Exam /50\n", "Name,Quiz,Exam\nOut of,20,50\n"])
def test_max_mark_is_a_student_if_the_row_is_no_maximum(name, marks, grade, place, top):
    rows = ["Ann Lee,10,25\n", "Bo Ray,16,40\n"]
    rows.insert(place, f"{name},{marks}\n")
    assert averages(top + "".join(rows)) == {"Ann Lee": 50, "Bo Ray": 80, name: grade}


@pytest.mark.parametrize(
    "text",
    [
        "Name,Quiz,Exam\nMax Mark,20,50\n{}",
        "Name,Quiz /20,Exam /50\nMax Mark,20,50\n{}",
        "Name,Quiz /20,Exam /50\n{}Max Mark,20,50\n",
        "Name,Quiz /20,Exam /50\n{}Max Mark,21,35\n",
    ],
)
def test_max_mark_may_head_the_points_or_the_best_scores(text):
    assert averages(text.format("Ann Lee,10,25\nBo Ray,21,35\n")) == {"Ann Lee": 50, "Bo Ray": 80}


def test_a_person_may_have_the_best_or_the_worst_scores():
    assert averages("Name,A /10,B /10\nMax,8,8\nAnn,8,7\nBo,6,5\nMark Low,6,5\n") == {
        "Max": 80,
        "Ann": 75,
        "Bo": 55,
        "Mark Low": 55,
    }


@pytest.mark.parametrize("name", ["Low", "Mean Mark", "Test Student"])
def test_a_row_that_could_be_a_person_is_never_left_out_in_silence(name):
    book = read(f"Name,A /10,B /10\nAnn Lee,9,4\nBo Roy,6,8\n{name},7,5\n")
    asked = [case.subject for question in book.questions for case in question.cases]
    assert name in asked or f"were not taken for students: {name}" in book.warnings[0]


def test_the_best_scores_below_a_class_without_ids_are_not_its_points():
    assert averages("Name,A /10\nAnn Lee,8\nBo Roy,6\nMaximum,8\n") == {"Ann Lee": 80, "Bo Roy": 60}


def test_only_canvass_own_test_student_is_left_out():
    header = "Student,ID,SIS User ID,SIS Login ID,Section,HW (1)\nPoints Possible,,,,,10\n"
    real, ann = '"Student, Test",5,S5,ts,A,7\n', '"Lee, Ann",6,S6,al,A,8\n'
    for login in ("ab12" * 10, ""):
        own = f'"Student, Test",9,,{login},A,1\n'
        for rows in (real + ann + own, own + real + ann):
            assert averages(header + rows) == {"S5": 70, "S6": 80}
    roster = "Student,ID,SIS User ID,SIS Login ID\nAnn,6,S6,al\nTest Student,9,,\n"
    assert [each.id for each in read(saved(roster)).students] == ["S6"]


LAYOUTS = {
    "plain": (["Name", "ID"], ["HW {k} /10"], False),
    "points row": (["First Name", "Last Name", "ID"], ["HW {k}"], True),
    "id first": (["ID", "Student"], ["HW {k}"], True),
    "email": (["Name", "Email"], ["HW {k} /10"], False),
    "Canvas": (["Student", "ID", "SIS User ID", "SIS Login ID"], ["HW {k} (7{k})"], True),
    "Gradescope": (["Name", "SID", "Email"], ["HW {k}", "HW {k} - Max Points"], False),
    "Blackboard": (
        ["Last Name", "First Name", "Username"],
        ["HW {k} [Total Pts: 10] |7{k}"],
        False,
    ),
    "Sakai": (["Student ID", "Name"], ["HW {k} [10]"], False),
}


def course(layout, ids, names, marks):
    who, item, has_points_row = LAYOUTS[layout]
    rows = [[*who, *(each.format(k=k) for k in range(len(marks[0])) for each in item)]]
    if has_points_row:
        rows.append(["Points Possible", *[""] * (len(who) - 1), *[10] * len(marks[0])])
    for number, name, own in zip(ids, names, marks, strict=True):
        first, _, last = name.partition(" ")
        cells = {"Name": name, "Student": name, "First Name": first, "Last Name": last}
        cells |= {"Email": f"s{number}@example.edu", "Username": f"s{number}"}
        scores = (cell for mark in own for cell in (mark, 10)[: len(item)])
        rows.append([*(cells.get(heading, number) for heading in who), *scores])
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_renaming_students_who_have_ids_changes_no_grade(layout, courses=25):
    for seed in range(courses):
        rng = random.Random(f"{layout} {seed}")
        size, done = rng.randint(2, 12), rng.randint(2, 5)
        ids = rng.choice([range(1, size + 1), range(1001, 1001 + size), range(10**6, 10**7)])
        ids = rng.sample(ids, size)
        marks = [
            [rng.choice([*range(11), 7.5, "", "", "EX"]) for _ in range(done)] + ["", ""]
            for _ in ids
        ]
        marks[rng.randrange(size)] = [""] * (done + 2)
        usual = [f"Ann Lee{'e' * k}" for k in range(size)]
        drawn = [
            rng.choice([name, rng.choice(LABELS), " ".join(rng.sample(WORDS, 2)).title()])
            for name in usual
        ]
        if layout == "Canvas":
            drawn = ["Bo" if is_test_student(name) else name for name in drawn]
        before = averages(course(layout, ids, usual, marks))
        text = course(layout, ids, drawn, marks)
        assert averages(text) == pytest.approx(before, nan_ok=True), text
