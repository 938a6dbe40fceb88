"""An LMS's export says who is in the class."""

import pytest

from bayesgrade_xl import export_registrar, grade, parse_policy
from tests.gradebook.reading import averages, read, refusal, saved

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (901)
    Points Possible,,,,,10
"Ruiz, Ana",51,1001,aruiz,A,9
"Cole, Benjamin",52,1002,bcole,A,7
"""
GRADESCOPE = "Name,SID,HW,HW - Max Points,HW - Submission Time\nAna Ruiz,1001,8,10,\n"
BEN = "Benjamin Cole,1002,6,10,\n"
DROPPED = "Cy Dunn,1003,,10,\nDi Eze,1004,,10,\nEd Fox,1005,oops,10,2026-09-01 09:00:00 -0500\n"


def files(gradescope):
    return [saved(gradescope, "gradescope.csv"), saved(CANVAS, "canvas.csv")]


def test_those_who_dropped_are_named_once_get_no_grade_and_keep_nothing_open():
    results = grade(files(GRADESCOPE + BEN + DROPPED))
    assert [each.id for each in results.students] == ["1001", "1002"]
    assert results.traditional.tolist() == [85, 65] and not results.provisional
    assert [" ".join(results.warnings).count(name) for name in ("Cy Dunn", "Ed Fox")] == [1, 1]
    assert grade(files(GRADESCOPE + BEN + DROPPED), final=True).final


def test_their_scores_close_nothing():
    others = "".join(f"Pat {name},{2000 + at},5,10,\n" for at, name in enumerate("ABCDEFGH"))
    unmarked = (GRADESCOPE + BEN).replace(",8,", ",,").replace(",6,", ",,")
    assert averages(files(unmarked + others)) == {"1001": 90, "1002": 70}


def test_their_adjustments_stop_nothing_and_a_withdrawal_gives_a_w():
    saved("- {student: 1003, excuse: HW}\n- {student: 1004, withdrawn: true}", "a.yaml")
    results = grade(files(GRADESCOPE + BEN + DROPPED), parse_policy("adjustments: a.yaml"))
    records = export_registrar(results, "out.csv").records
    assert [(each.student.name, each.grade) for each in records[2:]] == [("Di Eze", "W")]


@pytest.mark.parametrize(
    "row",
    [
        "Benjamin Cole,1020",
        "Ben Cole,7777",
        "Benjamin Coel,7777",
        "Benny Cole,1020",
        ",102",
        ",01002",
    ],
)
def test_a_mistyped_id_stops_the_run(row):
    message = refusal(files(f"{GRADESCOPE}{row},6,10,\n"))
    assert "1002" in message and "no row in this file" in message


def test_a_student_who_joined_is_not_taken_for_one_who_left():
    results = grade(files(GRADESCOPE + "Cy Dunn,1003,6,10,\n"))
    assert results.traditional.tolist() == [85, 70] and results.provisional
    assert any("no row for 1 student: Cole, Benjamin" in each for each in results.warnings)


def test_a_section_with_a_file_of_its_own_stays_in_the_class():
    other = saved("Name,Student ID,Quiz\nPoints Possible,,10\nCy Dunn,1003,5\n", "b.csv")
    assert averages([saved(CANVAS), other]) == {"1001": 90, "1002": 70, "1003": 50}


def test_without_an_lms_everyone_with_scores_is_in_the_class():
    own = saved("Name,Student ID,Quiz\nPoints Possible,,10\nAna Ruiz,1001,5\n", "own.csv")
    assert len(read([own, saved(GRADESCOPE + BEN)]).students) == 2
