"""Writes output all at once or not at all, privately, and never over the user's own files."""

import hashlib
import json
import os
import re
import shutil
import zlib
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from bayesgrade_xl.errors import OutputError, listed
from bayesgrade_xl.output.edits import files_to_keep, spare_name, tell_kept
from bayesgrade_xl.output.staging import (
    MANIFEST,
    Move,
    create,
    explained,
    move_all,
    staging_in,
    swapping_moves,
)
from bayesgrade_xl.progress import Notify
from bayesgrade_xl.user_folders import data_folder

MANIFEST_VERSION = 1
REPORTS = "reports/"


class Manifest(NamedTuple):
    """The files that we wrote into a folder, with the CRC-32 of each."""

    files: dict[str, int]
    reports_are_current: bool
    """False if the last run had no reports. Release 0.1.0 left older reports in place then."""
    runs: Sequence[dict[str, Any]] = ()
    """A stored Run for each class that has files here."""


class Claim(NamedTuple):
    """Whose output is being written, and whose is in the folder already."""

    runs: Sequence[dict[str, Any]]
    """Several classes share the copy of their workbook."""
    own_files: Collection[str]
    """What earlier runs wrote for this class."""
    other_runs: Sequence[dict[str, Any]]
    """Their files must stay where they are."""
    movable_runs: Sequence[dict[str, Any]]
    """Their files are set aside in a subfolder if any of them is in the way."""


class Delivery(NamedTuple):
    """The files that are to go into one folder."""

    folder: Path
    files: Iterable[tuple[str, bytes]]
    with_reports: bool
    claim: Claim | None = None


class _Staged(NamedTuple):
    moves: list[Move]
    others: set[str]
    notices: list[str]


def folders_within(folder: Path) -> list[Path]:
    """Return the output folders that lie directly in a folder, as those of several classes do."""
    found = (each.parent for each in folder.glob(f"*/{MANIFEST}"))
    return sorted(each for each in found if read_manifest(each).runs)


def read_manifest(folder: Path) -> Manifest:
    """Return the folder's manifest, which is empty if it has none that can be read."""
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
        files = {name: crc for name, crc in stored["files"].items() if _stays_inside(name)}
        return Manifest(files, bool(stored["reports_are_current"]), list(stored.get("runs", ())))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return Manifest({}, False)


def write_folder(
    folder: Path,
    files: Iterable[tuple[str, bytes]],
    inputs: Sequence[Path],
    *,
    with_reports: bool,
    notify: Notify | None = None,
) -> None:
    """Write the files in place of the earlier run's. If anything fails, nothing changes.

    What that run wrote and this one does not is removed. A file that the user has edited is kept
    under another name, and `notify` is told.
    """
    write_folders([Delivery(folder, files, with_reports)], inputs, notify)


def write_folders(
    deliveries: Sequence[Delivery], inputs: Sequence[Path], notify: Notify | None
) -> list[set[str]]:
    """Do the same for several folders at once. The first may hold the others.

    With a `claim`, no other class's file is lost. Return the names of those that each still has.
    """
    staged = []
    with explained(deliveries[0].folder), ExitStack() as stack:
        for each in deliveries:
            staged.append(_staged(each, stack.enter_context(staging_in(each.folder)), inputs))
        move_all([move for each in staged for move in each.moves])
    for notice in (notice for each in staged for notice in each.notices):
        if notify:
            notify(notice)
    return [each.others for each in staged]


def _staged(delivery: Delivery, staging: Path, inputs: Sequence[Path]) -> _Staged:
    folder, files, with_reports, claim = delivery
    earlier = read_manifest(folder)
    own = set(filter(_stays_inside, claim.own_files if claim else earlier.files))
    fixed, movable = (claim.other_runs, claim.movable_runs) if claim else ((), ())
    new = staging / "new"
    written = _stage(files, new, folder, fixed)
    in_the_way = [run for run in movable if not written.keys().isdisjoint(run["files"])]
    staying = [*fixed, *(run for run in movable if run not in in_the_way)]
    others = {name for run in staying for name in run["files"]}
    moved, aside = _set_aside(in_the_way, folder, new, earlier)
    names = [*written, *([aside] if moved else [])]
    if with_reports or claim or earlier.files:
        checksums = {name: crc for name, crc in earlier.files.items() if name in others}
        are_current = with_reports or (
            earlier.reports_are_current and any(name.startswith(REPORTS) for name in checksums)
        )
        runs = [*staying, *(x | {"files": list(written)} for x in claim.runs)] if claim else []
        _stage_manifest(new, Manifest(checksums | written, are_current, runs))
        names.append(MANIFEST)
    present = {name for name in own.union(names, moved) if os.path.lexists(f"{folder}/{name}")}
    for name, source in _inputs_among(folder, present, inputs).items():
        if name in written:
            raise _is_an_input(source)
        present.remove(name)
    kept = files_to_keep(folder, present - moved - {MANIFEST}, earlier.files, new)
    notices: list[str] = []
    tell_kept(kept, earlier.files, notices.append)
    if moved:
        notices.append(
            f"The earlier output ({listed([run['label'] for run in in_the_way])}) may be another "
            f"class's, so it is kept in {folder / aside}."
        )
    return _Staged(swapping_moves(folder, staging, names, present, kept), others, notices)


