"""A file as people save it reads like the clean one, or the message names the cause."""

import datetime

import pytest

from bayesgrade_xl import grade, write_results
from tests.gradebook.reading import averages, items, read, refusal, saved, scores

HEADER = "Name,ID,HW 1,HW 2,Final\n"
POINTS = "Points Possible,,10,10,50\n"
ANN, BO, CY = '"Lee, Ann",01,8.5,EX,40\n', "Bo Núñez,02,6,,45\n", "Cy Roy,03,9,7,30\n"
STUDENTS = ANN + BO + CY
CLEAN = HEADER + POINTS + STUDENTS
SCORES = {"01": [8.5, "excused", 40], "02": [6, "blank", 45], "03": [9, 7, 30]}


def separated(delimiter, mark="."):
    return CLEAN.replace(",", delimiter).replace(f"Lee{delimiter}", "Lee,").replace(".", mark)


SAME = {
    "title": "STAT 101, Fall, 2026\n\n" + CLEAN,
    "title block": "Name:,Dr Roy\nSection,A\n" + CLEAN,
    "groups above": ",,Homework,,Exams\n" + CLEAN,
    "groups in the header": "Name,ID,Homework,,Final\n,,HW 1,HW 2,\n" + POINTS + STUDENTS,
    "numbers under groups": ",,HW,,Exams\nName,ID,1,2,Final\n" + POINTS + STUDENTS,
    "points above": POINTS + HEADER + STUDENTS,
    "points below": HEADER + STUDENTS + "\n" + POINTS,
    "points as max": HEADER + "Max,,10,10,50\n" + STUDENTS,
    "points in words": HEADER + "Out of:,,/10,10 pts,(50)\n" + STUDENTS,
    "points in headings": "Name,ID,HW 1 (10 pts),HW 2 [10],Final /50\n" + STUDENTS,
    "weights and kinds": HEADER + "Weight,,10%,10%,80%\nCategory,,A,A,B\n" + POINTS + STUDENTS,
    "empty rows": HEADER + "\n" + POINTS + ANN + ",,,,\n  \n" + BO + CY + ",,,,\n\n",
    "statistics": CLEAN + "Class Average,,7.8,7,38\nMax,,9,7,45\nStd. Dev.,,1,0,6\nMean,,8,7,38\n",
    "average with summed ids": CLEAN + "Total,6,23.5,7,115\n",
    "unlabelled average": CLEAN + ",,7.83,7,38.33\n",
    "average in another language": CLEAN + "Keskiarvo,,7.83,7,38.33\n",
    "subheadings": HEADER + POINTS + "Section A\n" + ANN + "Section B\n" + HEADER + BO + CY,
    "footnotes": CLEAN + "\n* EX means excused\nPrepared by Dr Roy\n```\n",
    "test student": CLEAN + '"Student, Test",,1,1,1\n',
    "semicolons": separated(";", ","),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "hint for excel": "sep=;\r\n" + separated(";"),
    "spaces": " " + CLEAN.replace(",", ", ").replace('\n"', '\n "'),
    "old mac": CLEAN.replace("\n", "\r"),
    "trailing separators": HEADER + (POINTS + STUDENTS).replace("\n", ",\n"),
    "case": CLEAN.replace("Name,ID", "NAME,id").replace("EX", "Excused ").replace("Poss", "POSS"),
    "guarded ids": CLEAN.replace(",01,", ',="01",').replace(",02,", ",'02,"),
    "percent cells": CLEAN.replace("8.5", "85%").replace(",45", ",90 %"),
    "a stray decimal comma": CLEAN.replace("8.5", '"8,5"').replace(",6,", ",6.0,"),
    **{each: CLEAN.encode(each) for each in ("cp1252", "utf-16", "utf-8-sig")},
}


@pytest.mark.parametrize("change", SAME)
def test_it_reads_like_the_clean_file(change):
    book = read(SAME[change])
    assert (items(book), scores(book)) == ({"HW 1": 10, "HW 2": 10, "Final": 50}, SCORES)
    assert [each.name for each in book.students] == ["Lee, Ann", "Bo Núñez", "Cy Roy"]


