"""Files are joined on id, login or email, and nothing is doubled, chosen or dropped unsaid."""

from itertools import permutations

import pytest

from tests.gradebook.reading import EXPORTS, averages, items, read, refusal, saved, scores, workbook


def files(*texts):
    return [saved(text, f"{name}.csv") for name, text in zip("abc", texts, strict=False)]


HOMEWORK = "Name,ID,HW 1\nPoints Possible,,10\nAnn Lee,1,8\nBo Roy,2,6\n"


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_roster_links_ids_to_emails_in_any_order(order):
    exam = "Email,Exam\nPoints Possible,10\nbo@example.edu,4\nann@example.edu,10\n"
    roster = "ID,Email,Year\n1,ann@example.edu,2\n2,bo@example.edu,3\n3,cy@example.edu,1\n"
    paths = files(HOMEWORK, exam, roster)
    book = read([paths[at] for at in order])
    assert {each.id: each.email for each in book.students} == {
        "1": "ann@example.edu",
        "2": "bo@example.edu",
    }
    assert averages([paths[at] for at in order]) == {"1": 90, "2": 50}
    assert book.warnings == ("c.csv: Lists 1 student with no row of scores: 3. They get no grade.",)


@pytest.mark.parametrize("other", ["gradescope.csv", "sakai.csv", "blackboard_ultra.csv"])
def test_the_same_class_from_two_systems_counts_once(other):
    alone = read(EXPORTS / "canvas_weighted.csv")
    book = read([EXPORTS / "canvas_weighted.csv", EXPORTS / other])
    assert items(book) == items(alone)
    assert scores(book)["0023456"] == scores(alone)["0023456"]
    assert "count once: HW 1, HW 2" in book.warnings[0]
    assert book.columns[0].has_lateness == (other == "gradescope.csv")


def test_a_score_in_one_file_fills_a_blank_in_another_and_keeps_its_place():
    paths = files(HOMEWORK.replace(",6", ","), "ID,hw01\nPoints Possible,10\n1,80%\n2,7\n")
    book = read(paths)
    assert scores(book) == {"1": [8], "2": [7]}
    assert book.place(1, 0) == "b.csv, cell B4 (Bo Roy, HW 1)"


def test_files_that_disagree_are_refused_until_the_policy_chooses():
    paths = files(HOMEWORK, "ID,HW 1\nPoints Possible,10\n1,8\n2,7\n")
    said = refusal(paths)
    assert "Bo Roy (2) on HW 1 has 6 in a.csv and 7 in b.csv" in said
    assert "prefer: b.csv" in said
    assert averages(paths, 'ignore: ["HW 1 in a.csv"]') == {"1": 80, "2": 70}
    assert averages(paths, 'ignore: ["* in b.csv"]') == {"1": 80, "2": 60}
    assert "out of 10 and the other out of 20" in refusal(
        files(HOMEWORK, HOMEWORK.replace("10", "20"))
    )


def test_an_item_under_two_names_is_given_away_by_its_scores():
    rows = "".join(f"{k},{k + 2}\n" for k in range(6))
    paths = files(f"ID,Set A\nPoints,10\n{rows}", f"ID,Homework 1\nPoints,10\n{rows}")
    assert "would count twice" in refusal(paths)
    assert averages(paths, "ignore: Set A")["0"] == 20


def test_a_student_who_is_absent_from_a_file_is_reported_and_not_zeroed():
    paths = files(HOMEWORK, "Name,ID,Exam\nPoints Possible,,90\nAnn Lee,1,72\nCy,3,45\n")
    assert averages(paths, "missing: zero") == {"1": 80, "2": 60, "3": 50}
    first, second = read(paths).warnings
    assert "a.csv: Has no row for 1 student: Cy (3). Their scores there are pending" in first
    assert "b.csv: Has no row for 1 student: Bo Roy (2)" in second
    assert "b.csv (Bo Roy, Exam)" in refusal(paths, final=True)
    assert averages(paths, "words: {not in file: 0}", final=True)["2"] == 6


def test_an_empty_stand_in_column_does_not_zero_a_student_whom_the_real_one_lacks():
    book = read(files("ID,Exam\nPoints,90\n1,\n2,\n3,\n", "ID,Exam\nPoints,90\n1,72\n2,\n"))
    assert scores(book) == {"1": [72], "2": ["blank"], "3": ["pending"]}
    assert "b.csv: Has no row for 1 student: 3" in book.warnings[1]


def test_each_section_may_have_its_own_file():
    book = read(files(HOMEWORK, "Name,ID,HW 1\nPoints Possible,,10\nCy,3,5\n"))
    assert (scores(book), book.warnings) == ({"1": [8], "2": [6], "3": [5]}, ())


