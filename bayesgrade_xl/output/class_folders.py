"""Finds the output folder that belongs to a class, and puts a run's files into it."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.output.file_names import file_stems
from bayesgrade_xl.output.folder import Claim, Delivery, keep_edits, read_manifest, write_folders
from bayesgrade_xl.output.outbox import OUTBOX, PREVIEW, clear_preview
from bayesgrade_xl.output.runs import Run, restored, same_file, stored, verdict_on
from bayesgrade_xl.output.same_class import Verdict
from bayesgrade_xl.output.unrecorded_runs import RESULTS, unrecorded_runs
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.progress import Notify

DEFAULT_SUFFIX = "-bayes"
_TRIAL_SIZE = 3
"""A file with no more students than this is taken for a trial, which need not keep its folder."""


class ClassFolder(NamedTuple):
    """A folder, and the earlier runs whose files are in it, by whether they are this class's."""

    path: Path
    runs: dict[Verdict, list[Run]]
    was_given: bool


def folder_for(run: Run, policy: Policy, given: str | Path | None) -> ClassFolder:
    """Return the folder that was given, or else the first default one that no other class has.

    A folder whose class is unclear is used only for the gradebook's file that it was written from.
    """
    if given:
        return ClassFolder(Path(given), runs_in(Path(given), run, policy), was_given=True)
    usable = []
    for number, path in enumerate(default_folders(run)):
        runs = runs_in(path, run, policy)
        if not runs[Verdict.OTHER] and all(same_file(each, run) for each in runs[Verdict.UNCLEAR]):
            usable.append(ClassFolder(path, runs, was_given=False))
        if number > 1 and not path.exists():
            break
    own = [each for each in usable if each.runs[Verdict.SAME]]
    return min(own or usable, key=lambda each: not each.runs[Verdict.UNCLEAR])


def runs_in(folder: Path, run: Run, policy: Policy) -> dict[Verdict, list[Run]]:
    """Return the folder's earlier runs, by whether they are of this run's class."""
    manifest, runs = read_manifest(folder), []
    for fields in manifest.runs:
        with suppress(ValueError, KeyError, TypeError):
            runs.append(restored(fields, folder))
    names = set(manifest.files) or _unlisted_names(folder, run)
    if names := names.difference(*(each.files for each in runs)):
        runs += unrecorded_runs(folder, names, policy, run.gradebook)
    by_verdict: dict[Verdict, list[Run]] = {verdict: [] for verdict in Verdict}
    for earlier in runs:
        if any(os.path.lexists(folder / name) for name in earlier.files):
            by_verdict[verdict_on(earlier, run)].append(earlier)
    return by_verdict


def write_run(
    target: ClassFolder,
    run: Run,
    files: Iterable[tuple[str, bytes]],
    inputs: Sequence[Path],
    reports: bool,
    notify: Notify | None,
) -> Path:
    """Put a course's or a study's files in the place of its earlier ones, and return the folder."""
    folder = target.path
    delivery = Delivery(folder, files, reports, claim_on(target, run))
    [others] = write_folders([delivery], inputs, notify)
    tidy_after(delivery, others, notify)
    usual = next(default_folders(run))
    if notify and not (target.was_given or target.runs[Verdict.SAME]) and folder != usual:
        notify(f"{usual} holds another class's output, so this one is in {folder}.")
    return folder


def tidy_after(delivery: Delivery, others: Collection[str], notify: Notify | None) -> None:
    """Clear the preview of the earlier run's mail, and say if its reports are gone."""
    folder, _, with_reports, claim = delivery
    if OUTBOX not in others:
        keep_edits(folder / PREVIEW, notify)
        clear_preview(folder)
    if notify and claim and not with_reports and OUTBOX in claim.own_files:
        notify(f"The earlier reports in {folder} were out of date, and have been removed.")


def claim_on(target: ClassFolder, run: Run) -> Claim:
    """Say which files the run replaces, which it may set aside, and which it must leave."""
    folder, runs = target.path, target.runs
    fixed, movable = [], [stored(each, folder) for each in runs[Verdict.UNCLEAR]]
    for each in runs[Verdict.OTHER]:
        if each.class_size > _TRIAL_SIZE and not same_file(each, run):
            fixed.append(stored(each, folder))
        else:
            movable.append(stored(each, folder))
    own_files = {name for each in runs[Verdict.SAME] for name in each.files}
    return Claim([stored(run, folder)], own_files, fixed, movable)


def _unlisted_names(folder: Path, run: Run) -> set[str]:
    """Return what may be ours where there is no manifest, as after 0.1.0's run without reports."""
    stems = {folder.name.removesuffix(DEFAULT_SUFFIX), (run.gradebook or Path()).stem}
    stems |= {f"{stem}-forecasts" for stem in stems}
    try:
        return {each.name for each in folder.iterdir() if each.stem in stems} | {RESULTS}
    except OSError:
        return set()


def default_folders(run: Run) -> Iterator[Path]:
    """Yield the names that a run's folder may have, without end."""
    gradebook = run.gradebook or Path()
    # A term has a folder of its own, so that its reports outlast the next term's.
    stem = "-".join([gradebook.stem, *file_stems([run.term[:40]] if run.term else [])])
    yield Path(stem + DEFAULT_SUFFIX)
    home = gradebook.resolve().parent
    known_by = run.title or (home.name if home != Path.cwd() else run.sheet)
    if known_by:
        yield Path(f"{stem}-{file_stems([known_by[:40]])[0]}{DEFAULT_SUFFIX}")
    for number in count(2):
        yield Path(f"{stem}{DEFAULT_SUFFIX}-{number}")
