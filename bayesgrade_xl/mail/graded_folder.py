"""Reads an output folder's messages, and refuses one that is stale or has been altered."""

import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.mail.failures import MailError
from bayesgrade_xl.writeback.folder import REPORTS, read_manifest
from bayesgrade_xl.writeback.outbox import (
    FORMAT_VERSION,
    OUTBOX,
    Chances,
    Chart,
    Message,
    Outbox,
    unpacked,
)

_AGAIN = "Run 'bayesgrade grade' (or 'growth') again, with reports."


class GradedFolder(NamedTuple):
    """A folder that is just as it was written."""

    path: Path
    outbox: Outbox
    pages: list[bytes]
    """The page of each message."""
    written_at: float


def read_folder(folder: Path) -> GradedFolder:
    """Return the folder's messages and pages, each checked against the manifest."""
    manifest = read_manifest(folder)
    if OUTBOX not in manifest.files:
        problem = "Holds no reports to send." if folder.is_dir() else "Is not a folder."
        fix = "Give the folder that 'bayesgrade grade' or 'growth' wrote, without --no-reports."
        raise MailError.at(folder, problem, fix)
    if not manifest.reports_are_current:
        problem = "Its reports are older than its grades, as the last run had --no-reports."
        raise MailError.at(folder, problem, _AGAIN)
    problems: list[Problem] = []

    def checked(name: str) -> bytes:
        try:
            data = (folder / name).read_bytes() if name in manifest.files else b""
        except OSError as error:
            problems.append(
                Problem(str(folder / name), f"Cannot be read: {error.strerror}.", _AGAIN)
            )
            return b""
        if zlib.crc32(data) != manifest.files.get(name):
            problem = "Is not the file that was written, so it may be stale or somebody else's."
            problems.append(Problem(str(folder / name), problem, _AGAIN))
        return data

    described = checked(OUTBOX)
    if problems:
        raise MailError(problems)
    outbox = _outbox(described, folder / OUTBOX)
    if not all(message.page.startswith(REPORTS) for message in outbox.messages):
        raise MailError.at(folder / OUTBOX, "Names a page that is not a student's.", _AGAIN)
    pages = [checked(message.page) for message in outbox.messages]
    if problems:
        raise MailError(problems)
    return GradedFolder(folder, outbox, pages, (folder / OUTBOX).stat().st_mtime)


def _outbox(data: bytes, path: Path) -> Outbox:
    def arrays(stored: dict[str, Any]) -> Any:
        return unpacked(stored) if stored.keys() == {"shape", "float32"} else stored

    try:
        stored = json.loads(data, object_hook=arrays)
        if stored["format_version"] > FORMAT_VERSION:
            raise MailError.at(path, "Was written by a later release.", "Upgrade bayesgrade-xl.")
        outbox = Outbox(*(stored[field] for field in Outbox._fields))
        return outbox._replace(
            messages=[Message(Student(*who), *rest) for who, *rest in stored["messages"]],
            withdrawn=[Student(*who) for who in stored["withdrawn"]],
            chances=stored["chances"] and Chances(*stored["chances"]),
            chart=stored["chart"] and Chart(*stored["chart"]),
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        raise MailError.at(path, "Cannot be read.", _AGAIN) from None