def keep_edits(folder: Path, notify: Notify | None = None) -> None:
    """Give another name to each file that was edited, before the folder's files are removed."""
    checksums = read_manifest(folder).files
    with explained(folder):
        present = {name for name in checksums if (folder / name).is_file()}
        kept = files_to_keep(folder, present, checksums)
        for name, path in kept.items():
            (folder / name).replace(path)
    tell_kept(kept, checksums, notify)


def write_file(
    path: Path,
    data: bytes,
    inputs: Sequence[Path],
    *,
    overwrite: bool = True,
    kept: dict[str, Path] | None = None,
) -> Path:
    """Write one file. It is either whole or as it was before. What is `kept` is moved first."""
    with explained(path), staging_in(path.parent) as staging:
        present = {path.name} if os.path.lexists(path) else set()
        if source := _inputs_among(path.parent, present, inputs).get(path.name):
            raise _is_an_input(source)
        if path.is_dir() or (present and not overwrite):
            problem = "Exists already, and is left as it is."
            raise OutputError.at(path, problem, "Choose another name with `output`.")
        create(f"{staging}/new/{path.name}", data)
        if kept:
            move_all(swapping_moves(path.parent, staging, [path.name], present, kept))
        else:
            (staging / "new" / path.name).replace(path)
    return path


def write_export(
    path: Path, data: bytes, inputs: Sequence[Path], ours: bytes, notify: Notify | None = None
) -> Path:
    """Write an export, such as an upload or a syllabus, in place of any earlier one of its kind.

    `ours` is a pattern for how that kind of export starts, and any other file is refused. An
    export that is not just as we wrote it is kept under another name, and `notify` is told.
    """
    with explained(path):
        old = path.read_bytes() if path.is_file() else b""
    is_ours = not old or bool(re.match(ours, old))
    kept = {}
    if old not in (b"", data) and not _checksum_file(old).exists():
        kept = {path.name: spare_name(path, "earlier")}
    write_file(path, data, inputs, overwrite=is_ours, kept=kept)
    with suppress(OSError):  # Without the checksum, the next export merely keeps this one.
        create(str(_checksum_file(data)), b"")
    tell_kept(kept, {}, notify)
    return path


def _checksum_file(data: bytes) -> Path:
    """Name the empty file which records that we exported these contents.

    It is in the user's data folder, because an LMS would not import a file with a checksum in it.
    """
    return data_folder() / "exported" / hashlib.sha256(data).hexdigest()[:32]


def _stage(
    files: Iterable[tuple[str, bytes]], new: Path, folder: Path, fixed: Sequence[dict[str, Any]]
) -> dict[str, int]:
    """Write the files into `new`, and return their checksums."""
    owners = {name: run for run in fixed for name in run["files"]}
    written: dict[str, int] = {}
    for name, data in files:
        if name in written:
            problem = "Two outputs have this name."
            raise OutputError.at(folder / name, problem, "Rename the gradebook.")
        if name in owners:
            owner = f"another class ({owners[name]['label']})"
            problem = f"Holds the output of {owner}, which this run would replace."
            fix = "If it is the same class, move this one away."
            raise OutputError.at(folder, problem, f"Choose another folder with `output`. {fix}")
        create(f"{new}/{name}", data)
        written[name] = zlib.crc32(data)
    return written


def _stage_manifest(new: Path, manifest: Manifest) -> None:
    stored = {"format_version": MANIFEST_VERSION, **manifest._asdict()}
    create(f"{new}/{MANIFEST}", json.dumps(stored, sort_keys=True).encode())


def _set_aside(
    runs: Sequence[dict[str, Any]], folder: Path, new: Path, earlier: Manifest
) -> tuple[set[str], str]:
    """Copy the runs' files to a subfolder of `new`. Return their names, and the subfolder's."""
    names = {name for run in runs for name in filter(_stays_inside, run["files"])}
    names = {name for name in names if (folder / name).is_file()}
    candidates = (f"earlier {number}" for number in count(1))
    aside = next(name for name in candidates if not os.path.lexists(folder / name))
    for name in names:
        create(f"{new}/{aside}/{name}", (folder / name).read_bytes())
        # Mail goes by the time at which a folder was graded.
        shutil.copystat(folder / name, new / aside / name)
    if names:
        checksums = {name: crc for name, crc in earlier.files.items() if name in names}
        _stage_manifest(new / aside, Manifest(checksums, earlier.reports_are_current))
    return names, aside


def _stays_inside(name: str) -> bool:
    return not {"", ".", ".."} & set(name.split("/")) and "\\" not in name and name[1:2] != ":"


def _inputs_among(folder: Path, names: set[str], inputs: Sequence[Path]) -> dict[str, Path]:
    return {
        name: source
        for name in names
        if not name.startswith(REPORTS) and (folder / name).exists()
        for source in inputs
        if source.exists() and source.samefile(folder / name)
    }


def _is_an_input(source: Path) -> OutputError:
    problem = "Is an input, and the output would replace it."
    return OutputError.at(source, problem, "Choose another place with `output`.")
