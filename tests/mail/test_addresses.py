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
    address, problem, _ = read_address(cell)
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
