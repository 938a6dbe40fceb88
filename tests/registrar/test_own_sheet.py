"""The sheet for a registrar, against grades that are worked by hand."""

import csv
from pathlib import Path

import openpyxl
import pytest

from bayesgrade_xl import BayesgradeError, export_registrar, grade, parse_policy

BOOK = """\
Student,ID,Section,HW 1,HW 2,Exam
Points Possible,,,10,10,80
Ana Ruiz,007,A,9,8,76
Ben Cole,008,A,7,6,0
Cy Dunn,009,B,5,,
=Di Eze,010,B,8,8,56
Ed Fox,011,B,6,6,
Flo Gill,012,B,,,
"""
POLICY = """\
official: traditional
round: 1
letters: {A: 90, B: 80, C: 70, F: 0}
tracks: {pass-fail: {letters: {P: 70, NP: 0}}}
due: {HW 1: 2026-09-10, HW 2: 2026-10-10, Exam: 2026-12-10}
"""
ADJUSTMENTS = """\
- {student: 009, withdrawn: true}
- {student: 010, track: pass-fail}
- {student: 011, letter: I}
- {student: 055, excuse: HW 1}
- {student: 055, withdrawn: true}
"""


def rows_of(name):
    return list(csv.reader(Path(name).read_text(encoding="utf-8-sig").splitlines()))


def test_everyone_has_a_letter_or_a_mark_and_those_who_fail_their_last_work(graded):
    export_registrar(graded(BOOK, POLICY, ADJUSTMENTS, final=True), "out.csv")
    assert rows_of("out.csv") == [
        ["ID", "Name", "Section", "Grade", "Score", "Last Work", "Last Work Date"],
        ["007", "Ana Ruiz", "A", "A", "93.0", "", ""],
        ["008", "Ben Cole", "A", "F", "13.0", "HW 2", "2026-10-10"],
        ["009", "Cy Dunn", "B", "W", "", "", ""],
        ["010", "'=Di Eze", "B", "P", "72.0", "", ""],
        ["011", "Ed Fox", "B", "I", "12.0", "", ""],
        ["012", "Flo Gill", "B", "F", "0.0", "None", ""],
        ["055", "", "", "W", "", "", ""],
    ]


def test_a_workbook_keeps_ids_and_names_as_text_and_scores_on_the_scale(graded):
    policy = "official: traditional\ngrade_out_of: 20\nletters: {Pass: 10, Fail: 0}"
    export_registrar(graded(BOOK, policy, final=True), "out.xlsx")
    row = openpyxl.load_workbook("out.xlsx").active[5]
    assert [cell.value for cell in row[:5]] == ["010", "=Di Eze", "B", "Pass", 14.4]
    assert [cell.data_type for cell in row[:2]] == ["s", "s"]


def test_provisional_grades_are_refused_unless_they_are_asked_for(bayesgrade):
    Path("g.csv").write_text("Name,ID,HW 1,Exam\nPoints Possible,,10,90\nAna Ruiz,1,9,\n")
    run = bayesgrade("export", "registrar", "g.csv", "-o", "out.csv")
    assert run.exit_code == 1 and not Path("out.csv").exists()
    assert all(each in run.output for each in ("Exam", "--final", "--provisional"))
    run = bayesgrade("export", "registrar", "g.csv", "-o", "out.csv", "--provisional")
    assert run.exit_code == 0 and "provisional" in run.output


def test_the_open_work_of_a_student_with_an_incomplete_holds_up_nobody(graded):
    book = "Name,ID,Exam\nPoints Possible,,100\nAna Ruiz,1,95\nBen Cole,2,late\n"
    results = graded(book, "words: {late: pending}", "- {student: 2, letter: I}")
    assert [each.grade for each in export_registrar(results, "out.csv").records] == ["A", "I"]


def test_the_last_work_goes_by_when_it_was_handed_in(graded):
    headings = [f"HW {n},HW {n} - Max Points,HW {n} - Submission Time" for n in (1, 2)]
    book = f"Name,SID,{','.join(headings)}\n"
    book += "Ana Ruiz,1,0,10,2026-11-20 09:00:00 -0500,2,10,2026-10-01 09:00:00 -0500\n"
    export_registrar(graded(book, final=True), "out.csv")
    assert rows_of("out.csv")[1][-2:] == ["HW 1", "2026-11-20"]


def test_a_term_has_its_own_grades_and_last_work(graded):
    policy = (
        POLICY + "terms: {Q1: {items: HW 1, weight: 50}, Q2: {items: [HW 2, Exam], weight: 50}}"
    )
    export_registrar(graded(BOOK, policy, term="Q1", final=True), "out.csv")
    assert rows_of("out.csv")[5][3:6] == ["F", "60.0", "HW 1"]


def test_a_withdrawn_student_whom_no_file_has_is_named(graded):
    assert any("055" in each for each in graded(BOOK, POLICY, ADJUSTMENTS).warnings)


@pytest.mark.parametrize("typed", ["7", "Ana Ruiz", "ruiz"])
def test_a_withdrawal_that_is_meant_for_a_student_in_the_class_stops_the_run(graded, typed):
    with pytest.raises(BayesgradeError, match="is no student"):
        graded(BOOK, POLICY, f"- {{student: {typed}, withdrawn: true}}")


def test_another_file_is_never_replaced(graded):
    Path("out.csv").write_text("my notes")
    with pytest.raises(BayesgradeError, match="Exists already"):
        export_registrar(graded(BOOK, final=True), "out.csv")


def test_an_undated_exam_in_another_file_may_be_the_last_work():
    homework = "Name,SID,HW 1,HW 1 - Max Points,HW 1 - Submission Time\n"
    homework += (
        "Ana Ruiz,1,2,10,2026-09-18 09:00:00 -0500\nBen Cole,2,3,10,2026-09-17 09:00:00 -0500"
    )
    Path("homework.csv").write_text(homework)
    Path("exams.csv").write_text("Name,ID,Final\nPoints Possible,,100\nAna Ruiz,1,40\nBen Cole,2,")

    def exported(policy):
        results = grade(["exams.csv", "homework.csv"], parse_policy(policy), final=True)
        notes = export_registrar(results, "out.csv").notes
        return [row[-2:] for row in rows_of("out.csv")[1:]], " ".join(notes)

    last, notes = exported("")
    assert last == [["HW 1 or Final", ""], ["HW 1", "2026-09-17"]]
    assert "Ana Ruiz" in notes and "'due'" in notes and "Ben Cole" not in notes
    last, notes = exported("due: {Final: 2026-12-10}")
    assert (last, notes) == ([["Final", "2026-12-10"], ["HW 1", "2026-09-17"]], "")
