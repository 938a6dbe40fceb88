"""Finds the output folder that belongs to a class."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.output.file_names import file_stems
from bayesgrade_xl.output.folder import MANIFEST, Claim, read_manifest
from bayesgrade_xl.output.runs import Run, restored, stored
from bayesgrade_xl.output.same_class import same_class
from bayesgrade_xl.output.unrecorded_runs import RESULTS, unrecorded_runs
from bayesgrade_xl.policy import Policy

_SUFFIX = "-bayes"


class ClassFolder(NamedTuple):
    """A folder, and the earlier runs whose files are in it."""

    path: Path
    own: list[Run]
    """Those of the class in hand."""
    others: list[Run]

    def claim(self, run: Run) -> Claim:
        """Say which files the run replaces, and which it must leave."""
        others = [stored(each, self.path) for each in self.others]
        return Claim(
            stored(run, self.path), {name for each in self.own for name in each.files}, others
        )


def folder_for(run: Run, policy: Policy, given: str | Path | None) -> ClassFolder:
    """Return the folder that was given, or else the first default one that no other class has."""
    if given:
        return open_folder(Path(given), run, policy)
    free = []
    for number, path in enumerate(_default_folders(run)):
        folder = open_folder(path, run, policy)
        if folder.own and not folder.others:
            return folder
        if not folder.others:
            free.append(folder)
        if number > 1 and not path.exists():
            break
    return free[0]


def default_folder(run: Run) -> Path:
    """Return where a run goes unless another class is there."""
    return next(_default_folders(run))


def open_folder(path: Path, run: Run, policy: Policy) -> ClassFolder:
    """Sort the folder's earlier runs into those of this class and those of others."""
    manifest, runs = read_manifest(path), []
    for fields in manifest.runs:
        with suppress(ValueError, KeyError, TypeError):
            runs.append(restored(fields, path))
    names = set(manifest.files) or _unlisted_names(path, run)
    if names := names.difference(*(each.files for each in runs)):
        runs += unrecorded_runs(path, names, policy)
    folder = ClassFolder(path, [], [])
    for earlier in runs:
        if any(os.path.lexists(path / name) for name in earlier.files):
            (folder.own if same_class(earlier, run) else folder.others).append(earlier)
    return folder


def latest_folder(run: Run, policy: Policy, places: Iterable[Path]) -> ClassFolder | None:
    """Return the class's newest output folder among those that lie directly in the places."""
    written_at = {}
    for place in {each.resolve() for each in places}:
        with suppress(OSError):
            for path in place.iterdir():
                with suppress(OSError):
                    if (path / MANIFEST).exists():
                        written_at[path] = (path / MANIFEST).stat().st_mtime_ns
                    elif path.name.endswith(_SUFFIX):
                        written_at[path] = path.stat().st_mtime_ns
    newest_first = sorted(written_at, key=lambda path: (written_at[path], path), reverse=True)
    folders = (open_folder(path, run, policy) for path in newest_first)
    return next((folder for folder in folders if folder.own), None)


def _unlisted_names(folder: Path, run: Run) -> set[str]:
    """Return what may be ours where there is no manifest, as after 0.1.0's `--no-reports`."""
    stems = {folder.name.removesuffix(_SUFFIX), (run.gradebook or Path()).stem}
    stems |= {f"{stem}-forecasts" for stem in stems}
    try:
        return {each.name for each in folder.iterdir() if each.stem in stems} | {RESULTS}
    except OSError:
        return set()


def _default_folders(run: Run) -> Iterator[Path]:
    gradebook = run.gradebook or Path()
    yield Path(gradebook.stem + _SUFFIX)
    home = gradebook.resolve().parent
    known_by = run.title or (home.name if home != Path.cwd() else run.sheet)
    if known_by:
        yield Path(f"{gradebook.stem}-{file_stems([known_by[:40]])[0]}{_SUFFIX}")
    for number in count(2):
        yield Path(f"{gradebook.stem}{_SUFFIX}-{number}")
