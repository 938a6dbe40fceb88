"""Finds the earlier runs near a gradebook: those in output folders, and those of uploads."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.output.class_folders import DEFAULT_SUFFIX, runs_in
from bayesgrade_xl.output.folder import MANIFEST, write_file
from bayesgrade_xl.output.runs import Run, restored, stored, verdict_on
from bayesgrade_xl.output.same_class import Verdict
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.user_folders import data_folder


class EarlierRun(NamedTuple):
    """A run, and whether it is of the class in hand."""

    run: Run
    verdict: Verdict
    output: Path
    """The folder or the upload that it wrote."""
    is_upload: bool = False


def earlier_runs(run: Run, policy: Policy, places: Iterable[Path]) -> list[EarlierRun]:
    """Return the runs whose folders lie directly in the places, and their uploads, newest first."""
    found = []
    for place in {each.resolve() for each in places}:
        for written_at, folder in _output_folders(place):
            found += [
                (written_at, EarlierRun(each, verdict, folder))
                for verdict, runs in runs_in(folder, run, policy).items()
                for each in runs
            ]
        for record, each in _uploads(place):
            upload = EarlierRun(each, verdict_on(each, run), Path(each.files[0]), is_upload=True)
            found.append((record.stat().st_mtime_ns, upload))
    found.sort(key=lambda pair: (pair[0], pair[1].output), reverse=True)
    return [each for _, each in found]


def remember_upload(run: Run, upload: Path) -> None:
    """Record the run of an upload, in place of the class's last one.

    An upload has no folder of ours, so the record is in the user's data folder.
    """
    place = (run.policy_file or run.gradebook or Path()).resolve().parent
    fields = stored(run._replace(files=[str(upload.resolve())]), place)
    data = json.dumps(fields).encode()
    replaced = [path for path, each in _uploads(place) if verdict_on(each, run) is Verdict.SAME]
    record = write_file(_upload_records(place) / f"{_digest(data)}.json", data, ())
    for path in set(replaced) - {record}:
        path.unlink(missing_ok=True)


def _output_folders(place: Path) -> Iterator[tuple[int, Path]]:
    with suppress(OSError):
        for path in place.iterdir():
            with suppress(OSError):
                if (path / MANIFEST).exists():
                    yield (path / MANIFEST).stat().st_mtime_ns, path
                elif path.name.endswith(DEFAULT_SUFFIX):
                    yield path.stat().st_mtime_ns, path


def _uploads(place: Path) -> Iterator[tuple[Path, Run]]:
    for path in _upload_records(place).glob("*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            yield path, restored(json.loads(path.read_bytes()), place)


def _upload_records(place: Path) -> Path:
    return data_folder() / "upload-runs" / _digest(os.fsencode(place))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
