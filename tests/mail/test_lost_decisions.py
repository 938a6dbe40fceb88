"""A message that would undo one of the instructor's decisions waits for them."""

from pathlib import Path

import pytest

from tests.mail.conftest import ANA, BEN, CLASS, CY, EVERYONE, written

NEXT_WEEK = """\
Student,ID,Email,HW 1,HW 2,Exam,HW 3
Points Possible,,,10,10,100,10
Ana Ruiz,001,ana@example.edu,9,8,91,7
Ben Cole,002,ben@example.edu,7,6,72,8
Cy Dorn,003,cy@example.edu,5,10,63,9
"""


def for_ben(decision):
    path = Path("decided.yaml")
    path.write_text(f"- {{student: 002, {decision}}}", encoding="utf-8")
    return {"adjustments": path}


@pytest.mark.parametrize("policy", ["", "course: STAT 101"])
@pytest.mark.parametrize(
    ("decision", "words"),
    [
        ("excuse: [HW 2]", "the excusal on HW 2"),
        ("scores: {Exam: 80}", "the changed score on Exam"),
        ("keep: [HW 2]", "the score that must count as it is on HW 2"),
        ("letter: I", "the letter that you set"),
        ("withdrawn: true", "the withdrawal"),
    ],
)
def test_a_forgotten_decision_holds_the_message_whatever_the_folder_is_called(
    mailed, send, server, policy, decision, words
):
    mailed(CLASS, policy, "monday", **for_ben(decision))
    output = send(written(NEXT_WEEK, policy, "friday")).output
    assert f"Ben Cole (002)  {words}" in output
    assert server.take() == [ANA, CY]
    send("friday-bayes")
    assert server.take() == []
    send("friday-bayes", "--release", "undone")
    assert server.take() == [BEN]
    assert mailed(NEXT_WEEK.replace("72,8", "72,9"), policy, "saturday") == [BEN]


def test_a_withdrawal_is_remembered_from_a_run_that_had_nothing_to_send(mailed):
    mailed(name="monday")
    assert mailed(name="tuesday", **for_ben("withdrawn: true")) == []
    assert mailed(NEXT_WEEK, name="friday") == [ANA, CY]


def test_a_decision_is_followed_through_a_change_of_ids(mailed):
    mailed(name="monday", **for_ben("withdrawn: true"))
    assert mailed(NEXT_WEEK.replace(",00", ",L"), name="friday") == [ANA, CY]


@pytest.mark.parametrize("later", ["excuse: [HW 2]", "scores: {HW 2: 9}"])
def test_a_decision_that_is_kept_or_revised_holds_nothing(mailed, later):
    mailed(name="monday", **for_ben("excuse: [HW 2]"))
    assert mailed(NEXT_WEEK, name="friday", **for_ben(later)) == EVERYONE


@pytest.mark.parametrize(("decision", "cell"), [("excuse: [HW 2]", "EX"), ("scores: {HW 2: 9}", 9)])
def test_a_decision_that_has_moved_into_the_gradebook_holds_nothing(mailed, decision, cell):
    mailed(name="monday", **for_ben(decision))
    assert mailed(NEXT_WEEK.replace("7,6,", f"7,{cell},"), name="friday") == EVERYONE


def test_a_decision_on_an_item_that_no_longer_counts_holds_nothing(mailed):
    mailed(name="monday", **for_ben("excuse: [HW 2]"))
    assert mailed(NEXT_WEEK, "ignore: [HW 2]", "friday") == EVERYONE


def test_an_export_that_has_lost_an_override_holds_the_message(mailed):
    export = """\
Student,ID,SIS User ID,SIS Login ID,Section,Exam (12),Override Score
    Points Possible,,,,,100,
"Ruiz, Ana",501,001,ana,A,91,
"Cole, Ben",502,002,ben,A,55,74
"Dorn, Cy",503,003,cy,A,63,
"""
    words = ["--address", "{login}@example.edu"]
    assert mailed(export, name="monday", words=words) == EVERYONE
    lost = export.replace("55,74", "55,")
    assert mailed(lost, name="friday", words=words) == []
    assert mailed(lost, name="friday", words=[*words, "--release", "undone"]) == [BEN]
