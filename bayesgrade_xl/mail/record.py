"""The record of what was sent: a folder for each round, with a log that only grows."""

import datetime
import json
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic_core import to_json

from bayesgrade_xl.errors import MailError
from bayesgrade_xl.mail.course import Course, Person
from bayesgrade_xl.output.file_names import file_stems
from bayesgrade_xl.output.folder import write_folder
from bayesgrade_xl.output.outbox import Decided, Origin, unpacked, with_field_names
from bayesgrade_xl.progress import Notify
from bayesgrade_xl.user_folders import data_folder
from bayesgrade_xl.version import __version__

FORMAT_VERSION = 1
ROUND, LOG = "round.json", "log.jsonl"

Outcome = Literal["unknown", "sent", "refused", "deferred"]


class Entry(NamedTuple):
    """One line of a log. Of a student's lines in one round, the last holds."""

    time: str
    id: str
    address: str
    results: str
    """The fingerprint of the results that the message carried."""
    outcome: Outcome
    detail: str
    message: str
    """The copy of the message, as a path in the round's folder."""


@dataclass(frozen=True, eq=False)
class Round:
    """One run that sent messages, or that had a decision to record."""

    path: Path
    name: str
    """A random name for later rounds to refer to, as a deleted round's number may be reused."""
    course: Course
    graded_at: float
    final: bool
    entries: Sequence[Entry]
    continues: Sequence[str]
    """The earlier rounds of its course."""
    apart_from: Sequence[str]
    """The rounds that the instructor said were another course's."""

    @property
    def number(self) -> int:
        """Its place in the record."""
        return _number(self.path)


def record_folder() -> Path:
    """Return the folder that holds the record."""
    return data_folder() / "sent"


def read_rounds() -> list[Round]:
    """Return the whole record, oldest first."""
    with _reading(record_folder()):
        folders = [path for path in _numbered_folders() if (path / LOG).exists()]
    return [_read_round(path) for path in sorted(folders, key=_number)]


@contextmanager
def sending_lock(notify: Notify) -> Iterator[None]:
    """Wait until no other run is sending. The system frees the lock if a run is killed."""
    from filelock import FileLock, Timeout

    with _writing(record_folder()):
        record_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(record_folder() / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            notify("Another run is sending mail. Waiting for it to finish.")
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def start_round(
    course: Course,
    graded_at: float,
    final: bool,
    files: Iterable[tuple[str, bytes]],
    *,
    continues: Sequence[Round],
    apart_from: Sequence[Round],
) -> Path:
    """Keep a round's messages and policy, and return its folder. The caller must hold the lock."""
    number = max(map(_number, _numbered_folders()), default=0) + 1
    (title,) = file_stems([course.title[:40]])
    folder = record_folder() / f"{number:04d} {datetime.date.today()} {title}"
    described = {
        "format_version": FORMAT_VERSION,
        "product_version": __version__,
        "graded_at": graded_at,
        "final": final,
        "course": with_field_names(course),
        "name": secrets.token_hex(8),
        "continues": [each.name for each in continues],
        "apart_from": [each.name for each in apart_from],
    }
    # The log comes last, so a round that has one is whole.
    contents = chain(files, [(ROUND, to_json(described))])
    write_folder(folder, contents, (), with_reports=False)
    with _writing(folder):
        _flush(folder / ROUND, os.O_RDWR)
        (folder / LOG).touch(0o600)
        if os.name == "posix":
            _flush(folder, os.O_RDONLY)
            _flush(folder.parent, os.O_RDONLY)
    return folder


def log(folder: Path, entry: Entry) -> None:
    """Add a line to a round's log."""
    with _writing(folder / LOG), (folder / LOG).open("ab") as file:
        file.write(to_json(entry._asdict()) + b"\n")
        # 'unknown' is written before a message leaves. If a power cut loses only the line after
        # it, the student is still not mailed twice.
        if entry.outcome == "unknown":
            file.flush()
            os.fsync(file.fileno())


def _flush(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _number(folder: Path) -> int:
    return int(folder.name.partition(" ")[0])


def _numbered_folders() -> list[Path]:
    with _reading(record_folder()):
        found = list(record_folder().iterdir()) if record_folder().exists() else []
    return [path for path in found if path.name.partition(" ")[0].isdecimal()]


def _read_round(folder: Path) -> Round:
    with _reading(folder / ROUND):
        stored = json.loads((folder / ROUND).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise MailError.at(folder, "Was written by a later release.", "Upgrade bayesgrade-xl.")
        entries, fields = read_log(folder), stored["course"]
        # Release 0.1.0 recorded addresses only in the log, and none of the fields after them.
        mailed = {entry.id: entry.address for entry in entries}
        if decisions := fields.get("decisions"):
            decisions = {id_: [Decided(**each) for each in own] for id_, own in decisions.items()}
        course = Course(**fields)._replace(
            scores=unpacked(fields["scores"]),
            addresses=fields.get("addresses") or [mailed.get(id_, "") for id_ in fields["ids"]],
            withdrawn=[Person(**each) for each in fields.get("withdrawn", ())],
            origin=Origin(**fields.get("origin", {})),
            decisions=decisions,
        )
        return Round(
            folder,
            stored.get("name", folder.name),
            course,
            stored["graded_at"],
            stored["final"],
            entries,
            stored.get("continues", ()),
            stored.get("apart_from", ()),
        )


def read_log(folder: Path) -> list[Entry]:
    """Return the last entry of each student in a round."""
    path = folder / LOG
    with _reading(path):
        # A last line with no line break was cut short by a crash, and is left out.
        *lines, _ = path.read_bytes().split(b"\n")
        entries = [Entry(**json.loads(line)) for line in lines if line.strip()]
    return list({entry.id: entry for entry in entries}.values())


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        problem = "This part of the record of sent mail cannot be read, so nothing is sent."
        fix = "Restore it; or move its folder away, and that round's students may be mailed again."
        raise MailError.at(path, problem, fix) from None


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"The record of sent mail cannot be written: {error.strerror}."
        raise MailError.at(path, problem, "Nothing is sent without it.") from None
