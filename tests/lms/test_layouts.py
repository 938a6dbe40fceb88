"""Each LMS's export is recognised, and gives the scores that were put into it."""

import datetime
import json
from fractions import Fraction
from itertools import combinations

import pytest

from bayesgrade_xl import grade, parse_policy, read_gradebook, write_results
from bayesgrade_xl.gradebook import Role
from tests.gradebook.reading import EXPORTS, averages, items, read, refusal, scores

EXPECTED = json.loads((EXPORTS / "expected.json").read_text(encoding="utf-8"))
POINTS = {item["name"]: item["points"] for item in EXPECTED["items"]}
POLICY = """
categories:
  Homework: {items: "HW *", weight: 30, drop_lowest: 1}
  Quizzes: {items: "Quiz *", weight: 20}
  Exams: {items: [Midterm, Final Exam], weight: 50}
"""


def by_hand(earned):
    """The syllabus above, by brute force. Only the given scores count."""
    total = 0
    for category in EXPECTED["categories"]:
        names = [each["name"] for each in EXPECTED["items"] if each["category"] == category["name"]]
        counted = [name for name in names if name in earned]
        total += category["weight"] * max(
            Fraction(sum(earned[name] for name in kept)) / Fraction(sum(map(POINTS.get, kept)))
            for kept in combinations(counted, len(counted) - category["drop_lowest"])
        )
    return float(total)


def policy_for(name, missing):
    points = "" if EXPECTED["files"][name]["has_points"] else f"points: {json.dumps(POINTS)}"
    return f"missing: {missing}{POLICY}{points}"


@pytest.mark.parametrize("name", EXPECTED["files"])
def test_every_layout_gives_the_known_grades(name):
    about, students = EXPECTED["files"][name], EXPECTED["students"]
    book = read_gradebook(EXPORTS / name)
    assert book.sheets[0].layout.lms.lower().replace(" ", "_") == about["lms"]
    assert list(items(book)) == list(POINTS)
    assert book.warnings == ()
    fields = {"student_id": "school_id", "canvas_id": "lms_id", "login": "login", "email": "email"}
    for found, student in zip(book.students, students, strict=True):
        known = [key for key in fields if key in about["identifiers"]]
        assert found.identifiers == tuple(student[key] for key in known)
        assert found.id == student[known[0]]
        assert found.name in (
            "{first} {last}".format(**student),
            "{last}, {first}".format(**student),
        )

    current = averages(EXPORTS / name, policy_for(name, "skip")).values()
    assert list(current) == [each["canvas_totals"]["weighted"]["current"] for each in students]

    final = averages(EXPORTS / name, policy_for(name, "zero")).values()
    for found, student, cells in zip(final, students, scores(book).values(), strict=True):
        lost = about["excused_reads_as"] == "blank"
        earned = {
            item: 0 if score in (None, "excused") else score
            for (item, score), cell in zip(student["scores"].items(), cells, strict=True)
            if cell != "pending" and (lost or score != "excused")
        }
        assert found == pytest.approx(by_hand(earned), abs=0.00501)


@pytest.mark.parametrize("name", EXPECTED["files"])
def test_our_copy_reads_back_to_the_same_grades(name):
    policy = parse_policy(policy_for(name, "auto") + "\nofficial: higher")
    first = grade(EXPORTS / name, policy)
    copies = list(write_results(first, "out", reports=False, xlsx=True).glob(f"{name[:5]}*"))
    assert copies
    for copy in copies:
        again = grade(copy, policy)
        assert again.students == first.students
        assert again.estimate.tolist() == first.estimate.tolist()
        assert len(again.gradebook.sheets[0].own_columns) == 11
        assert again.gradebook.warnings == ()


def test_every_public_sample_grades(outside_data):
    counts = {
        path.stem: len(averages(path)) for path in sorted((outside_data / "public").glob("*.csv"))
    }
    assert counts == {
        "finalgrade_canvas_100": 100,
        "finalgrade_gradescope_100": 100,
        "finalgrade_gradescope_small": 5,
        "gradelib_canvas": 4,
        "gradelib_gradescope": 4,
        "gradelib_gradescope_no_sections": 21,
    }


@pytest.mark.parametrize("name", ["teacher-workbook.xlsx", "teacher-workbook-libreoffice.xlsx"])
def test_a_teachers_workbook_is_read_past_its_title_groups_totals_and_average(name):
    book = read(EXPORTS / name)
    assert len(book.students) == 30
    assert list(items(book).values()) == [10] * 6 + [20] * 3 + [100, 150]
    assert scores(book)["0001003"] == [6.5, "excused", 6.5, 5.5, 5, 5.5, 10.5, 14, 13, 65.5, 97]
    groups = [each.group for each in book.columns if each.role is Role.ASSIGNMENT]
    assert groups == ["Homework"] * 6 + ["Quizzes"] * 3 + ["Exams"] * 2
    assert book.warnings == ()


