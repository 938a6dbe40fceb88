"""Finds the files that hold the user's edits. It goes by their contents, never by their time."""

import os
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

from bayesgrade_xl import headings
from bayesgrade_xl.errors import BayesgradeError, OutputError, listed
from bayesgrade_xl.progress import Notify
from bayesgrade_xl.spreadsheet.reading import read_grid

_OUR_MARKS = [
    mark.encode(encoding)
    for mark in (headings.ESTIMATE, headings.FORECAST_LOW, "bayesgrade", "format_version")
    for encoding in ("utf_8", "utf_16_le")
]
# By whether a checksum showed the edits. Without one, we know only that the file is ours.
_WHY_KEPT = {
    True: "{} had edits, which this run did not use. They are kept in {}.",
    False: "{} may have been edited, so what was there is kept in {}.",
}


def files_to_keep(
    folder: Path, names: Iterable[str], checksums: Mapping[str, int], new: Path | None = None
) -> dict[str, Path]:
    """Return a new path for each file that is about to go and may hold edits.

    `new` is the folder of the files that replace them. One that is not ours at all is refused.
    """
    kept = {}
    for name in sorted(names):
        path = folder / name
        if name in checksums:
            if not path.is_file() or zlib.crc32(path.read_bytes()) != checksums[name]:
                kept[name] = spare_name(path, "edited")
        elif not (new and _adds_nothing(path, new / name)):
            if not _has_our_marks(path):
                problem = "Was not written by bayesgrade, and the output would replace it."
                fix = "Move it, or choose another place with `output`."
                raise OutputError.at(path, problem, fix)
            kept[name] = spare_name(path, "earlier")
    return kept


def tell_kept(kept: dict[str, Path], checksums: Mapping[str, int], notify: Notify | None) -> None:
    """Say where the files went."""
    for is_sure, sentence in _WHY_KEPT.items():
        names = [name for name in kept if (name in checksums) == is_sure]
        if names and notify:
            paths = [str(kept[name]) for name in names]
            notify(sentence.format(listed(names, 3), listed(paths, 3)))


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


def _has_our_marks(path: Path) -> bool:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            parts = [archive.open(name).read(1 << 22) for name in archive.namelist()[:200]]
    else:
        parts = [path.read_bytes()] if path.is_file() else []
    return any(mark in part for part in parts for mark in _OUR_MARKS)
