"""A roster's row is believed unless the gradebook or another row contradicts it."""

from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError
from tests.mail.conftest import ANA, BEN, CLASS, CY, EVERYONE, written
from tests.mail.test_addresses import CANVAS, addresses

OTHERS = ("Cy Dorn", "Di Eng")


@pytest.mark.parametrize(
    "roster",
    [
        f"Student ID,Email\n3,{CY}\n1,{ANA}\n2,{BEN}\n2,{BEN}\n9,other@example.edu",
        f"Spring roster\n\nCanvas ID,Parent e-mail\n501,{ANA}\n502,{BEN}\n503,{CY}",
        f"First name;Last name;Email\nAna;Ruiz;{ANA}\nBen;Cole;{BEN}\nCy;Dorn;{CY}",
    ],
)
def test_a_roster_is_matched_as_people_keep_one(roster):
    assert addresses(roster=roster) == EVERYONE


def test_a_roster_goes_first_and_the_gradebook_fills_in():
    roster = "ID,Email\n002,bcole@example.edu\n003,"
    assert addresses(CLASS, roster) == [ANA, "bcole@example.edu", CY]


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        (f"ID,Email\n001,{ANA}\n001,{BEN}\n001,{ANA}", "row 3: gives them a second address"),
        (f"ID,Name,Email\n001,Ben Cole,{BEN}", "row 2: has their id beside another name"),
        (f"ID,Login,Email\n001,ben,{BEN}", "row 2: fits more than one student"),
    ],
)
def test_a_roster_that_contradicts_itself_is_not_believed(roster, message):
    assert message in addresses(roster=roster)[0]


def test_namesakes_are_not_matched_by_name():
    found = addresses(CANVAS.replace("Cole, Ben", "Ruiz, Ana"), f"Name,Email\nAna Ruiz,{ANA}")
    assert all("more than one student" in each for each in found[:2])


@pytest.mark.parametrize(
    "roster", ["ID,Phone\n001,5550100", f"ID,Email\n77,{ANA}", f"Email\n{ANA}"]
)
def test_a_roster_of_no_use_is_refused(roster):
    with pytest.raises(BayesgradeError, match="headed Email"):
        addresses(roster=roster)


def family(*names):
    rows = [f'"{name}",{number},{number}' for number, name in enumerate(names, 1)]
    return "\n".join(["Student,ID,Quiz /10", *rows])


def numbered(*names, heading="Name"):
    rows = [f'{number},"{name}",home{number}@example.edu' for number, name in enumerate(names, 1)]
    return "\n".join([f"ID,{heading},Email", *rows])


def believed(gradebook, roster):
    return ["@" in each for each in addresses(gradebook, roster)]


@pytest.mark.parametrize(
    ("in_gradebook", "in_roster"),
    [
        (["Minh Nguyen", "Linh Nguyen"], ["Linh Nguyen", "Minh Nguyen"]),
        (["Nguyễn, Minh", "Nguyễn, Linh"], ["LINH T. NGUYEN", "MINH V. NGUYEN"]),
        (["Minh Nguyen", "Linh Nguyen"], ["L. Nguyen", "M. Nguyen"]),
        (["Robert Cole", "Samuel Cole"], ["Sam Cole", "Bob Cole"]),
        (["Ann Lee", "Ann Marie Lee"], ["Ann Marie Lee", "Ann Lee"]),
        (["Sam Lee", "Sam Ray"], ["Sam Ray", "Sam Lee"]),
        (["Kim, Lee", "Lee, Kim"], ["Kim Lee", "Lee Kim"]),
        (["王小明", "王小红"], ["王 小红", "王 小明"]),
    ],
)
def test_a_row_whose_name_fits_a_classmate_better_gives_no_address(in_gradebook, in_roster):
    gradebook, roster = family(*in_gradebook, *OTHERS), numbered(*in_roster, *OTHERS)
    assert believed(gradebook, roster) == [False, False, True, True]


def test_siblings_numbered_the_other_way_round_are_not_mailed(send, server):
    Path("roster.csv").write_text(numbered("Linh Nguyen", "Minh Nguyen", *OTHERS), encoding="utf-8")
    result = send(written(family("Minh Nguyen", "Linh Nguyen", *OTHERS)), "--roster", "roster.csv")
    assert "row 2: has their id beside another name, which fits Linh Nguyen (2)" in result.output
    assert (result.exit_code, server.recipients) == (1, ["home3@example.edu", "home4@example.edu"])


