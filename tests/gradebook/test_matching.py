"""A join that contradicts itself stops. A name that is only written otherwise does not."""

import pytest

from tests.gradebook.reading import averages, read, refusal, saved


def joined(first, second, who="ID,Name"):
    """Make two files, in each of which the scores are 1, 2, 3 and so on out of 10."""
    return [
        saved(
            f"{who},Quiz {name} /10\n" + "".join(f"{row},{k}\n" for k, row in enumerate(rows, 1)),
            f"{name}.csv",
        )
        for name, rows in (("a", first), ("b", second))
    ]


def numbered(*names):
    return [f'{k},"{name}"' for k, name in enumerate(("Ann Lee", "Cy Dunn", *names), 1)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("Linh Nguyen", "Minh Nguyen"), ("Minh Nguyen", "Linh Nguyen")),
        (("Linh Nguyễn", "Minh Nguyễn"), ("NGUYEN, Minh", "NGUYEN, Linh")),
        (("Linh Nguyen", "Minh Nguyen"), ("Minh Nguyen",)),
        (("Linh Nguyen",), ("Minh Nguyen", "Linh Nguyen")),
        (("Linh Nguyen", "Minh Nguyen"), ("Minh Nguyen", "Minh Nguyen")),
        (("Ana Cruz", "Ana Maria Cruz"), ("Ana Maria Cruz", "Ana Cruz")),
        (("Samuel Roy", "Tina Roy"), ("T. Roy", "Sam Roy")),
        (("Bo Roy", "Bo Fox"), ("Bo Fox", "Bo Roy")),
        (("Bo Roy",), ("Di Fox",)),
        (("Yang Li", "Li Yang"), ("Li Yang", "Yang Li")),
        (("Yang Li", "Li Yang"), ("Yang, Li", "Li, Yang")),
        (("Yang Li", "Li Yang"), ("Li Yang",)),
        (("Alexander Kim", "Alexis Kim"), ("Lexi Kim", "Alex Kim")),
        (("Robert Cole", "Samuel Cole"), ("Sam Cole", "Bob Cole")),
        (("王小明", "王小红"), ("王 小红", "王 小明")),
    ],
)
def test_files_that_number_classmates_differently_are_refused(first, second):
    assert "b.csv, row 4: " in refusal(joined(numbered(*first), numbered(*second)))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("Robert Ray", "Bob Fox"), ("Bob Ray", "Bob Fox")),
        (("Robert Ray", "Bobby Ray"), ("Bob Ray", "Bobby Ray")),
        (("Samuel Roy", "Sam Roy"), ("Sam Roy", "Sam Roy")),
        (("Łukasz Wiśniewski", "Inés Núñez"), ("Wisniewski, Lukasz", "NUNEZ Ines")),
        (("Linh Nguyen", "Minh Nguyen"), ("Nguyen Thi Linh", "M. Nguyen")),
        (("William Ray", "Xiaoyu Wang"), ("Bill Ray", "王 小雨")),
        (("Di Fox", "Di Fox"), ("Di Fox", "")),
        (("Yang Li", "Li Yang"), ("Li, Yang", "Yang, Li")),
        (("Alexander Kim", "Alexis Kim"), ("Alex Kim", "Lexi Kim")),
        (("Alexander James Kim", "Alexandra Kim"), ("Alex Kim", "Sasha Kim")),
        (("Chris Roy", "Kit Roy"), ("Christina Roy", "Christopher Roy")),
        (("Xiaoyu Wang", "Xiao Wang"), ("Wang Xiao Yu", "X. Wang")),
    ],
)
def test_a_nickname_another_order_or_dropped_accents_is_no_conflict(first, second):
    grades = averages(joined(numbered(*first), numbered(*second)))
    assert grades == {"1": 10, "2": 20, "3": 30, "4": 40}


def test_a_file_that_puts_every_family_name_first_may_have_both_yang_li_and_li_yang():
    first = ["1,Ann Lee", "2,Yang Li", "3,Li Yang"]
    second = ["1,Lee Ann", "2,Li Yang", "3,Yang Li"]
    assert averages(joined(first, second)) == {"1": 10, "2": 20, "3": 30}


def test_siblings_with_one_address_and_two_ids_are_not_merged():
    ann = "1,Ann Lee,ann@example.edu"
    linh, minh = "4,Linh Nguyen,home@example.edu", "5,Minh Nguyen,home@example.edu"
    said = refusal(joined([ann, linh], [ann, minh], "ID,Name,Email"))
    assert "Has the id 5, but the email or login of Linh Nguyen (4)" in said


def test_a_student_with_another_id_in_each_file_is_not_split_in_two():
    said = refusal(joined(["1,Ann Lee", "02,Bo Roy"], ["1,Ann Lee", "2,Bo Roy"]))
    assert "Bo Roy (2) matches nobody, and Bo Roy (02) has no row" in said


def test_a_rounded_id_joins_nobody():
    rows = ["1", "1.23457E+14"]
    assert "rounded the id to 1.23457E+14" in refusal(joined(rows, rows, "ID"))


def test_an_email_joins_a_student_whose_id_is_rounded():
    rounded = ["1.23457E+14,ann@example.edu", "2,bo@example.edu"]
    whole = ["2,bo@example.edu", "123456789012345,ann@example.edu"]
    paths = joined(rounded, whole, "ID,Email")
    assert averages(paths) == {"123456789012345": 15, "2": 15}
    assert not any("one student" in warning for warning in read(paths).warnings)
    others = ["2,bo@example.edu", "1.23457E+14,cy@example.edu"]
    assert "same id in different files" in refusal(joined(rounded, others, "ID,Email"))
