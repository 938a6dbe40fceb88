"""Writes output all at once or not at all, privately, and never over the user's own files."""

import errno
import json
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl import headings
from bayesgrade_xl.errors import OutputError

MANIFEST = ".bayesgrade.json"
MANIFEST_VERSION = 1
REPORTS = "reports/"

_ABANDONED_SECONDS = 3600
_NOT_SPREADSHEETS = (".html", ".json", ".eml")
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_OUR_MARKS = [
    mark.encode(encoding)
    for mark in (headings.ESTIMATE, headings.FORECAST_LOW, "bayesgrade", "format_version")
    for encoding in ("utf_8", "utf_16_le")
]


class Manifest(NamedTuple):
    """The files that we wrote into a folder, with the CRC-32 of each."""

    files: dict[str, int]
    reports_are_current: bool
    """False once a later run has written new grades without reports."""


def read_manifest(folder: Path) -> Manifest:
    """Return the folder's manifest, which is empty if it has none that can be read."""
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
        files = {name: crc for name, crc in stored["files"].items() if _stays_inside(name)}
        return Manifest(files, bool(stored["reports_are_current"]))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return Manifest({}, False)


def write_folder(
    folder: Path,
    files: Iterable[tuple[str, bytes]],
    inputs: Sequence[Path],
    *,
    with_reports: bool,
    notify: Callable[[str], object] | None = None,
) -> None:
    """Write the files. If anything fails, the folder stays as it was.

    A run `with_reports` also removes the reports that earlier runs wrote and it did not. A
    spreadsheet that the user has edited is kept under another name, and `notify` is told.
    """
    earlier = read_manifest(folder)
    with _explained(folder), _staging(folder) as staging:
        written: dict[str, int] = {}
        for name, data in files:
            if name in written:
                raise OutputError.at(
                    folder / name, "Two outputs have this name.", "Rename the gradebook."
                )
            _create(f"{staging}/new/{name}", data)
            written[name] = zlib.crc32(data)
        retired = [
            name
            for name in earlier.files
            if with_reports and name.startswith(REPORTS) and name not in written
        ]
        names = list(written)
        if with_reports or earlier.files:
            kept = {name: earlier.files[name] for name in earlier.files.keys() - retired}
            manifest = {
                "format_version": MANIFEST_VERSION,
                "reports_are_current": with_reports,
                "files": kept | written,
            }
            _create(f"{staging}/new/{MANIFEST}", json.dumps(manifest, sort_keys=True).encode())
            names.append(MANIFEST)
        present = _listing(folder, [*names, *retired])
        _refuse_inputs(folder, present, inputs)
        for name in present - earlier.files.keys() - {MANIFEST}:
            _refuse_foreign(folder / name)
        sheets = [name for name in written if not name.endswith(_NOT_SPREADSHEETS)]
        edited = {
            name: _spare_name(folder / name)
            for name in sheets
            if name in present and _is_edited(folder / name, earlier.files.get(name))
        }
        for name in sheets:
            os.utime(staging / "new" / name, (time.time(), int(time.time())))
        _swap_in(folder, staging, names, present, edited)
    for name, kept_as in edited.items():
        if notify:
            notify(f"{name} had edits, which were not graded. They are kept in {kept_as}.")


