"""Two courses never silence each other's mail, and one course is never mailed twice."""

from pathlib import Path

import openpyxl
import pytest

from bayesgrade_xl import BayesgradeError, grade, parse_policy, prepare_email, write_results
from tests.mail.conftest import ANA, BEN, CLASS, CY, EVERYONE, TEACHER, written

PUPILS = [f"p{number:02d}@example.edu" for number in range(12)]
PATTERN = ["--address", "{login}@example.edu"]


def subject(equal=12):
    """The first `equal` pupils have the same scores in every subject."""
    rows = [
        [f"Pupil {n}", f"{n + 1}", address, *(30 + 3 * n + k + 9 * (n >= equal) for k in range(3))]
        for n, address in enumerate(PUPILS)
    ]
    return [["Name", "ID", "Email", "T1 /100", "T2 /100", "T3 /100"], *rows]


def as_csv(rows):
    return "\n".join(",".join(map(str, row)) for row in rows)


def canvas(first_id, second="HW 2"):
    return f"""\
Student,ID,SIS User ID,SIS Login ID,Section,HW 1 ({first_id}),{second} ({first_id + 1})
    Points Possible,,,,,10,10
"Ruiz, Ana",501,001,ana,A,9,8
"Cole, Ben",502,002,ben,A,7,6
"Dorn, Cy",503,003,cy,A,5,4
"""


@pytest.mark.parametrize("equal", [6, 8, 10])
def test_the_run_asks_when_part_of_a_class_has_equal_scores_in_two_subjects(
    mailed, send, server, equal
):
    maths, science = as_csv(subject()), as_csv(subject(equal))
    mailed(maths, name="maths")
    result = send(written(science, name="science"))
    assert "--separate" in result.output
    assert '--formerly "maths"' in result.output
    assert (result.exit_code, server.recipients) == (1, [])
    assert mailed(science, name="science", words=["--separate"]) == PUPILS
    for gradebook, name in [(maths, "maths"), (science, "science"), (maths, "maths (1)")]:
        assert send(written(gradebook, name=name)).exit_code == 0
    fixed = science.replace(",30,31,", ",30,35,")
    assert mailed(fixed, name="science (1)") == PUPILS[:1]
    assert send("maths-bayes").exit_code == 0
    assert server.take() == []


def test_the_answer_that_it_is_one_course_is_given_once(mailed, send):
    mailed(as_csv(subject()), name="monday")
    regraded = as_csv(subject(6))
    assert mailed(regraded, name="friday", words=["--formerly", "monday"]) == PUPILS[6:]
    assert "12 already sent" in send(written(regraded, name="saturday")).output


def test_the_api_asks_too(mailed, server):
    mailed(as_csv(subject()), name="maths")
    folder = written(as_csv(subject(6)), name="science")
    with pytest.raises(BayesgradeError, match="not clear whether"):
        prepare_email(folder)
    mailing = prepare_email(folder, separate=True, sender=TEACHER, smtp=server.address)
    assert len(mailing.send().sent) == 12


@pytest.mark.parametrize("policy", ["", "course: Year 4"])
def test_one_file_name_or_one_policy_for_two_subjects_silences_nobody(mailed, send, policy):
    mailed(as_csv(subject()), policy)
    assert "--separate" in send(written(as_csv(subject(6)), policy)).output


def test_full_marks_in_both_subjects_do_not_make_them_one(mailed, send):
    full_marks = CLASS.replace("9,8,91", "10,10,100").replace("7,6,72", "10,10,100")
    full_marks = full_marks.replace("5,10,63", "10,10,100")
    mailed(full_marks, name="art")
    assert "--separate" in send(written(full_marks, name="music")).output
    assert "3 already sent" in send(written(full_marks, name="art")).output


def test_two_sheets_of_one_workbook_are_not_taken_for_one_course(send):
    book = openpyxl.Workbook()
    for name in ("Maths", "Science"):
        sheet = book.create_sheet(name)
        for row in subject():
            sheet.append(row)
    book.save("year.xlsx")
    outputs = [
        send(write_results(grade("year.xlsx", parse_policy(f"sheet: {name}", Path("p"))), name))
        for name in ("Maths", "Science")
    ]
    assert "Sent: 12" in outputs[0].output
    assert "--separate" in outputs[1].output