def test_nicknames_middle_names_and_name_order_are_no_conflict():
    gradebook = family("Robert Ray", "Sue Ray", "Bob Smith", "Nguyen, Linh", "Ann O'Neil-Díaz")
    roster = numbered("Bob Ray", "Ray Sue", "Smith, Robert", "Linh Thi Nguyen", "Annie O’Neil Diaz")
    assert believed(gradebook, roster) == [True] * 5


def test_a_sibling_from_another_class_does_not_get_the_report():
    roster = numbered("Linh Nguyen", "Cy Dorn", "Minh Nguyen")
    assert believed(family("Minh Nguyen", "Cy Dorn"), roster) == [False, True]


def test_an_id_on_two_siblings_rows_gives_no_address():
    roster = (
        "ID,Name,Email\n1,Minh Nguyen,\n1,Linh Nguyen,linh@example.edu\n2,Cy Dorn,c@example.edu"
    )
    assert believed(family("Minh Nguyen", "Cy Dorn"), roster) == [False, True]


@pytest.mark.parametrize("first", [True, False])
def test_a_name_that_the_roster_has_twice_is_left_out_though_one_has_no_address(first):
    rows = ["Sam Lee,", '"Lee, Sam",sam2@example.edu'][:: 1 if first else -1]
    roster = "\n".join(["Name,Email", *rows, f"Cy Dorn,{CY}"])
    assert believed("Name,Quiz /10\nSam Lee,5\nCy Dorn,6", roster) == [False, True]


def test_namesakes_with_swapped_ids_are_noticed_by_their_sections():
    gradebook = "Student,ID,Section,Quiz /10\nSam Lee,1,A,5\nSam Lee,2,B,6"
    roster = "ID,Name,Section,Email\n1,Sam Lee,{},x@example.edu\n2,Sam Lee,{},y@example.edu"
    gradebook += "\nCy Dorn,3,A,7\nDi Eng,4,B,8"
    roster += f"\n3,Cy Dorn,A,{CY}\n4,Di Eng,B,di@example.edu"
    assert believed(gradebook, roster.format("A", "B")) == [True] * 4
    assert believed(gradebook, roster.format("B", "A")) == [False, False, True, True]


@pytest.mark.parametrize(
    ("gradebook", "ana", "ben"),
    [
        (CLASS, ANA, BEN),
        (CANVAS, ANA, BEN),
        (CANVAS, "ana.ruiz@example.edu", "cole_ben@example.edu"),
    ],
)
def test_a_roster_without_names_may_not_give_a_classmates_address(gradebook, ana, ben):
    gradebook += "Di Eng,004,,1,1,1" if gradebook == CLASS else "Di Eng,504,004,di,A,1,1"
    roster = f"ID,Email\n1,{ben}\n2,{ana}\n3,{CY}\n4,di@example.edu"
    assert believed(gradebook, roster) == [False, False, True, True]


def test_a_parents_mailbox_may_happen_to_be_a_classmates_login():
    roster = "ID,Email\n1,ben@example.org\n2,coles@example.org\n3,dorns@example.org"
    assert believed(CANVAS, roster) == [True] * 3


def test_two_swapped_rows_among_three_refuse_the_roster():
    with pytest.raises(BayesgradeError, match="2 of its 3 rows"):
        addresses(CLASS, f"ID,Email\n1,{BEN}\n2,{ANA}\n3,{CY}")


@pytest.mark.parametrize(
    "heading", ["Preferred Name", "Display Name", "Legal Name", "Child", "Parent of", "Kind", ""]
)
def test_a_column_of_the_students_names_is_checked_under_any_heading(heading):
    gradebook = family("Minh Nguyen", "Linh Nguyen", *OTHERS)
    roster = numbered("Linh Nguyen", "Minh Nguyen", *OTHERS, heading=heading)
    assert believed(gradebook, roster) == [False, False, True, True]


def test_a_column_of_given_names_is_checked_too():
    gradebook = family("Minh Nguyen", "Linh Nguyen", *OTHERS)
    roster = numbered("Linh", "Minh", "Cy", "Di", heading="Goes by")
    assert believed(gradebook, roster) == [False, False, True, True]