def write_file(path: Path, data: bytes, inputs: Sequence[Path], *, overwrite: bool = True) -> Path:
    """Write one file. It is either whole or as it was before."""
    with _explained(path), _staging(path.parent) as staging:
        present = {path.name} if os.path.lexists(path) else set()
        _refuse_inputs(path.parent, present, inputs)
        if path.is_dir() or (present and not overwrite):
            raise OutputError.at(
                path, "Exists already, and is left as it is.", "Choose another name with -o."
            )
        _create(f"{staging}/new/{path.name}", data)
        (staging / "new" / path.name).replace(path)
    return path


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            fix = "Free some space"
        elif isinstance(error, PermissionError) or error.errno == errno.EROFS:
            fix = "Close it if it is open in Excel or another program"
        else:
            fix = "Check the path"
        place = next(
            (
                name
                for name in (error.filename, error.filename2)
                if name and ".staging-" not in str(name)
            ),
            target,
        )
        problem = f"Cannot be written: {error.strerror or error}. Nothing was changed."
        raise OutputError.at(place, problem, f"{fix}, or choose another place with -o.") from None


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """Provide a scratch folder on the same disk, so that moving files into place is atomic."""
    is_new = not folder.exists()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _sweep(folder)
    staging = Path(tempfile.mkdtemp(prefix=".staging-", dir=folder))
    try:
        yield staging
    finally:
        try:
            shutil.rmtree(staging, ignore_errors=True)
        finally:  # an interrupt just now must not leave students' records behind
            shutil.rmtree(staging, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # succeeds only if the run failed and left it empty


def _sweep(folder: Path) -> None:
    """Remove what a run that was killed long ago had staged, unless it had begun to swap."""
    for staging in folder.glob(".staging-*"):
        with suppress(OSError):
            is_unused = [path.name for path in staging.iterdir()] == ["new"]
            if is_unused and staging.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                shutil.rmtree(staging)


def _create(path: str, data: bytes) -> None:
    try:
        descriptor = os.open(path, _CREATE, 0o600)
    except FileNotFoundError:
        Path(path).parent.mkdir(mode=0o700, parents=True)
        descriptor = os.open(path, _CREATE, 0o600)
    with os.fdopen(descriptor, "wb") as file:
        file.write(data)


def _is_edited(path: Path, crc: int | None) -> bool:
    # A copy written alone has no manifest. We date it to a whole second, as no other save is.
    return path.stat().st_mtime % 1 > 0 if crc is None else zlib.crc32(path.read_bytes()) != crc


def _spare_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem} (edited {number})") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _swap_in(
    folder: Path, staging: Path, names: list[str], present: set[str], edited: dict[str, Path]
) -> None:
    # A subfolder that holds only our files moves in one piece, so the swap takes an instant.
    subfolders = {name.partition("/")[0] for name in names if "/" in name}
    whole = {name for name in subfolders if _holds_only(folder, name, present)}

    def piece(name: str) -> str:
        return top if (top := name.partition("/")[0]) in whole else name

    arriving = dict.fromkeys(map(piece, names))
    leaving = {*map(piece, present), *(name for name in whole if (folder / name).exists())}
    moves = []
    # The manifest leaves first and returns last, so a folder that has one is never half new.
    for number, name in enumerate(dict.fromkeys([MANIFEST, *sorted(leaving), *arriving])):
        if name in leaving:
            moves.append((folder / name, edited.get(name, staging / f"old-{number}")))
        if name in arriving and name != MANIFEST:
            moves.append((staging / "new" / name, folder / name))
    if MANIFEST in arriving:
        moves.append((staging / "new" / MANIFEST, folder / MANIFEST))
    done = 0
    try:
        for source, target in moves:
            done += 1
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves[:done]):
            with suppress(OSError):
                if not os.path.lexists(source):
                    target.replace(source)
        raise


def _holds_only(folder: Path, subfolder: str, names: set[str]) -> bool:
    path = folder / subfolder
    if path.is_symlink() or not path.is_dir():
        return not os.path.lexists(path)
    with os.scandir(path) as entries:
        return all(f"{subfolder}/{entry.name}" in names for entry in entries)


def _listing(folder: Path, names: list[str]) -> set[str]:
    return {name for name in names if os.path.lexists(f"{folder}/{name}")}


def _stays_inside(name: str) -> bool:
    return not {"", ".", ".."} & set(name.split("/")) and "\\" not in name and name[1:2] != ":"


def _refuse_inputs(folder: Path, names: set[str], inputs: Sequence[Path]) -> None:
    for source in inputs:
        for name in names:
            if (
                not name.startswith(REPORTS)
                and source.exists()
                and (folder / name).exists()
                and source.samefile(folder / name)
            ):
                problem = "Is an input, and the output would replace it."
                raise OutputError.at(source, problem, "Choose another place with -o.")


def _refuse_foreign(path: Path) -> None:
    import zipfile

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            parts = [archive.open(name).read(1 << 22) for name in archive.namelist()[:200]]
    else:
        parts = [path.read_bytes()] if path.is_file() else []
    if not any(mark in part for part in parts for mark in _OUR_MARKS):
        problem = "Was not written by bayesgrade, and the output would replace it."
        raise OutputError.at(path, problem, "Move it, or choose another place with -o.")