CANVAS = "Student,ID,SIS User ID,SIS Login ID,Section,"


def test_canvas_marks_manually_posted_assignments():
    book = read(EXPORTS / "canvas_all_options.csv")
    assert [each.name for each in book.columns if each.unposted] == ["Midterm", "Final Exam"]


def test_canvas_passes_over_period_totals_uploads_and_a_translated_test_student():
    book = read(
        f"{CANVAS}HW (1),Survey (2),Bayes Estimate (3),Final Score (2026),Current Score (Q1),Oral\n"
        "    Points Possible,,,,,10,,100,(solo lectura),(solo lectura),5\n"
        "Ann,1,A1,ann,S,8,1,78,80,80,4\n"
        "Bo,2,,bo,S,N/A,,70,,,5\n"
        f"Estudiante de prueba,3,,{'0f' * 20},S,10,,,100,100,\n"
    )
    assert scores(book) == {"A1": [8, 4], "2": ["not_assigned", 5]}
    roles = {each.name: (each.points, each.role) for each in book.columns}
    assert roles["Survey"] == (0, Role.OPTIONAL)
    assert roles["Bayes Estimate"] == (100, Role.SUMMARY)
    assert len(roles) == 4


@pytest.mark.parametrize("settled", ["points: {Essay: 5}", "points: {Essay: 0}", "ignore: [Essay]"])
def test_canvas_scores_under_blank_points_are_warned_of_until_the_policy_settles_them(settled):
    text = (
        f"{CANVAS}HW (1),Essay (2),Unmarked (3),Bonus (4),Bayes Estimate (5)\n"
        "Points Possible,,,,,10,,,0,\nAnn,1,A1,ann,A,8,4,,1,80\n"
    )
    assert read(text).warnings == (
        "grades.csv, cell G2: 'Essay' has scores but no points possible, so is at most a bonus. "
        "If it has any, give it 'points' in the policy.",
    )
    assert read(text, settled).warnings == ()


def test_canvas_work_that_is_marked_anonymously_is_pending_and_not_left_out():
    rows = "".join(f"S{k},{k},,s{k},A,8,N/A\n" for k in range(6))
    text = f"{CANVAS}HW (1),Exam (2)\nPoints Possible,,,,,10,90\n{rows}"
    assert scores(read(text))["0"] == [8, "pending"]
    assert "Exam" in refusal(text, final=True)


def test_a_fallback_id_never_collides_with_a_school_id():
    book = read(f"{CANVAS}HW (1)\nPoints Possible,,,,,10\nAnn,1,2,ann,A,8\nBo,2,,bo,A,9\n")
    assert scores(book) == {"2": [8], "bo": [9]}


@pytest.mark.parametrize("second", ["Bo,2,a1,bo", "Ann,1,,ann"])
def test_the_same_id_twice_is_an_error(second):
    text = f"{CANVAS}HW (1)\nPoints Possible,,,,,10\nAnn,1,A1,ann,A,8\n{second},A,9\n"
    assert "row 4: Has the same id as row 3" in refusal(text)


def test_a_year_in_brackets_does_not_make_a_plain_sheet_canvas():
    book = read("Student,ID,HW 1,Essay (2026)\nPoints Possible,,10,20\nAnn,1,8,15\n")
    assert items(book) == {"HW 1": 10, "Essay (2026)": 20}


def test_moodle_gives_groups_and_with_percentages_points():
    book = read(EXPORTS / "moodle_tab_real_and_percent.txt")
    assert items(book) == POINTS
    groups = [each.group for each in book.columns if each.role is Role.ASSIGNMENT]
    assert groups == [each["category"] for each in EXPECTED["items"]]
    assert "no points possible for: HW 1" in refusal(EXPORTS / "moodle.csv")


def test_moodle_does_not_take_points_from_rounded_percentages_that_fit_many():
    text = "First name,Surname,Email address,A (Real),A (Percentage)\nA,B,a@example.edu,{},{} %\n"
    assert items(read(text.format("10.00", "33.33"))) == {"A": 30}
    assert items(read(text.format("11.00", "100.00"))) == {"A": None}
    assert items(read(text.format("1.00", "0.67"))) == {"A": None}


