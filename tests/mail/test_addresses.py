"""Addresses are taken as given or reported, and never guessed at."""

from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, prepare_email
from bayesgrade_xl.mail.addresses import read_address
from tests.mail.conftest import ANA, BEN, CLASS, CY, EVERYONE, written

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW 1 (11),Exam (12)
    Points Possible,,,,,10,100
"Ruiz, Ana",501,001,ana,A,9,91
"Cole, Ben",502,002,ben,A,7,72
"Dorn, Cy",503,003,,A,5,63
"""


def addresses(gradebook=CANVAS, roster=None, **options):
    if roster is not None:
        options["roster"] = Path("roster.csv")
        options["roster"].write_text(roster, encoding="utf-8")
    mailing = prepare_email(written(gradebook), **options)
    return [each.address or each.detail for each in mailing.recipients]


@pytest.mark.parametrize(
    "cell", [ANA, f" {ANA}\u00a0", f"\u200b{ANA}", f"mailto:{ANA}", f'"Ruiz, Ana" <{ANA}>']
)
def test_an_address_may_be_as_people_paste_it(cell):
    assert read_address(cell).address == ANA


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "",
            "ana",
            "ana@",
            "ana@example",
            "ana@example..edu",
            "ana@example.edu.",
            "a@@example.edu",
        ),
        *("ana ruiz@example.edu", "ana@example,edu", "inés@example.edu", "=ana@example.edu"),
        *(f"{ANA};{BEN}", f"{ANA}, {BEN}", f"{ANA} {BEN}", f"{ANA} <{BEN}>", f"{ANA}\r\nDATA"),
        "a" * 100_000 + "@example.edu",
    ],
    ids=lambda cell: repr(cell[:40]),
)
def test_anything_else_is_a_problem(cell):
    address, problem = read_address(cell)
    assert (address, bool(problem)) == ("", True)


@pytest.mark.parametrize(
    ("cell", "message", "mailed"),
    [
        ("", "has no address", [ANA, CY]),
        ("ben(at)example.edu", "is not an email address", [ANA, CY]),
        (f"{BEN}; home@example.org", "more than one address", [ANA, CY]),
        (ANA.upper(), "with Ana Ruiz (001)", [CY]),
    ],
)
def test_a_problem_is_reported_before_anything_is_sent(send, server, cell, message, mailed):
    result = send(written(CLASS.replace(BEN, cell)))
    assert result.output.index(message) < result.output.index("Send ")
    assert (result.exit_code, server.recipients) == (1, mailed)


def test_an_address_is_shared_even_if_the_other_student_is_not_chosen(send, server):
    send(written(CLASS.replace(BEN, ANA)), "--only", "002")
    assert server.recipients == []


def test_siblings_can_be_released_to_one_address_and_each_is_sent_once(send, server):
    folder = written(CLASS.replace(BEN, ANA))
    for _ in range(2):
        send(folder, "--release", "shared")
    assert server.recipients == [ANA, ANA, CY]


def test_addresses_that_changed_hands_since_the_last_round_are_held(send, server):
    send(written())
    server.take()
    swapped = CLASS.replace(ANA, "?").replace(BEN, ANA).replace("?", BEN)
    assert "2 held back" in send(written(swapped)).output
    assert server.take() == []


def test_a_withdrawn_student_gets_nothing_not_even_anothers_report(send, server):
    Path("adjustments.yaml").write_text("- {student: 002, withdrawn: true}", encoding="utf-8")
    result = send(written(CLASS.replace(CY, BEN), adjustments="adjustments.yaml"))
    assert "1 withdrawn" in result.output
    assert server.recipients == [ANA]


def test_a_pattern_fills_in_what_each_student_has():
    assert addresses(address="{login}@example.edu") == [ANA, BEN, "has no login for the pattern"]
    assert addresses(address="s{id}@example.edu")[2] == "s003@example.edu"


def test_a_login_that_looks_like_an_address_is_used_only_when_asked(bayesgrade):
    gradebook = CANVAS.replace("ana,", f"{ANA},").replace("ben,", f"{BEN},")
    gradebook = gradebook.replace("003,,", f"003,{CY},")
    assert '--address "{login}"' in bayesgrade("email", written(gradebook)).output
    assert addresses(gradebook) == ["has no address"] * 3
    assert addresses(gradebook, address="{login}") == EVERYONE
    assert "has a domain already" in addresses(gradebook, address="{login}@example.edu")[0]


@pytest.mark.parametrize("pattern", [ANA, "{logn}@example.edu", "{login}}@x.edu", "{id.upper}"])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(BayesgradeError, match="`address`"):
        addresses(address=pattern)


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


def numbered(*names):
    rows = [f'{number},"{name}",home{number}@example.edu' for number, name in enumerate(names, 1)]
    return "\n".join(["ID,Name,Email", *rows])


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
    gradebook, roster = family(*in_gradebook, "Cy Dorn"), numbered(*in_roster, "Cy Dorn")
    assert believed(gradebook, roster) == [False, False, True]


def test_siblings_numbered_the_other_way_round_are_not_mailed(send, server):
    Path("roster.csv").write_text(numbered("Linh Nguyen", "Minh Nguyen"), encoding="utf-8")
    result = send(written(family("Minh Nguyen", "Linh Nguyen")), "--roster", "roster.csv")
    assert "row 2: has their id beside another name, which fits Linh Nguyen (2)" in result.output
    assert (result.exit_code, server.recipients) == (1, [])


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
    assert believed(gradebook, roster.format("A", "B")) == [True, True]
    assert believed(gradebook, roster.format("B", "A")) == [False, False]


@pytest.mark.parametrize(
    ("gradebook", "ana", "ben"),
    [
        (CLASS, ANA, BEN),
        (CANVAS, ANA, BEN),
        (CANVAS, "ana.ruiz@example.edu", "cole_ben@example.edu"),
    ],
)
def test_a_roster_without_names_may_not_give_a_classmates_address(gradebook, ana, ben):
    assert believed(gradebook, f"ID,Email\n1,{ben}\n2,{ana}\n3,{CY}") == [False, False, True]


def test_a_parents_mailbox_may_happen_to_be_a_classmates_login():
    roster = "ID,Email\n1,ben@example.org\n2,coles@example.org\n3,dorns@example.org"
    assert believed(CANVAS, roster) == [True] * 3
