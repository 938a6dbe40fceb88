"""The format of `outbox.json`."""

import json
from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, prepare_email
from bayesgrade_xl.output import outbox
from tests.mail.conftest import ANA, rounds, written

DECISIONS = "[{student: 002, excuse: [HW 2]}, {student: 003, withdrawn: true}]"
EXCUSAL = {"kind": "excuse", "item": "HW 2"}


@pytest.fixture
def folder():
    Path("decided.yaml").write_text(DECISIONS, encoding="utf-8")
    return written(adjustments="decided.yaml")


def test_every_field_has_a_name(folder):
    stored = json.loads((folder / "outbox.json").read_bytes())
    assert stored["format_version"] == 2
    assert stored["messages"][0]["student"]["email"] == ANA
    assert stored["withdrawn"][0]["name"] == "Cy Dorn"
    assert stored["chances"]["labels"][0] == "A"
    assert stored["chart"]["legend"]["band"] == "its likely range"
    assert stored["decisions"]["002"] == [EXCUSAL]


def test_what_is_read_is_what_was_written(folder):
    data = (folder / "outbox.json").read_bytes()
    assert outbox.outbox_file(outbox.parse_outbox(json.loads(data))) == ("outbox.json", data)


def test_the_manual_describes_every_field():
    manual = (Path(__file__).parents[2] / "docs/email.md").read_text("utf-8")
    records = (outbox.Outbox, outbox.Message, outbox.Chances, outbox.Chart, outbox.Legend)
    assert [name for each in records for name in each._fields if f"`{name}`" not in manual] == []


def test_a_later_version_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "FORMAT_VERSION", 3)
        folder = written()
    with pytest.raises(BayesgradeError, match="written by a later release"):
        prepare_email(folder)


def test_a_round_names_its_fields_too(folder):
    prepare_email(folder).mark_sent()
    course = json.loads((rounds()[0] / "round.json").read_bytes())["course"]
    assert course["decisions"]["002"] == [EXCUSAL]
    assert course["withdrawn"][0]["name"] == "Cy Dorn"