def test_nothing_is_asked_when_the_answer_would_change_nothing(mailed):
    mailed(as_csv(subject()), name="monday")
    header, *rows = subject()
    curved = [header, *([*row[:-1], row[-1] + 5] for row in rows)]
    assert mailed(as_csv(curved), name="friday") == PUPILS


def test_a_few_corrections_under_a_new_name_raise_no_question(mailed):
    rows = subject()
    mailed(as_csv(rows), name="monday")
    for row in rows[1:5]:
        row[-1] += 1
    assert mailed(as_csv(rows), name="friday") == PUPILS[:4]


@pytest.mark.parametrize("policy", ["", "course: STAT 101"])
def test_other_assignment_ids_are_another_course_whatever_the_scores(mailed, policy):
    assert mailed(canvas(11), policy, "lecture", words=PATTERN) == EVERYONE
    assert mailed(canvas(21), policy, "lab", words=PATTERN) == EVERYONE
    assert mailed(canvas(11), policy, "lecture (1)", words=PATTERN) == []


def test_the_same_assignment_ids_are_one_course_however_many_were_regraded(mailed):
    mailed(canvas(11), name="monday", words=PATTERN)
    regraded = canvas(11).replace("9,8", "9,9").replace("7,6", "7,7")
    assert mailed(regraded, name="friday", words=PATTERN) == [ANA, BEN]


def test_a_new_title_on_the_same_assignments_is_asked_about(mailed, send):
    mailed(canvas(11), "course: Algbra", words=PATTERN)
    folder = written(canvas(11), "course: Algebra")
    assert send(folder, *PATTERN).exit_code == 1
    assert "3 already sent" in send(folder, *PATTERN, "--formerly", "Algbra").output


def test_an_assignment_that_is_renamed_in_the_lms_mails_nobody(mailed):
    mailed(canvas(11), name="monday", words=PATTERN)
    assert mailed(canvas(11, "HW 2: Tables"), name="friday", words=PATTERN) == []


@pytest.mark.parametrize("declared", ["{Test: Exam}", "{Exam: Test}"])
def test_a_declared_rename_mails_nobody(mailed, declared):
    mailed(name="monday")
    renamed, policy = CLASS.replace("Exam", "Test"), f"same_item: {declared}"
    assert mailed(renamed, policy, "friday") == []
    assert mailed(renamed.replace("10,63", "10,64"), policy, "saturday") == [CY]


@pytest.mark.parametrize("policy", ["", "course: STAT 101"])
@pytest.mark.parametrize(
    "people",
    [
        ['"Ruiz, Ana",L1', '"Cole, Ben",L2', '"Dorn, Cy",L3'],
        ["Ruiz Ana,003", "Cole Ben,001", "Dorn Cy,002"],
        ["Ana M. Ruiz,L1", "Benjamin Cole,L2", "C. Dorn,L3"],
    ],
)
def test_new_ids_and_new_spellings_together_mail_nobody(mailed, send, server, policy, people):
    mailed(CLASS, policy, "monday")
    export = CLASS
    for old, new in zip(["Ana Ruiz,001", "Ben Cole,002", "Cy Dorn,003"], people, strict=True):
        export = export.replace(old, new)
    assert "3 already sent" in send(written(export, policy, "friday")).output
    assert server.take() == []


@pytest.mark.parametrize(("policy", "second"), [("", "maths"), ("course: Year 5", "science")])
def test_one_quiz_on_which_half_the_class_has_full_marks_silences_nobody(
    mailed, send, policy, second
):
    def quiz(*scores):
        rows = [[f"Pupil {n}", n + 1, PUPILS[n], score] for n, score in enumerate(scores)]
        return as_csv([["Name", "ID", "Email", "Quiz /100"], *rows])

    mailed(quiz(100, 100, 100, 100, 61, 72, 83, 94), policy, "maths")
    science = quiz(100, 100, 100, 100, 90, 55, 88, 70)
    assert "--separate" in send(written(science, policy, second)).output
    assert mailed(science, policy, second, words=["--separate"]) == PUPILS[:8]
