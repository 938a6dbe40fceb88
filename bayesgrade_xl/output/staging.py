"""Writes files aside and then moves them into place, so that a failure changes nothing."""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bayesgrade_xl.errors import OutputError

MANIFEST = ".bayesgrade.json"
_ABANDONED_SECONDS = 3600
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)

Move = tuple[Path, Path]


@contextmanager
def explained(target: Path) -> Iterator[None]:
    """Turn the system's refusal to write into an error with a place and a fix."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            fix = "Free some space"
        elif isinstance(error, PermissionError) or error.errno == errno.EROFS:
            fix = "Close it if it is open in Excel or another program"
        else:
            fix = "Check the path"
        # The user has never heard of a staged file, so the message names another.
        names = filter(None, (error.filename, error.filename2))
        place = next((name for name in names if ".staging-" not in str(name)), target)
        problem = f"Cannot be written: {error.strerror or error}. Nothing was changed."
        fix += ", or choose another place with `output`."
        raise OutputError.at(Path(place), problem, fix) from None


@contextmanager
def staging_in(folder: Path) -> Iterator[Path]:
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
        finally:  # An interrupt just now must not leave students' records behind.
            shutil.rmtree(staging, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # This succeeds only if the run failed and left it empty.


def _sweep(folder: Path) -> None:
    """Remove what a run that was killed long ago had staged, unless it had begun to swap."""
    for staging in folder.glob(".staging-*"):
        with suppress(OSError):
            is_unused = [path.name for path in staging.iterdir()] == ["new"]
            if is_unused and staging.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                shutil.rmtree(staging)


def create(path: str, data: bytes) -> None:
    """Write a new file that only the user can read."""
    try:
        descriptor = os.open(path, _CREATE, 0o600)
    except FileNotFoundError:
        Path(path).parent.mkdir(mode=0o700, parents=True)
        descriptor = os.open(path, _CREATE, 0o600)
    with os.fdopen(descriptor, "wb") as file:
        file.write(data)


def swapping_moves(
    folder: Path, staging: Path, names: list[str], present: set[str], kept: Mapping[str, Path]
) -> list[Move]:
    """Return the moves that bring the staged `names` in and take the `present` files out.

    A file that is `kept` moves to its new path. The others go with the staging folder.
    """
    # A subfolder that holds only our files moves in one piece, so the swap takes an instant.
    subfolders = {name.partition("/")[0] for name in (*names, *present) if "/" in name}
    unwanted = present - kept.keys()
    whole = {name for name in subfolders if _holds_only(folder, name, unwanted)}

    def piece(name: str) -> str:
        return top if (top := name.partition("/")[0]) in whole else name

    arriving = dict.fromkeys(map(piece, names))
    leaving = {*map(piece, present), *(name for name in whole if (folder / name).exists())}
    moves = []
    # The manifest leaves first and returns last, so a folder that has one is never half new.
    for number, name in enumerate(dict.fromkeys([MANIFEST, *sorted(leaving), *arriving])):
        if name in leaving:
            moves.append((folder / name, kept.get(name, staging / f"old-{number}")))
        if name in arriving and name != MANIFEST:
            moves.append((staging / "new" / name, folder / name))
    if MANIFEST in arriving:
        moves.append((staging / "new" / MANIFEST, folder / MANIFEST))
    return moves


def move_all(moves: Sequence[Move]) -> None:
    """Make every move, or undo those that were made."""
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
