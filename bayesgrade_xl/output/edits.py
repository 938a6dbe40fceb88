"""Finds the files that hold the user's edits. It goes by their contents, never by their time."""

import os
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl import headings
from bayesgrade_xl.errors import BayesgradeError, OutputError, listed
from bayesgrade_xl.progress import Notify
from bayesgrade_xl.spreadsheet.reading import read_grid

_OUR_MARKS = [
    mark.encode(encoding)
    for mark in (headings.ESTIMATE, headings.FORECAST_LOW, "bayesgrade", "format_version")
    for encoding in ("utf_8", "utf_16_le")
]


class KeptFiles(NamedTuple):
    """The files that are kept instead of being replaced, each with its new path."""

    edited: Mapping[str, Path]
    unverified: Mapping[str, Path]
    """They are ours, but no checksum says whether they have been edited."""

    def paths(self) -> dict[str, Path]:
        """Return the new path of each."""
        return {**self.edited, **self.unverified}

    def tell(self, notify: Notify | None) -> None:
        """Say where they went."""
        for files, sentence in (
            (self.edited, "{} had edits, which this run did not use. They are kept in {}."),
            (self.unverified, "{} may have been edited, so what was there is kept in {}."),
        ):
            if files and notify:
                paths = list(map(str, files.values()))
                notify(sentence.format(listed(list(files), 3), listed(paths, 3)))


def files_to_keep(
    folder: Path, names: Iterable[str], checksums: Mapping[str, int], new: Path | None = None
) -> KeptFiles:
    """Look over the files that are about to go. `new` is the folder of those that replace them.

    Raises:
        OutputError: If one of them is not ours at all.
    """
    edited, unverified = {}, {}
    for name in sorted(names):
        path = folder / name
        if name in checksums:
            if not path.is_file() or zlib.crc32(path.read_bytes()) != checksums[name]:
                edited[name] = spare_name(path, "edited")
        elif not (new and _adds_nothing(path, new / name)):
            _refuse_foreign(path)
            unverified[name] = spare_name(path, "earlier")
    return KeptFiles(edited, unverified)


def spare_name(path: Path, word: str) -> Path:
    """Return a free name beside the file, such as `grades (edited 1).csv`."""
    names = (path.with_stem(f"{path.stem} ({word} {number})") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _adds_nothing(old: Path, new: Path) -> bool:
    """Say whether all that the old file holds is in the new one too."""
    if not (old.is_file() and new.is_file()):
        return False
    if old.read_bytes() == new.read_bytes():
        return True
    if old.suffix.lower() != ".csv" or not _has_our_marks(old):
        return False
    try:
        before, after = (set(zip(*read_grid(each).rows, strict=True)) for each in (old, new))
    except BayesgradeError:
        return False
    return before <= after


def _refuse_foreign(path: Path) -> None:
    if not _has_our_marks(path):
        problem = "Was not written by bayesgrade, and the output would replace it."
        raise OutputError.at(path, problem, "Move it, or choose another place with `output`.")


def _has_our_marks(path: Path) -> bool:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            parts = [archive.open(name).read(1 << 22) for name in archive.namelist()[:200]]
    else:
        parts = [path.read_bytes()] if path.is_file() else []
    return any(mark in part for part in parts for mark in _OUR_MARKS)
