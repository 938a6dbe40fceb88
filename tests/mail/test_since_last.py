"""Each message, and its report, opens with the change since the last one to that address."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from bayesgrade_xl import prepare_email
from tests.conftest import ROOT
from tests.mail.conftest import ANA, BEN, CLASS, CY, EVERYONE, rounds, written

POLICY = """\
official: traditional
categories:
  Homework: {items: "HW *", weight: 40}
  Exams: {items: Exam, weight: 60}
"""
SAMPLE = ROOT / "tests" / "data" / "release-0.1.0" / "mail"


@pytest.fixture
def opening(server):
    """Returns the lines of an opening, without the date, once its three forms are seen to agree."""

    def read(address):
        message = server.message_to(address)
        text, html = (message.get_body((kind,)).get_content() for kind in ("plain", "html"))
        report = next(message.iter_attachments()).get_content()
        found = re.search(
            r"^Since the message of [^,]*, (.*?)\n\n", text.replace("\r", ""), re.S | re.M
        )
        assert 'id="changes"' in report if found else "Since the message" not in html + report
        lines = [line.strip() for line in found[1].splitlines()] if found else []
        for part in (part for line in lines for part in line.split("  ")):
            assert part in html and (part in report or "smaller changes" in text)
        return lines

    return read


def test_the_change_is_since_the_last_message_however_often_she_graded(send, server, opening):
    send(written(CLASS, POLICY))
    assert (opening(ANA), server.take()) == ([], EVERYONE)
    written(CLASS.replace("9,8,91", "9,8,50"), POLICY)
    send(written(CLASS.replace("9,8,91", "10,8,81"), POLICY, folder="fresh"))
    assert opening(ANA) == [
        "your grade has gone from 88.60 (B+) to 84.60 (B).",
        "-6.00  Exam was regraded from 91 to 81 of 100.",
        "+2.00  HW 1 was regraded from 9 to 10 of 10.",
    ]
    assert server.take() == [ANA]
    assert "Since the message" not in Path("fresh/reports/001.html").read_text("utf-8")

    # Ana's last message is in the second round, and Ben's in the first.
    send(written(CLASS.replace("9,8,91", "10,8,86").replace("7,6,72", "7,EX,72"), POLICY))
    assert opening(ANA)[0] == "your grade has gone from 84.60 (B) to 87.60 (B+)."
    assert opening(BEN)[1] == "+2.00  HW 2 is now excused, so it is left out. It was 6 of 10."


def test_a_message_that_is_sent_again_opens_as_before(mailed, send, server, opening):
    mailed(CLASS, POLICY)
    mailed(CLASS.replace("91", "81"), POLICY)
    send("grades-bayes", "--resend", "sent")
    assert (opening(ANA)[0], opening(BEN)) == (
        "your grade has gone from 88.60 (B+) to 82.60 (B-).",
        [],
    )
    server.take()
    send(written(CLASS.replace("91", "81"), POLICY, final=True))
    assert opening(ANA) == ["your grade has stayed at 82.60 (B-)."]


def test_each_address_has_its_own_last_message(mailed, send, server, opening):
    def book(exam):
        rows = CLASS.replace("91", exam).splitlines()
        homes = ["Guardian Email", "", "ruiz@example.edu", "cole@example.edu", "dorn@example.edu"]
        return "\n".join(f"{row},{home}" for row, home in zip(rows, homes, strict=True))

    mailed(book("91"), POLICY, words=["--to", "both"])
    mailed(book("81"), POLICY)
    send(written(book("71"), POLICY), "--to", "both")
    assert opening(ANA)[0] == "your grade has gone from 82.60 (B-) to 76.60 (C)."
    assert opening("ruiz@example.edu")[0] == "the grade has gone from 88.60 (B+) to 76.60 (C)."


def test_a_student_who_takes_over_an_address_is_told_nothing_of_its_last_owner(
    mailed, send, opening
):
    mailed(CLASS, POLICY)
    send(
        written(
            CLASS.replace("Cy Dorn,003,cy@example.edu,5", "Di Eng,004,cy@example.edu,9"), POLICY
        )
    )
    assert opening(CY) == []


@pytest.mark.parametrize("names", ['{HW 1: "HW 1: Sets"}', '{"HW 1: Sets": HW 1}'])
def test_a_renamed_item_mails_nobody_and_is_no_cause(mailed, send, opening, names):
    mailed(CLASS, POLICY)
    renamed, policy = CLASS.replace("HW 1", "HW 1: Sets"), f"{POLICY}same_item: {names}"
    assert mailed(renamed, policy) == []
    send(written(renamed.replace("91", "81"), policy))
    assert opening(ANA)[1:] == ["-6.00  Exam was regraded from 91 to 81 of 100."]


def test_a_message_sums_up_the_smallest_of_many_causes(mailed, send, server, opening):
    def book(scores):
        items = ",".join(f"Quiz {n}" for n in range(9))
        rows = [f"Ana,1,{ANA},{scores}", f"Ben,2,{BEN},9,8,7,6,5,4,3,2,1"]
        return "\n".join([f"Student,ID,Email,{items}", "Points Possible,," + ",10" * 9, *rows])

    mailed(book("9,,,,,,,,"), "official: traditional\nmissing: zero", words=["--release", "blanks"])
    send(written(book("9,9,9,9,9,9,9,9,9"), "official: traditional\nmissing: zero"))
    assert opening(ANA)[-1] == "+30.00  3 smaller changes, which the report lists."
    report = next(server.message_to(ANA).iter_attachments()).get_content()
    assert report.count("has a new score") == 8


def test_the_mail_merge_has_the_opening_and_a_report_with_it(mailed):
    mailed(CLASS, POLICY)
    preview = prepare_email(written(CLASS.replace("91", "81"), POLICY)).preview()
    sheet = (preview / "mail-merge.csv").read_text("utf-8")
    assert "Exam was regraded from 91 to 81 of 100. (-6.00)" in sheet
    assert str((preview / "reports" / "001.html").absolute()) in sheet
    assert "was regraded" in (preview / "reports" / "001.html").read_text("utf-8")


def test_an_items_name_stays_text(mailed, send, server):
    book = CLASS.replace("HW 2", "HW <b>2")
    mailed(book, POLICY)
    send(written(book.replace("9,8", "9,7"), POLICY))
    message = server.message_to(ANA)
    for part in (message.get_body(("html",)), next(message.iter_attachments())):
        assert "HW &lt;b&gt;2 was regraded" in part.get_content()


def test_the_record_keeps_only_the_work_of_those_who_were_mailed(mailed):
    mailed(CLASS, POLICY)
    mailed(CLASS.replace("91", "81"), POLICY)
    path = rounds()[1] / "basis.json"
    kept = json.loads(path.read_bytes())
    assert (kept["format_version"], kept["ids"]) == (1, ["001"])
    assert not re.search("Ruiz|example.edu", path.read_text("utf-8"))
    assert os.name != "posix" or path.stat().st_mode & 0o077 == 0


def test_a_damaged_basis_stops_no_mail(mailed, send, opening):
    mailed(CLASS, POLICY)
    (rounds()[0] / "basis.json").write_text("{", "utf-8")
    send(written(CLASS.replace("91", "81"), POLICY))
    assert opening(ANA)[1:] == ["-6.00  Exam was regraded from 91 to 81 of 100."]


@pytest.mark.parametrize(
    ("has_messages", "name"), [(True, "HW 1"), (True, "Sets"), (False, "HW 1")]
)
def test_a_round_of_the_first_release_is_the_last_message(
    send, server, opening, has_messages, name
):
    shutil.copytree(SAMPLE / "home", os.environ["BAYESGRADE_HOME"])
    path = rounds()[0] / "round.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"graded_at": 0}), encoding="utf-8")
    if not has_messages:
        shutil.rmtree(rounds()[0] / "messages")
    book = (SAMPLE / "grades.csv").read_text("utf-8").replace("10,9,96", "10,9,84")
    policy, decided = "official: traditional", SAMPLE / "decisions.yaml"
    send(written(book.replace("HW 1", name), policy, adjustments=decided), "--only", "001")
    # The estimate was 96.31, and the average 115 of 120. It is now 103 of 120.
    assert opening(ANA) == has_messages * [
        "your grade has gone from 96.31 (A) to 85.83 (B).",
        "-10.00  Exam was regraded from 96 to 84 of 100.",
        "-0.48  The grading policy changed. The grade is now the ordinary average. "
        "It was the estimate.",
    ]
