"""What release 0.1.0 stored still opens, and an upgrade mails nobody twice."""

import json
import os
import shutil
from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, prepare_email
from bayesgrade_xl.output.outbox import (
    EXCUSED,
    Chances,
    Chart,
    Legend,
    Level,
    Message,
    parse_outbox,
)
from tests.mail.conftest import ANA, BEN, CY, rounds, written
from tests.mail.servers import parsed

SAMPLE = Path(__file__).parent.parent / "data" / "release-0.1.0" / "mail"
GRADEBOOK = (SAMPLE / "grades.csv").read_text("utf-8")
DECISIONS = SAMPLE / "decisions.yaml"
DI = "di@example.edu"


@pytest.fixture(autouse=True)
def _stored():
    shutil.copytree(SAMPLE / "home", os.environ["BAYESGRADE_HOME"])
    shutil.copytree(SAMPLE / "output", "output")
    # Whatever this computer's clock says, the round came before today's grading.
    path = rounds()[0] / "round.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"graded_at": 0}), encoding="utf-8")


def test_the_settings_the_record_and_the_folder_open():
    mailing = prepare_email("output")
    assert mailing.account[:2] == ("Ada Byron <abyron@example.edu>", "smtp.example.edu:587")
    assert [each.status for each in mailing.recipients] == ["sent"] * 4


def test_an_outbox_of_version_1_gets_the_names_of_version_2():
    stored = json.loads((SAMPLE / "output/outbox.json").read_bytes())
    stored["chart"][-1] = ["Goal", 75]
    outbox = parse_outbox(stored)
    ben = outbox.messages[1]
    assert (ben.student.name, ben.student.email, ben.page) == ("Ben Cole", BEN, "reports/002.html")
    assert (ben.own_results, ben.figures["Estimate"]) == ("F 36.13 35.45 36.13", "36.13")
    assert outbox.scores[1].tolist() == [7, EXCUSED, 32]
    assert outbox.chart.dots[0].tolist() == [100, 90, 96]
    assert (outbox.chart.legend.band, outbox.chart.mark.value) == ("its likely range", 75)
    assert (outbox.withdrawn[0].name, outbox.decisions) == ("Ed Fox", None)


@pytest.mark.parametrize(
    ("record", "order"),
    [
        (Message, "student page headline sentences figures own_results note holds"),
        (Chances, "title labels values explanation"),
        (Chart, "title steps legend dots line low high mark"),
        (Legend, "dots line band"),
        (Level, "label value"),
    ],
)
def test_the_records_begin_with_the_fields_that_version_1_stored_by_position(record, order):
    assert list(record._fields[: len(order.split())]) == order.split()


def test_an_old_folder_can_be_previewed_and_sent(send, server):
    shutil.rmtree(rounds()[0])
    assert parsed((prepare_email("output").preview() / "003.eml").read_bytes())["To"] == CY
    assert send("output").exit_code == 0
    (report,) = server.message_to(BEN).iter_attachments()
    assert report.get_payload(decode=True) == (SAMPLE / "output/reports/002.html").read_bytes()
    assert server.take() == [ANA, BEN, CY, DI]
    assert (
        "4 already sent"
        in send(written(GRADEBOOK, "official: bayes", adjustments=DECISIONS)).output
    )


def test_unchanged_results_are_not_mailed_again_and_a_fix_is(mailed, send):
    folder = written(GRADEBOOK, "official: bayes", "new download", adjustments=DECISIONS)
    assert "4 already sent" in send(folder).output
    fixed = GRADEBOOK.replace("10,9,96", "10,8,96") + "Flo Gil,006,flo@example.edu,9,9,90\n"
    assert mailed(fixed, "official: bayes", adjustments=DECISIONS) == [ANA, "flo@example.edu"]


def test_the_new_default_owes_only_those_whose_grade_it_changes(mailed):
    old = json.loads((SAMPLE / "output/results.json").read_bytes())["students"][:4]
    assert [each["traditional"] > each["estimate"] for each in old] == [False, False, True, True]
    assert mailed(GRADEBOOK, "", adjustments=DECISIONS) == [CY, DI]


def test_decisions_that_an_old_round_rested_on_are_not_undone():
    mailing = prepare_email(written(GRADEBOOK, "official: bayes"))
    assert [each.holds.get("undone") for each in mailing.recipients] == [
        None,
        "the excusal on HW 2",
        "the changed score",
        "the letter that you set",
        "was not in an earlier round, so either was withdrawn or has joined since",
    ]
    assert mailing.owed == []


@pytest.mark.parametrize(
    ("student", "was_adjusted"), [("002", False), ("003", True), ("004", True), ("005", False)]
)
def test_the_advice_speaks_of_adjustments_only_where_there_are_known_to_have_been_some(
    bayesgrade, student, was_adjusted
):
    """The record cannot tell Ben's excusal from a cell's EX, or Ed from a late enrolment."""
    output = bayesgrade("email", written(GRADEBOOK, "official: bayes"), "--only", student).output
    assert "--release undone" in output
    assert ("adjustment" in output) == was_adjusted


def test_an_old_folder_that_has_the_decisions_is_not_held():
    assert [each.status for each in prepare_email("output", resend="sent").recipients] == [
        "owed"
    ] * 4


def test_guardians_are_new_after_an_upgrade_unless_it_wrote_to_them(mailed):
    stored = {path: path.read_bytes() for path in rounds()[0].rglob("*.json*")}
    # That release wrote to parents through a roster, and recorded their address as the student's.
    Path("r.csv").write_text(f"ID,Parent Email\n1,{ANA}\n1,eva@example.edu", encoding="utf-8")
    words = ["--to", "guardians", "--roster", "r.csv"]
    gradebook, policy = GRADEBOOK.replace(ANA, ""), (SAMPLE / "policy.yaml").read_text("utf-8")
    assert mailed(gradebook, policy, words=words, adjustments=DECISIONS) == ["eva@example.edu"]
    assert mailed(gradebook, policy, words=words, adjustments=DECISIONS) == []
    assert stored == {path: path.read_bytes() for path in stored}


@pytest.mark.parametrize("asked", [{"to": "guardians"}, {"only_flagged": True}])
def test_its_folder_must_be_graded_again_for_what_it_lacks(asked):
    with pytest.raises(BayesgradeError, match="earlier release"):
        prepare_email("output", **asked)
