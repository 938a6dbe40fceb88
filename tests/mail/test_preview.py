"""The drafts and the mail-merge sheet."""

import csv
import io
import os
from pathlib import Path

from bayesgrade_xl import prepare_email
from tests.mail.conftest import ANA, CLASS, CY, TEACHER, written
from tests.mail.servers import parsed


def merge_sheet(preview):
    text = (preview / "mail-merge.csv").read_text("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_a_preview_sends_nothing_and_its_files_are_private(bayesgrade, server):
    result = bayesgrade("email", written(), "--from", TEACHER, "--smtp", server.address, "--yes")
    assert (result.exit_code, server.sessions) == (0, [])
    preview = Path("grades-bayes/email")
    assert sorted(path.name for path in preview.glob("*.eml")) == ["001.eml", "002.eml", "003.eml"]
    if os.name == "posix":
        assert not any(path.stat().st_mode & 0o077 for path in [preview, *preview.iterdir()])


def test_what_is_held_back_cannot_be_sent_from_the_preview():
    preview = prepare_email(written(CLASS.replace("7,6,72", "7,6,"))).preview()
    assert [row["Email"] for row in merge_sheet(preview)] == [ANA, CY]
    assert not (preview / "002.eml").exists()
    assert parsed((preview / "held/002.eml").read_bytes())["To"] is None


def test_cells_of_the_merge_sheet_stay_text():
    preview = prepare_email(
        written(CLASS.replace("Ana Ruiz", "@SUM(A1)"), "course: '=1+1'")
    ).preview()
    row = merge_sheet(preview)[0]
    assert (row["Name"], row["Subject"]) == ("'@SUM(A1)", "'=1+1: your grade report")


def test_drafts_do_not_outlive_their_results_but_the_users_files_do(send):
    preview = prepare_email(written()).preview()
    (preview / "mine.txt").touch()
    written(CLASS.replace("Ben Cole,002,ben@example.edu,7,6,72\n", ""))
    assert [path.name for path in preview.iterdir()] == ["mine.txt"]
    prepare_email("grades-bayes").preview()
    prepare_email("grades-bayes", only="001").preview()
    assert [path.name for path in preview.glob("*.eml")] == ["001.eml"]
    send("grades-bayes")
    assert [path.name for path in preview.iterdir()] == ["mine.txt"]
