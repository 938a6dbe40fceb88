"""Writes output all at once or not at all, privately, and never over the user's own files."""

import json
import os
import shutil
import zlib
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from bayesgrade_xl.errors import OutputError, listed
from bayesgrade_xl.output.edits import KeptFiles, files_to_keep
from bayesgrade_xl.output.staging import create, explained, staging_in, swap_in
from bayesgrade_xl.progress import Notify

MANIFEST = ".bayesgrade.json"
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

    run: dict[str, Any]
    own_files: Collection[str]
    """What earlier runs wrote for this class."""
    other_runs: Sequence[dict[str, Any]]
    """Their files must stay where they are."""
    movable_runs: Sequence[dict[str, Any]]
    """Their files are set aside in a subfolder if any of them is in the way."""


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
    claim: Claim | None = None,
) -> Collection[str]:
    """Write the files in place of the earlier run's. If anything fails, nothing changes.

    What that run wrote and this one does not is removed. A file that the user has edited is kept
    under another name, and `notify` is told. With a `claim`, no other class's file is lost.

    Returns:
        The names of the other classes' files, which are still in the folder.
    """
    earlier = read_manifest(folder)
    own = set(filter(_stays_inside, claim.own_files if claim else earlier.files))
    fixed, movable = (claim.other_runs, claim.movable_runs) if claim else ((), ())
    with explained(folder), staging_in(folder) as staging:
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
            runs = [*staying, claim.run | {"files": list(written)}] if claim else []
            _stage_manifest(new, Manifest(checksums | written, are_current, runs))
            names.append(MANIFEST)
        present = {name for name in own.union(names, moved) if os.path.lexists(f"{folder}/{name}")}
        for name, source in _inputs_among(folder, present, inputs).items():
            if name in written:
                raise _is_an_input(source)
            present.remove(name)
        kept = files_to_keep(folder, present - moved - {MANIFEST}, earlier.files, new)
        swap_in(folder, staging, names, present, kept.paths(), MANIFEST)
    kept.tell(notify)
    if notify and moved:
        notify(
            f"The earlier output ({listed([run['label'] for run in in_the_way])}) may be another "
            f"class's, so it is kept in {folder / aside}."
        )
    return others


def keep_edits(folder: Path, notify: Notify | None = None) -> None:
    """Give another name to each file that was edited, before the folder's files are removed."""
    checksums = read_manifest(folder).files
    with explained(folder):
        present = {name for name in checksums if (folder / name).is_file()}
        kept = files_to_keep(folder, present, checksums)
        for name, path in kept.paths().items():
            (folder / name).replace(path)
    kept.tell(notify)


def write_file(
    path: Path,
    data: bytes,
    inputs: Sequence[Path],
    *,
    overwrite: bool = True,
    kept: KeptFiles | None = None,
) -> Path:
    """Write one file. It is either whole or as it was before. What is `kept` is moved first."""
    with explained(path), staging_in(path.parent) as staging:
        present = {path.name} if os.path.lexists(path) else set()
        if source := _inputs_among(path.parent, present, inputs).get(path.name):
            raise _is_an_input(source)
        if path.is_dir() or (present and not overwrite):
            raise OutputError.at(
                path, "Exists already, and is left as it is.", "Choose another name with `output`."
            )
        create(f"{staging}/new/{path.name}", data)
        if kept:
            swap_in(path.parent, staging, [path.name], present, kept.paths(), MANIFEST)
        else:
            (staging / "new" / path.name).replace(path)
    return path


def _stage(
    files: Iterable[tuple[str, bytes]], new: Path, folder: Path, fixed: Sequence[dict[str, Any]]
) -> dict[str, int]:
    """Write the files into `new`, and return their checksums."""
    owners = {name: run for run in fixed for name in run["files"]}
    written: dict[str, int] = {}
    for name, data in files:
        if name in written:
            raise OutputError.at(
                folder / name, "Two outputs have this name.", "Rename the gradebook."
            )
        if name in owners:
            raise _belongs_to(owners[name], folder)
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


def _belongs_to(run: dict[str, Any], folder: Path) -> OutputError:
    problem = f"Holds the output of another class ({run['label']}), which this run would replace."
    fix = "Choose another folder with `output`. If it is the same class, move this one away."
    return OutputError.at(folder, problem, fix)
