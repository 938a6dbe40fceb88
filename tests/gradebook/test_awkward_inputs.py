"""Twenty inputs of kinds that have broken other grading tools."""

import csv
import datetime
from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, export_upload, grade, parse_policy, write_results
from tests.gradebook.reading import averages, items, read, refusal, saved, scores, workbook

CANVAS = "Student,ID,Section,HW (1)\n    Points Possible,,,{points}\n"


def rows_of(path):
    return list(csv.reader(Path(path).read_text(encoding="utf-8").splitlines()))


def test_quoted_thousands_stay_one_number():
    book = read(
        "Student,ID,Section,XP (1),Quiz (2)\n"
        'Points Possible,,,"2,000.00",10.00\n"Lee, Sam",7,A,"1,234.50",8.00\n'
    )
    assert (items(book), scores(book)) == ({"XP": 2000, "Quiz": 10}, {"7": [1234.5, 8]})
    copy = write_results(grade(book), "out", reports=False) / "grades.csv"
    assert scores(read(copy)) == {"7": [1234.5, 8]}


def test_an_assignment_may_have_final_grade_in_its_name():
    book = read(
        "Student,ID,Section,Final Grade Essay (12),Final Grade\nPoints Possible,,,10,\nA,7,A,8,B"
    )
    assert items(book) == {"Final Grade Essay": 10}


UPLOADED = "Student,ID,Section,HW (1),{} (9)\nPoints Possible,,,10,100\nAnn,7,A,7.5,\n"


def test_no_upload_goes_to_a_column_that_canvas_would_skip():
    results = grade(saved(UPLOADED.format("Bayesian Final Grade")), parse_policy("ignore: Bayes*"))
    with pytest.raises(BayesgradeError, match="Final Grade"):
        export_upload(results, "upload.csv", column="Bayesian Final Grade")


def test_an_upload_goes_only_to_the_column_made_for_it():
    export_upload(grade(saved(UPLOADED.format("Bayes Estimate"))), "upload.csv")
    assert rows_of("upload.csv")[0][-2:] == ["Section", "Bayes Estimate (9)"]


@pytest.mark.parametrize("cell", ["20\u3000", "20\xa0", "\u200b20", "２０", " 20 "])
def test_wide_and_unseen_spaces_are_not_part_of_a_score(cell):
    assert scores(read(CANVAS.format(points=20) + f"Ann,7,A,{cell}\n")) == {"7": [20]}


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_of_tied_scores_the_costlier_is_dropped_in_any_column_order(order):
    columns = [("A", "5", "5"), ("B", "10", "0"), ("C", "45", "0")]
    rows = zip(("ID", "Points Possible", "7"), *(columns[at] for at in order), strict=True)
    text = "\n".join(map(",".join, rows))
    assert averages(text, "categories: {All: {items: '*', drop_lowest: 1}}") == {"7": 33.33}


def test_with_both_drop_rules_we_match_canvas_and_say_so(bayesgrade):
    text = "ID,A,B,C,D\nPoints Possible,100,91,55,38\nx2,100,42,14,2\nx3,100,42,14,3\n"
    policy = "categories: {All: {items: '*', drop_lowest: 2, drop_highest: 1}}"
    assert averages(text, policy) == {"x2": 46.15, "x3": 7.89}
    said = bayesgrade("check", "grades.csv", "-p", saved(policy, "policy.yaml")).output
    assert "lower" in said.partition("drop_highest")[2]


@pytest.mark.parametrize("extra", ["", ",,,Manual Posting\n", ",,,Muted\n"])
def test_a_row_may_stand_above_points_possible(extra):
    text = f'Student,ID,Section,HW (1)\n{extra}    Points Possible,,,10.00\n"Lee, Sam",7,A,8.00'
    assert averages(text) == {"7": 80}


@pytest.mark.parametrize("identity", ["Identificador,Nombre", "Matrikel,Name", "学号,姓名"])
def test_sakai_is_read_by_position_whatever_its_language(identity):
    book = read(f'{identity},Auto-test [10]\nslee1,"Lee, Sam",8')
    assert (items(book), scores(book)) == ({"Auto-test": 10}, {"slee1": [8]})
    assert book.students[0].name == "Lee, Sam"


def test_a_decimal_comma_may_stand_in_a_heading():
    book = read('"Student ID";"Name";"HW [12,5]"\n"slee1";"Lee, Sam";"8,25"')
    assert (items(book), scores(book)) == ({"HW": 12.5}, {"slee1": [8.25]})


def test_a_byte_order_mark_hides_no_heading():
    book = read('\ufeffStudent,ID,Section,HW (1)\n"Núñez, Inés",7,A,8')
    assert (book.sheets[0].grid.rows[0][0], book.students[0].name) == ("Student", "Núñez, Inés")


def test_leading_zeros_tell_ids_apart():
    assert averages("ID,HW\nPoints Possible,10\n0000789,8\n789,3\n") == {"0000789": 80, "789": 30}
    rows = [["ID", "HW"], ["Points Possible", 10], ["0789", 9], [789, 8], [789, 3]]
    assert averages(workbook(rows, {"A4": "0000000"})) == {"0789": 90, "0000789": 80, "789": 30}


def test_namesakes_are_two_students_with_two_reports():
    results = grade(saved(CANVAS.format(points=10) + '"Lee, Sam",7,A,8\n"Lee, Sam",9,A,3\n'))
    assert results.traditional.tolist() == [80, 30]
    assert {page.stem for page in write_results(results).glob("reports/*")} == {"7", "9"}


def test_a_score_that_excel_made_a_date_or_a_hundredfold_is_named():
    rows = [["ID", "A", "B"], ["Points Possible", 30, 4], ["7", datetime.date(2026, 5, 22), 133]]
    said = refusal(workbook(rows))
    assert "cell B3 (7, A): '2026-05-22' is a date" in said
    assert "cell C3 (7, B): 133 out of 4" in said


def test_an_unquoted_comma_is_an_error():
    assert "row 2: Has 4 cells, but the header has 3" in refusal("id,XP,Quiz\n7,1,050.5,8")


def test_a_space_after_an_email_does_not_break_a_join():
    first = saved("Email,A\nPoints Possible,10\nslee1@example.edu,8\n", "a.csv")
    second = saved('Email,B\nPoints Possible,10\n"SLee1@example.edu ",6\n', "b.csv")
    assert averages([first, second]) == {"slee1@example.edu": 70}


def test_a_space_before_a_letter_does_not_hide_it():
    text = "Username,Essay\nPoints Possible,100\nslee1, B+"
    assert averages(text, "words: {B+: 88%}") == {"slee1": 88}


def test_a_semicolon_file_is_not_one_column():
    text = "name;email;HW\nSam Lee;slee1@example.edu;8,5"
    assert averages(text, "points: {HW: 10}") == {"slee1@example.edu": 85}


@pytest.mark.parametrize(("within", "average"), [("points", 55), ("equal", 75)])
def test_the_policy_says_whether_points_are_pooled(within, average):
    text = "ID,A,B\nPoints Possible,10,90\n7,10,45\n"
    assert averages(text, f"categories: {{All: {{items: '*', within: {within}}}}}") == {
        "7": average
    }


def test_a_marker_in_a_score_is_named_and_never_read_as_zero():
    said = refusal(CANVAS.format(points=10) + "Ann,7,A,8.5*\n")
    assert "cell D3 (Ann, HW): '8.5*' is not a score" in said
