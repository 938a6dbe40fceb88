"""The record of sent mail."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest

from bayesgrade_xl import prepare_email
from tests.mail.conftest import ANA, BEN, CLASS, CY, rounds, written


def test_a_record_of_the_first_format_holds_in_every_release():
    folder = written(CLASS.replace("9,8,91", "9,EX,90"), "course: STAT 101\nofficial: traditional")
    estimate = json.loads((folder / "results.json").read_bytes())["students"][0]["estimate"]
    results = f'[[["exam", "90"], ["hw 1", "9"], ["hw 2", "-inf"]], "A- 90 90 {estimate:g}", []]'
    course = {
        "title": "STAT 101",
        "given_titles": ["stat 101"],
        "folder": "elsewhere",
        "ids": ["001"],
        "names": ["Ana Ruiz"],
        "items": ["HW 1"],
        "scores": {"shape": [1, 1], "float32": "AAAQQQ=="},
    }
    entry = {
        "time": "2027-01-05T10:00:00+00:00",
        "id": "001",
        "address": ANA,
        "results": hashlib.sha256(results.encode()).hexdigest()[:32],
        "outcome": "sent",
        "detail": "250 OK",
        "message": "messages/001.eml",
    }
    kept = Path(os.environ["BAYESGRADE_HOME"], "sent", "0001 2027-01-05 STAT 101")
    kept.mkdir(parents=True)
    described = {"format_version": 1, "graded_at": 0, "final": False, "course": course}
    (kept / "round.json").write_text(json.dumps(described), encoding="utf-8")
    (kept / "log.jsonl").write_text(json.dumps(entry) + "\n", encoding="utf-8")
    assert [each.address for each in prepare_email(folder).owed] == [BEN, CY]


def test_a_round_keeps_the_messages_as_sent_and_the_policy_privately(send, server):
    send(written(policy="sigma: 0.1  # as agreed\n"))
    shutil.rmtree("grades-bayes")
    (kept,) = rounds()
    assert (kept / "messages/002.eml").read_bytes() == dict(server.arrived)[BEN]
    assert (kept / "policy.yaml").read_text("utf-8") == "sigma: 0.1  # as agreed\n"
    if os.name == "posix":
        assert not any(path.stat().st_mode & 0o077 for path in [kept.parent, *kept.rglob("*")])


def test_the_kept_messages_can_be_deleted(mailed):
    mailed()
    shutil.rmtree(rounds()[0] / "messages")
    assert mailed() == []


def test_a_line_cut_short_by_a_crash_leaves_unknown(mailed):
    mailed()
    log = rounds()[0] / "log.jsonl"
    log.write_bytes(log.read_bytes()[:-20])
    statuses = [each.status for each in prepare_email("grades-bayes").recipients]
    assert statuses == ["sent", "sent", "unknown"]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("log.jsonl", b'{"time"', b"???", "cannot be read"),
        ("round.json", b"{", b"", "cannot be read"),
        ("round.json", b'"format_version":1', b'"format_version":2', "later release"),
    ],
)
def test_a_record_that_cannot_be_read_stops_all_mail(send, server, name, old, new, message):
    send(written())
    server.take()
    path = rounds()[0] / name
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    assert message in send("grades-bayes").output
    assert server.take() == []