@pytest.mark.parametrize("change", SAME)
def test_its_copy_reads_the_same_again(change):
    copy = write_results(grade(saved(SAME[change])), reports=False) / "grades.csv"
    assert scores(read(copy)) == SCORES
    assert len(read(copy).sheets[0].own_columns) == 9 + (change == "weights and kinds")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('"ID";"HW"\r\n"Points";"10"\r\n"é";"8,5"\r\n', "cp1252"),
        ("sep=;\nID;HW\nPoints;10\né;8.5\n", "utf-8-sig"),
        ('ID\tHW\rPoints\t10\r"a\tb"\t8\r', "utf-16"),
    ],
)
def test_the_copy_keeps_separator_quoting_newline_and_encoding(text, encoding):
    copy = write_results(grade(saved(text.encode(encoding))), reports=False) / "grades.csv"
    lines = zip(
        *(each.splitlines(True) for each in (copy.read_bytes().decode(encoding), text)), strict=True
    )
    for written, given in lines:
        assert written.startswith(given.rstrip("\r\n"))
        assert written.endswith(given[len(given.rstrip('"\r\n')) :].lstrip('"'))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("Bo N", '"Bo N'), "line 4: A quotation mark is never closed"),
        (CLEAN.replace('"Lee', "Lee"), "row 3: Has 6 cells"),
        (CLEAN.replace(",6,,45", ",6,5,7,"), "row 4: Has 6 cells"),
        (CLEAN[:-4], "row 5: Has 4 cells, but the header has 5. If the file was cut off"),
        (CLEAN + ",,5,5,5\n", "row 6: Has scores, but does not say whose"),
        (CLEAN + "Name,ID,Lab 1,Lab 2,Lab 3\n", "row 6: Starts a second table"),
        (CLEAN + "Out of,,10,10,60\n", "row 6: Gives other points possible than row 2"),
        (CLEAN.replace(",50", ",fifty"), "cell E2 (points for Final): 'fifty' is not a number"),
        (CLEAN.replace(",45", ",#REF!"), "cell E4 (Bo Núñez, Final): Holds the error #REF!"),
        (CLEAN.replace(",45", ",=40+5"), "formula with no stored value"),
        (CLEAN.replace(",45", ",4-May"), "is a date"),
        (CLEAN.replace(",45", ",4¹"), "'4¹' is not a score"),
        (CLEAN.replace(",45", ",-"), "'-' is not a score"),
        (CLEAN.replace(",45", ",nan"), "'nan' is not a score"),
        (CLEAN.replace(",45", ",45/60"), "points earned alone"),
        (CLEAN.replace("01", "1.2E+11").replace("02", "1.2E+11"), "has rounded the id"),
        ("Name,HW\nPoints,10\nSam Lee,8\nSam Lee,3\n", "Has the same name as row 3, and no id"),
        ("ID,HW,HW\nPoints,10,10\n1,8,8\n2,3,3\n", "Repeats the column 'HW'"),
        ("Wer,HW\n1,8\n", 'columns: {id: "Wer"}'),
        ("584711,8,9\n584712,7,5\n584713,6,9\n", "add a row of headings"),
        (HEADER, "No student follows"),
        ("", "Is empty"),
        (b"%PDF-1.7", "Is a PDF"),
        ("<html><table>", "Is a web page"),
        (CLEAN.replace("Bo Núñez", "Иванова Дарья").encode("cp1251"), "'CSV UTF-8'"),
        (CLEAN.replace("Bo Núñez", "王小雨").encode("gbk"), "UTF-8"),
    ],
)
def test_a_file_that_is_unclear_is_refused_with_its_cause(text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize("name", ["É", "Šimek", "João Peña Sääskiö", "O’Neil – €", "✓✓✓ ✗", "ศรีสุข"])
@pytest.mark.parametrize("others", [0, 3000])
def test_a_name_is_never_garbled_in_a_small_file_or_a_large_one(name, others):
    text = f"Name,HW\n{name},8\n" + "".join(f"S{k},8\n" for k in range(others))
    for encoding in ("utf-8", "utf-16", "cp1252"):
        if name == name.encode(encoding, "ignore").decode(encoding):
            assert read(text.encode(encoding)).students[0].name == name


@pytest.mark.parametrize(
    ("text", "policy", "score"),
    [
        ('ID,XP\nPoints,2000\n1,"1,234"\n2,8.5\n', "", 1234),
        ("ID;XP\nPoints;2000\n1;1.234\n2;8,5\n", "", 1234),
        ("ID;XP\nPoints;2000\n1;1,234\n2;8,5\n", "", 1.234),
        ("ID,XP\nPoints,2000\n1,1.234\n", "", 1.234),
        ("ID;XP\nPoints;2000\n1;1 234,5\n", "", 1234.5),
        ("ID;XP\nPoints;2000\n1;1,234\n", "decimal: comma", 1.234),
        ("ID;XP\nPoints;2000\n1;1,234\n", "decimal: dot", 1234),
    ],
)
def test_other_numbers_or_the_policy_settle_a_thousands_mark(text, policy, score):
    assert scores(read(text, policy))["1"] == [score]


@pytest.mark.parametrize(
    "text", ['ID,XP\nPoints,2000\n1,"1,234"\n', "ID;XP\nPoints;2000\n1;1.234\n"]
)
def test_a_thousands_mark_is_never_guessed(text):
    assert "can be read two ways" in refusal(text)


@pytest.mark.parametrize(
    "name", ["Max", "Min (she/her)", '"Low, Min"', "Sophea Mean", "STD 001", "=1+1"]
)
@pytest.mark.parametrize("at", range(3))
def test_a_student_whose_name_looks_like_a_label_is_still_a_student(name, at):
    rows = ["Ann,8,4", "Bo,5,9"]
    rows.insert(at, f"{name},9,4")
    assert averages("\n".join(["Name,A,B", "Points Possible,10,10", *rows]))[name.strip('"')] == 65


def test_a_student_without_scores_or_without_an_id_is_still_a_student():
    assert list(averages(CLEAN + "Di Worth,,5,6,5\nWorth,04,,,\n,05,,,\n"))[3:] == [
        "Di Worth",
        "04",
        "05",
    ]
    assert list(averages("Name,A\nPoints,10\nAnn,8\nBo de la Cruz,\n")) == ["Ann", "Bo de la Cruz"]


def test_a_sheet_of_names_alone_tells_its_labels_from_its_students():
    assert averages("Name,Grade\nPoints,10\nMax,8\n") == {"Max": 80}
    text = "Name,A\nPoints,10\nAnn,8\nStudent 2001,\nAverage (n=1),8\nNumber graded,1\n"
    assert list(averages(text)) == ["Ann", "Student 2001"]


def test_percentages_need_no_points_unless_the_other_columns_have_them():
    assert averages("ID,A,B\n1,80%,60%\n") == {"1": 70}
    assert "Turnout: suggested ignore" in refusal("ID,A,Turnout\nPoints Possible,10,\n1,8,60%\n")


def test_the_policy_names_unusual_identity_columns_and_the_note():
    text = "Klasse 7\nWer,Nr,HW,Hinweis\nPoints,,10,\nAnn,07,8, Well done \n"
    book = read(text, "columns: {name: wer, id: Nr}\nnote_column: Hinweis")
    assert (book.students[0][:2], book.notes) == (("07", "Ann"), ("Well done",))
    assert "Did you mean 'Hinweis'?" in refusal(text, "columns: {id: Nr}\nnote_column: Hinwies")


@pytest.mark.parametrize(
    ("header", "cells", "student"),
    [
        ("Vorname,Name", "Ann,Lee", ("Ann Lee", "Ann Lee")),
        ("Name,First Name,E-Mail", "Ann Lee,Ann,a@example.edu", ("a@example.edu", "Ann Lee")),
        ("#,Student,Name", "1,S7,Ann", ("S7", "Ann")),
        ("Student No.,Last,First", "7.0,Lee,Ann", ("7", "Ann Lee")),
        ("", "Ann", ("Ann", "Ann")),
    ],
)
def test_identity_columns_have_many_usual_headings(header, cells, student):
    assert read(f"{header},HW [10]\n{cells},8\n").students[0][:2] == student


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        ("2026-03-04,", datetime.date(2026, 3, 4)),
        ("4 Mar 2026,", datetime.date(2026, 3, 4)),
        ("3/4/2026,3/14/2026", datetime.date(2026, 3, 4)),
        ("3/4/26,14/4/26", datetime.date(2026, 4, 3)),
        ("3/4/2026,5/4/2026", None),
    ],
)
def test_due_dates_are_read_but_never_guessed(dates, first):
    assert read(f"ID,A,B\nDue,{dates}\nPoints,10,10\n1,8,8\n").columns[0].due == first