SECTION_A = "Name,ID,Quiz /20,Exam /50\nSam Lee,1,10,25\nAnn Ray,2,18,45\n"
SECTION_B = "Name,ID,Quiz /20,Exam /50\nSam Lee,3,12,30\nBo Fox,4,16,40\n"
LAB = "Name,ID,Lab /30\nSam Lee,1,30\nAnn Ray,2,27\nBo Fox,4,15\n"


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_sections_with_namesakes_join_a_file_of_the_whole_course(order):
    def course(lab):
        paths = files(SECTION_A, SECTION_B, lab)
        return [paths[at] for at in order]

    paths = course(LAB + "Sam Lee,3,3\n")
    assert averages(paths, final=True) == {"1": 65, "2": 90, "3": 45, "4": 71}
    assert read(paths).warnings == ()

    paths = course(LAB)
    assert averages(paths) == {"1": 65, "2": 90, "3": 60, "4": 71}
    (warning,) = read(paths).warnings
    assert "c.csv: Has no row for 1 student: Sam Lee (3). Their scores there are pending" in warning

    said = refusal(course(LAB + "Sam Lee,03,3\n"))
    assert all(each in said for each in ("Sam Lee (3)", "Sam Lee (03)", "If they are two"))
    assert "Sam Lee (1)" not in said


def test_a_student_who_changed_section_is_in_both_files():
    paths = files(SECTION_A, SECTION_B + "Ann Ray,2,18,45\n")
    assert averages(paths, final=True) == {"1": 50, "2": 90, "3": 60, "4": 80}
    assert not any("no row" in warning for warning in read(paths).warnings)


@pytest.mark.parametrize("order", [1, -1])
def test_the_blank_that_a_student_leaves_in_the_old_section_excuses_no_classmate(order):
    left = "Name,ID,Quiz /20,Exam /50\nSam Lee,1,14,\nAnn Ray,2,18,\nCy Wu,5,7,28\n"
    paths = files(left, SECTION_B + "Ann Ray,2,,45\n")[::order]
    grades = averages(paths, "missing: zero", final=True)
    assert grades == {"1": 20, "2": 90, "3": 60, "4": 80, "5": 50}


def test_two_exports_of_one_class_do_not_pass_for_sections():
    assert "Sam Lee (01) matches nobody" in refusal(
        files(SECTION_A, SECTION_A.replace("Lee,1", "Lee,01"))
    )
    book = read(files(SECTION_A + "Cy Wu,5,7,28\n", SECTION_A))
    assert "b.csv: Has no row for 1 student: Cy Wu (5). Check" in book.warnings[-1]


def test_a_roster_shows_namesakes_in_different_files_to_be_two():
    exam = "Name,ID,Exam /10\nAnn Lee,1,4\nBo Roy,3,9\n"
    roster = "Name,ID\nAnn Lee,1\nBo Roy,2\nBo Roy,3\n"
    assert averages(files(HOMEWORK, exam, roster)) == {"1": 60, "2": 60, "3": 90}


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("Name,Exam\nPoints,10\nAnn Lee,8\nBo Roy,9\n", "never joined on names"),
        ("Name,ID,Exam\nPoints,,10\nAnn Lee,01,8\nBo Roy,02,9\n", "leading zeros"),
        ("Name,ID,HW 1\nPoints,,10\nAnn Lee,01,8\nBo Roy,02,6\n", "Shares no id"),
        ("Name,ID,Exam\nPoints,,10\nBo Roy,1,8\nAnn Lee,2,9\n", "names have nothing in common"),
    ],
)
def test_files_that_cannot_be_joined_surely_are_refused(other, cause):
    assert cause in refusal(files(HOMEWORK, other))


EMAILS = "Name,ID,Email,A\nPoints,,,10\nAnn Lee,1,ann@example.edu,8\nBo Roy,2,bo@example.edu,6\n"


def test_a_mistyped_id_is_joined_by_email_and_reported():
    book = read(files(EMAILS, EMAILS.replace(",A\n", ",B\n").replace(",2,", ",22,")))
    assert scores(book) == {"1": [8, 8], "2": [6, 6]}
    assert "Has the id 22, but the email or login of Bo Roy (2)" in book.warnings[0]


def test_a_row_that_matches_two_students_is_an_error():
    other = "ID,Email,B\nPoints,,10\n1,bo@example.edu,8\n"
    assert "matches Ann Lee (1) and Bo Roy (2)" in refusal(files(EMAILS, other))


def test_an_email_that_siblings_share_joins_nobody():
    both = EMAILS.replace("ann@", "home@").replace("bo@", "home@")
    assert scores(read(files(both, both.replace(",A\n", ",B\n")))) == {"1": [8, 8], "2": [6, 6]}


def test_the_policys_sheet_and_note_need_be_in_only_one_of_the_files():
    exams = workbook(
        [["ID", "Old"], ["Points", 5], [1, 1]], New=[["ID", "B"], ["Points", 5], [1, 4]]
    )
    notes = workbook([["ID", "Note"], [2, "See me"]], name="notes.xlsx")
    book = read([*files(HOMEWORK), exams, notes], "sheet: New\nnote_column: Note")
    assert (list(items(book)), book.notes) == (["HW 1", "B"], ("", "See me"))


def test_the_faults_of_every_file_are_listed_at_once():
    said = refusal(files("", "ID,A\n1,2\n1,3\n"))
    assert "a.csv: Is empty" in said
    assert "b.csv, row 3: Has the same id" in said