def test_moodle_is_recognised_in_another_language():
    book = read(
        "Prénom,Nom,N°,Institution,Département,Adresse,Devoir : TP 1 (Brut),"
        "Devoir : TP 1 (Pourcentage),Total du cours (Brut),Dernier téléchargement\n"
        "Zoé,Roy,07,,,z@example.edu,15.00,75.00 %,15.00,1780000000\n"
        "Luc,Roy,08,,,l@example.edu,-,-,-,1780000000\n"
    )
    assert (items(book), scores(book)) == ({"TP 1": 20}, {"07": [15], "08": ["blank"]})
    assert book.students[0].email == "z@example.edu"


def test_spanish_moodle_says_real_too_and_its_total_is_still_no_item():
    book = read(
        "Nombre,Apellido(s),Dirección de correo,Examen:Redes (Real),Total del curso (Real)\n"
        "Inés,Núñez,i@example.edu,8.00,8.00\n"
    )
    assert (items(book), book.students[0].name) == ({"Redes": None}, "Inés Núñez")


GRADESCOPE = (
    "Name,SID,Email,HW,HW - Max Points,HW - Submission Time,HW - Lateness (H:M:S)\n"
    "Ann,1,a@example.edu,8,10,2026-02-10 01:04:00 -0500,225:07:30\n"
    "Bo,,b@example.edu,,10,2026-02-10 01:04:00 -0500,0:00:00\n"
    "Cy,3,c@example.edu,,10,,\n"
)


def test_gradescope_gives_lateness_and_tells_unmarked_work_from_missing():
    book = read(GRADESCOPE)
    assert scores(book) == {"1": [8], "b@example.edu": ["pending"], "3": ["blank"]}
    assert book.minutes_late.tolist() == [[225 * 60 + 7.5], [0], [0]]
    assert book.columns[0].has_lateness


def test_gradescope_points_that_differ_between_rows_are_an_error():
    assert "differ between students: 10, 12" in refusal(GRADESCOPE.replace(",10,,", ",12,,"))


def test_blackboard_reads_each_column_as_it_is_displayed():
    book = read(
        'Last Name,First Name,Username,"A [v2] [Total Pts: 1,500 Score] |1",'
        "B [Total Pts: 20 Percentage] |2,Note [Total Pts: 0 Text] |3,Total [Total Pts: 9] |4\n"
        "Lee,Ann,ann,1200.50,80.00,hello,9\n"
        "Lee,Bo,bo,Needs Grading(99.00),50%,,9\n"
        "Roy,Dr,roy_PreviewUser,1,1,,1\n"
    )
    assert items(book) == {"A [v2]": 1500, "B": 20}
    assert scores(book) == {"ann": [1200.5, 16], "bo": ["pending", 10]}


def test_brightspace_gives_weights_and_finds_an_exemption_in_the_scheme_column():
    book = read(
        "OrgDefinedId,Lab Points Grade <Numeric MaxPoints:10 Weight:25 Category:Lab Work "
        "CategoryWeight:40>,Lab Scheme Symbol,Sum Points Grade <Formula MaxPoints:10>,"
        "End-of-Line Indicator\n#01,8,B,8,#\n#02,,Exempt,,#\n"
    )
    assert scores(book) == {"01": [8], "02": ["excused"]}
    lab = book.columns[0]
    assert (lab.group, lab.group_weight, lab.weight) == ("Lab Work", 40, 25)


def test_brightspace_weighted_grades_alone_are_not_taken_for_points():
    text = "OrgDefinedId,Lab Weighted Grade <Numeric MaxPoints:10>,End-of-Line Indicator\n#1,2,#\n"
    assert "only its weighted grade" in refusal(text)


def test_classroom_gives_due_dates_and_may_be_translated():
    assert read(EXPORTS / "google_classroom.csv").columns[1].due == datetime.date(2026, 3, 5)
    book = read("姓,名,メール,宿題\n日付,,,2026/03/02\n点数,,,10\n山田,花子,h@example.edu,8\n")
    assert (items(book), scores(book)) == ({"宿題": 10}, {"h@example.edu": [8]})


def test_one_column_pasted_from_blackboard_leaves_a_plain_sheets_scores_as_scores():
    sheet = """ID,Student,HW 0,HW 1,HW 2,HW 3,Quiz [Total Pts: 20 Score] |2
Points Possible,,10,10,10,10,20
1,Ann Lee,8,8,8,8,10
2,Bo Ray,7,7,7,7,20
"""
    assert averages(sheet) == {"1": 70, "2": 80}  # 42 and 48 of 60
