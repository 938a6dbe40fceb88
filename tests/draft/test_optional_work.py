"""An unedited draft makes nobody owe a retake or extra credit."""

from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, draft_policy, grade, parse_policy
from tests.draft.test_init import canvas_with


def sheet(third, *scores, exam="Exam 1"):
    """Everyone has 85 on the homework and 65 on the exam, which is 75."""
    rows = (f"Pupil{k} Lee,{k},85,65,{score}\n" for k, score in enumerate(scores))
    return f"Name,ID,HW 1 /100,{exam} /100,{third}\n" + "".join(rows)


@pytest.mark.parametrize(
    ("exam", "retake"),
    [
        ("Exam 1", "Exam 1 Retake"),
        ("Exam 1", "Resit: exam1"),
        ("Exam 1", "Exam 1 (make-up)"),
        ("Exam 1: Limits", "Exam 1 Redo"),
        ("Midterm Exam", "Midterm Retest"),
    ],
)
def test_a_retake_counts_only_if_it_is_higher(drafted, exam, retake):
    draft, results = drafted(sheet(f"{retake} /100", "", 50, 95, 75, 75, exam=exam))
    assert results.traditional.tolist() == [75, 75, 90, 80, 80]
    assert "guessed" in next(line for line in draft.text.splitlines() if "by:" in line)


def test_a_retake_of_exam_1_leaves_exam_10_alone(drafted):
    text = "ID,Exam 1 /10,Exam 10 /10,Exam 1 Retake /10,Exam 1 Retake 2 /10\na,6,2,7,8\nb,6,2,,\n"
    assert drafted(text)[1].traditional.tolist() == [50, 40]


@pytest.mark.parametrize("name", ["Extra Credit", "HW 1 Bonus", "Bonus Quiz"])
def test_extra_credit_adds_points_and_a_blank_costs_nothing(drafted, name):
    _, results = drafted(sheet(f"{name} /10", "", 4, 10, 10, 10))
    assert results.traditional.tolist() == [75, 77, 80, 80, 80]


def test_a_retake_that_names_no_single_item_is_asked_about():
    Path("g.csv").write_text("ID,Exam 1 /10,Exam 2 /10,Makeup Exam /10\na,8,8,\nb,8,,7\n")
    text = draft_policy("g.csv").text
    with pytest.raises(BayesgradeError, match="Makeup Exam: TODO"):
        parse_policy(text)
    answered = text.replace(": TODO", ": retake of Exam 2")
    assert grade("g.csv", parse_policy(answered), final=True).traditional.tolist() == [80, 75]


@pytest.mark.parametrize("name", ["Makeup Design", "Exam 2 (with bonus)", "Exam 2 after retake"])
def test_required_work_with_such_a_word_in_its_name_still_counts(drafted, name):
    assert drafted(sheet(f"{name} /100", 30, 90))[1].traditional.tolist() == [60, 80]


def test_the_totals_of_the_lms_outweigh_a_name(drafted):
    text = "Student,ID,SIS Login ID,Section,Exam 1 (1),Exam 1 Retake (2),"
    text += (
        "Exams Current Score,Current Score\nPoints Possible,,,,100,100,(read only),(read only)\n"
    )
    draft, results = drafted(text + "A,1,a,S,80,60,70,70\nB,2,b,S,50,90,70,70\nC,3,c,S,9,1,5,5\n")
    assert results.traditional.tolist() == [70, 70, 5]
    assert any("everyone owes: Exam 1 Retake" in note for note in draft.notes)


def test_a_group_with_its_own_share_of_the_course_stays(drafted):
    _, results = drafted(canvas_with(["Bonus"], ["Exam"]))
    assert results.traditional.tolist() == [70, 70, 35, 41]
