"""Reads an output folder's messages, and refuses one that is stale or has been altered."""

import json
import zlib
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.errors import MailError, Problem, listed
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.output.folder import REPORTS, folders_within, read_manifest
from bayesgrade_xl.output.outbox import FORMAT_VERSION, OUTBOX, Outbox, parse_outbox

_AGAIN = "Run `grade` (or `fit_growth`) again, with reports."


class GradedFolder(NamedTuple):
    """An output folder that has not changed since it was written."""

    path: Path
    outbox: Outbox
    checksums: dict[str, int]
    written_at: float
    home: Path
    """The folder of its first gradebook, from which the paths of its sources start."""

    def students(self) -> list[Student]:
        """Return the student of each message, and then those who are withdrawn."""
        return [*(message.student for message in self.outbox.messages), *self.outbox.withdrawn]

    def page(self, row: int) -> bytes:
        """Return a message's page, checked again in case it has changed meanwhile."""
        return _checked(self.path, self.outbox.messages[row].page, self.checksums)


def read_folder(folder: Path) -> GradedFolder:
    """Return the folder's messages, with every page checked against the manifest."""
    manifest = read_manifest(folder)
    if OUTBOX not in manifest.files:
        problem = "Holds no reports to send." if folder.is_dir() else "Is not a folder."
        fix = "Give the folder that `grade` or `fit_growth` wrote, without `no_reports`."
        if classes := [str(each) for each in folders_within(folder)]:
            problem, fix = "Holds a folder for each class.", f"Give one of: {listed(classes, 100)}."
        raise MailError.at(folder, problem, fix)
    if not manifest.reports_are_current:
        problem = "Its reports are older than its grades, as the last run had `no_reports`."
        raise MailError.at(folder, problem, _AGAIN)
    path = folder / OUTBOX
    try:
        stored = json.loads(_checked(folder, OUTBOX, manifest.files))
        if stored["format_version"] > FORMAT_VERSION:
            raise MailError.at(path, "Was written by a later release.", "Upgrade bayesgrade-xl.")
        outbox = parse_outbox(stored)
    except (ValueError, KeyError, TypeError):
        raise MailError.at(path, "Cannot be read.", _AGAIN) from None
    if not all(message.page.startswith(REPORTS) for message in outbox.messages):
        raise MailError.at(path, "Names a page that is not a student's.", _AGAIN)
    problems: list[Problem] = []
    for message in outbox.messages:
        try:
            _checked(folder, message.page, manifest.files)
        except MailError as error:
            problems += error.problems
    if problems:
        raise MailError(problems)
    graded = (run.get("gradebook") for run in manifest.runs if OUTBOX in run.get("files", ()))
    home = (folder / (next(graded, None) or "")).resolve().parent
    return GradedFolder(folder, outbox, manifest.files, path.stat().st_mtime, home)


def _checked(folder: Path, name: str, checksums: dict[str, int]) -> bytes:
    try:
        data = (folder / name).read_bytes() if name in checksums else b""
    except OSError as error:
        raise MailError.at(folder / name, f"Cannot be read: {error.strerror}.", _AGAIN) from None
    if zlib.crc32(data) != checksums.get(name):
        problem = "Is not the file that was written, so it may be stale or somebody else's."
        raise MailError.at(folder / name, problem, _AGAIN)
    return data
