"""Writes a single export, such as an upload or a syllabus, without losing edits to the last one."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bayesgrade_xl.output.edits import KeptFiles, spare_name
from bayesgrade_xl.output.folder import write_file
from bayesgrade_xl.output.staging import create, explained
from bayesgrade_xl.progress import Notify
from bayesgrade_xl.user_folders import data_folder


def write_export(
    path: Path,
    data: bytes,
    inputs: Sequence[Path],
    ours: bytes,
    notify: Notify | None = None,
) -> Path:
    """Write the file, in place of an earlier export of the same kind if there is one.

    `ours` is a pattern for how that kind of export starts, and any other file is refused. An
    export that is not just as we wrote it is kept under another name, and `notify` is told.
    """
    with explained(path):
        old = path.read_bytes() if path.is_file() else b""
    is_ours = not old or bool(re.match(ours, old))
    kept = None
    if old not in (b"", data) and not _checksum_file(old).exists():
        kept = KeptFiles({}, {path.name: spare_name(path, "earlier")})
    write_file(path, data, inputs, overwrite=is_ours, kept=kept)
    with suppress(OSError):  # Without the checksum, the next export merely keeps this one.
        create(str(_checksum_file(data)), b"")
    if kept:
        kept.tell(notify)
    return path


def _checksum_file(data: bytes) -> Path:
    """Name the empty file which records that we exported these contents.

    It is in the user's data folder, because an LMS would not import a file with a checksum in it.
    """
    return data_folder() / "exported" / hashlib.sha256(data).hexdigest()[:32]
