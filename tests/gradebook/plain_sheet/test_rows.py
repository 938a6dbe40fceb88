"""What stands around the class is no student, and no student is lost."""

import pytest

from bayesgrade_xl import draft_policy
from tests.gradebook.reading import averages, refusal, saved

ROWS = (
    ("Name", "ID", "HW 1,HW 2,Exam"),
    ("Points Possible", "", "10,10,100"),
    ("Ann Lee", "1", "8,9,80"),
    ("Bo Roy", "2", "6,7,70"),
    ("Cy Wu", "3", "10,,95"),
)
# Out of 120. One more blank in HW 2 would reopen it, and give Cy 95.45.
AVERAGES = [80.83, 69.17, 87.5]


def sheet(has_ids, below="", above=""):
    """In the added rows, `|` stands for the column of ids."""
    lines = [",".join(row if has_ids else row[::2]) + "\n" for row in ROWS]
    text = "".join([*lines[:2], above, *lines[2:], below])
    return text.replace("|", ",," if has_ids else ",")


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize(
    "below",
    [
        "\nWeights\nHomework|0.4,,\nExam|0.6,,\n",
        "Weights\nReading Logs|0.4,,\nExam|0.6,,\n",
        "\nCategory,Weight\nReading Logs,10%\nHomework,40%\nExams,50%\n",
        "\n\nGrading scale\nA,90\nB,80\nC-,70\n",
        "\nA,90-100\nB,80-89\n\nNotes:\nAnn was ill\nCurve|,,5\n",
        "Average excl. zeros|8,8,82\n# submitted|3,2,3\n",
        "Pass rate|67%,67%,67%\nStd Error|1,1,7\n",
        "Mon average|7,8,75\nBelow 60%|0,0,0\nCount|3,2,3\n",
    ],
)
def test_notes_and_statistics_below_the_class_change_no_grade(has_ids, below):
    assert list(averages(sheet(has_ids, below), "by_points: true").values()) == AVERAGES


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("above", ["Week|1,2,3\n", "Answer Key|10,10,100\n", "Chapter|4,,\n"])
def test_a_labelled_row_above_the_class_is_no_student(has_ids, above):
    text = sheet(has_ids, above=above)
    assert list(averages(text, draft_policy(saved(text), yes=True).text).values()) == AVERAGES


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize(
    "label", ["Max points", "Total Possible", "Max Possible Score", "Pts Poss."]
)
def test_the_row_of_points_has_many_labels(has_ids, label):
    assert list(averages(sheet(has_ids).replace("Points Possible", label)).values()) == AVERAGES


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("name", ["Di Worth", "An Key", "Kim Min-jun", "Ali al-Farsi", "li wei"])
@pytest.mark.parametrize("row", ["{}|5,5,50\n", "\n{}|5,5,50\n", "{}|5,,\n", "{}|,,\n"])
def test_a_student_who_lacks_an_id_is_not_lost(has_ids, name, row):
    assert list(averages(sheet(has_ids, row.format(name))))[3:] == [name]


def test_a_student_with_an_id_is_one_wherever_they_stand():
    below = "\nTransfer students\nDi Worth,4,5,,\n\nNotes\nEd Fox,0005,,,\n"
    assert list(averages(sheet(True, below)))[3:] == ["4", "0005"]


@pytest.mark.parametrize(
    ("has_ids", "below"),
    [(True, "\nClickers|5,,\n"), (True, "Needs help|1,1,0\n"), (False, "Needs help|1,1,0\n")],
)
def test_a_row_that_may_or_may_not_be_a_student_stops_the_run(has_ids, below):
    assert "Is this row a student's?" in refusal(sheet(has_ids, below))


@pytest.mark.parametrize(
    "title",
    [
        "STAT 101\nInstructor,Email,Section\nDr X,x@example.edu,2\n\n",
        "Name,Email,Username,Room\nDr X,x@example.edu,drx,214\n",
        "Name:,Dr X,Email:,x@example.edu\nCourse:,Biology,Section:,2\n",
    ],
)
def test_a_table_about_the_course_is_not_the_header(title):
    assert list(averages(title + sheet(False)).values()) == AVERAGES


def test_a_british_mark_sheet_is_read():
    text = "Candidate No.,Surname,Forename,Essay,Exam\nOut of,,,10,100\n001,Lee,Ann,8,80\n"
    assert averages(text) == {"001": 80}