def test_the_childs_name_is_checked_where_the_column_headed_name_is_the_parents():
    rows = ["1,Hoa Nguyen,Linh Nguyen,a@example.edu", "2,Hoa Nguyen,Minh Nguyen,b@example.edu"]
    rows += ["3,Pat Smith,Cy Dorn,c@example.edu", "4,Jo Eng,Di Eng,d@example.edu"]
    roster = "\n".join(["ID,Name,Child,Email", *rows])
    gradebook = family("Minh Nguyen", "Linh Nguyen", *OTHERS)
    assert believed(gradebook, roster) == [False, False, True, True]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Parent name", ["Pat Smith", "Lou Marsh", "Kim Tran"]),
        ("Guardian", ["Ben", "Cy", "Ana"]),
        ("Contact", ["Eva Ruiz", "Lou Marsh", "Kim Dorn"]),
        ("Teacher", ["Ada Byron", "Ada Byron", "Tom Hale"]),
        ("Notes", ["Prefers email", "Moved in May 2026", "Call first"]),
        ("Town", ["Leeds", "York", "Hull"]),
        ("Group", ["A", "B", "C"]),
    ],
)
def test_a_column_of_anything_else_is_no_conflict(heading, cells):
    assert believed(CLASS, numbered(*cells, heading=heading)) == [True] * 3


def test_a_column_of_lab_partners_is_not_taken_for_the_students_own_names():
    rows = [f"1,Ben Cole,Ana Ruiz,{ANA}", f"2,Cy Dorn,Ben Cole,{BEN}", f"3,Ana Ruiz,Cy Dorn,{CY}"]
    assert addresses(CLASS, "\n".join(["ID,Partner,Child,Email", *rows])) == EVERYONE


@pytest.mark.parametrize("heading", ["Name", "Child"])
def test_another_classs_roster_mails_nobody_though_two_names_half_fit(send, server, heading):
    gradebook = family("Minh Nguyen", "Ben Okoro", "Cara Voss", "Eli Marsh", "Fay Ito")
    others = ["Linh Nguyen", "Ben Price", "Dev Rao", "Gus Lind", "Jo Tran"]
    Path("roster.csv").write_text(numbered(*others, heading=heading), encoding="utf-8")
    result = send(written(gradebook), "--roster", "roster.csv")
    assert "3 of its 5 rows for this class conflict" in result.output
    assert "row 4: For Cara Voss (3), it has their id beside another name." in result.output
    assert (result.exit_code, server.recipients) == (1, [])


@pytest.mark.parametrize(
    ("in_gradebook", "heading", "in_roster"),
    [
        (["Ada", "Ben", "Cara"], "Name", ["Dev Rao", "Gus Lind", "Jo Tran"]),
        (["Ada Quill", "Ben Okoro", "Cara Voss"], "Preferred Name", ["Dev", "Gus", "Jo"]),
    ],
)
def test_another_class_is_noticed_by_given_names_alone(in_gradebook, heading, in_roster):
    with pytest.raises(BayesgradeError, match="3 of its 3 rows"):
        addresses(family(*in_gradebook), numbered(*in_roster, heading=heading))


def test_plain_letters_a_nickname_alone_and_another_script_are_no_conflict():
    gradebook = family("Łukasz Søren", "Wei Zhang", "Bill", "Cara Voss")
    roster = numbered("Lukasz Soren", "张伟", "William Kerr", "Cara Voss")
    assert believed(gradebook, roster) == [True] * 4


def test_a_whole_roster_may_be_in_another_script():
    roster = numbered("张伟", "Иван Петров", "李华")
    assert believed(family("Wei Zhang", "Ivan Petrov", "Hua Li"), roster) == [True] * 3


def test_a_stranger_is_noticed_in_a_script_without_spaces():
    assert believed(family("张伟", "李华"), numbered("王小明", "李华")) == [False, True]


def test_the_advice_for_a_rosters_row_is_to_correct_the_roster(send):
    Path("roster.csv").write_text(numbered("Jo Tran", "Ben Cole", "Cy Dorn"), encoding="utf-8")
    output = send(written(), "--roster", "roster.csv").output
    assert "Correct these rows of the roster" in output
    assert "Correct the gradebook" not in output
