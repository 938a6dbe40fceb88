"""Stops a run that would forget a policy or an adjustment, going by the earlier runs nearby."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.errors import BayesgradeError, Place, Problem, counted
from bayesgrade_xl.files import Paths, as_paths
from bayesgrade_xl.names import fold
from bayesgrade_xl.output.class_folders import DEFAULT_SUFFIX, ClassFolder, runs_in
from bayesgrade_xl.output.folder import write_file
from bayesgrade_xl.output.runs import Run, relative, restored, same_path, stored, verdict_on
from bayesgrade_xl.output.same_class import Verdict, pair_students
from bayesgrade_xl.output.staging import MANIFEST
from bayesgrade_xl.policy import Policy, load_policy
from bayesgrade_xl.policy.adjustments import load_adjustments
from bayesgrade_xl.progress import Notify
from bayesgrade_xl.user_folders import data_folder


class ForgottenError(BayesgradeError):
    """A run leaves out a policy or adjustments, and nothing says that this is meant."""


class Declined(NamedTuple):
    """What the instructor has said that the run is to do without."""

    policy: bool
    adjustments: bool


class EarlierRun(NamedTuple):
    """A run, and whether it is of the class in hand."""

    run: Run
    verdict: Verdict
    output: Path
    """The folder or the upload that it wrote."""
    is_upload: bool = False


def refuse_unnamed_policy(gradebook: Paths, *, study: bool = False) -> None:
    """Stop if a `policy.yaml` lies beside the gradebook or in the current folder.

    Call this before grading with no policy, unless the instructor has said that none is wanted.

    Args:
        gradebook: The files that would be graded with no policy.
        study: They are a growth study's, so a course's policy is no concern of theirs.
    """
    for path in _yaml_files(as_paths(gradebook), "policy"):
        with suppress(BayesgradeError):  # One that cannot be read was still meant to be used.
            policy = load_policy(path)
            if policy.growth is None if study else policy.growth and not policy.categories:
                continue
        raise ForgottenError.at(path, "Looks like the policy, but is not named.", _policy_fix(path))


def refuse_overwriting_decisions(target: ClassFolder, run: Run, declined: Declined) -> None:
    """Stop if the run lacks the policy or the adjustments of the class's run in its folder."""
    _refuse(_runs_of(target), run, declined)


def refuse_forgetting(
    target: ClassFolder,
    run: Run,
    policy: Policy,
    declined: Declined,
    *,
    is_export: bool,
    notify: Notify | None,
) -> None:
    """Stop if the run lacks what the class's last run nearby had, or adjustments lie at hand."""
    if declined.adjustments and _policy_is_settled(run, declined):
        return
    inputs = list(filter(None, [run.policy_file, run.gradebook]))
    nearby = _earlier_runs(run, policy, [*inputs, target.path])
    runs = [each for each in nearby if each.verdict is not Verdict.OTHER]
    # An export is not checked again before it takes effect, as mail is, so every run counts for it.
    usual = [each for each in runs if is_export or not _is_trial(each, runs, target)]
    # The class's newest run counts, or all that may be the class's if none certainly is.
    latest = [each for each in usual if each.verdict is Verdict.SAME][:1] or usual
    _refuse([*_runs_of(target), *latest], run, declined)
    if notify and runs and _problems(runs[0], run, declined, even_if_unsure=True):
        notify(
            f"The run in {_nearby(runs[0].output)} had a policy or adjustments that this one "
            "lacks. It is taken for a trial or for another class's."
        )
    if not (declined.adjustments or run.adjustments_file):
        _refuse_adjustments_at_hand(run, inputs, nearby)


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


def _runs_of(target: ClassFolder) -> list[EarlierRun]:
    verdict = Verdict.SAME if target.runs[Verdict.SAME] else Verdict.UNCLEAR
    return [EarlierRun(each, verdict, target.path.resolve()) for each in target.runs[verdict]]


def _is_trial(earlier: EarlierRun, runs: Sequence[EarlierRun], target: ClassFolder) -> bool:
    """Say whether a run went to a folder of its own, while the class keeps to its usual one."""

    def is_usual(folder: Path) -> bool:
        is_default = DEFAULT_SUFFIX in folder.name and not target.was_given
        return is_default or same_path(folder, target.path)

    has_usual = any(is_usual(each.output) for each in runs if each.verdict is Verdict.SAME)
    return has_usual and not (earlier.is_upload or is_usual(earlier.output))


def _refuse(runs: Iterable[EarlierRun], run: Run, declined: Declined) -> None:
    for earlier in runs:
        if problems := _problems(earlier, run, declined):
            raise ForgottenError(problems)


def _problems(
    earlier: EarlierRun, run: Run, declined: Declined, *, even_if_unsure: bool = False
) -> list[Problem]:
    last, place = earlier.run, Place.of(_nearby(earlier.output))
    is_sure = earlier.verdict is Verdict.SAME
    subject = "The last run of this class"
    if not is_sure:
        subject = f"A run that may be this class's ({last.label})"
    problems = []
    lacks_policy = last.has_policy and not _policy_is_settled(run, declined)
    if lacks_policy and (is_sure or even_if_unsure or same_path(last.gradebook, run.gradebook)):
        problem = f"{subject} had a policy, and this one has none."
        problems.append(Problem(place, problem, _policy_fix(last.policy_file)))
    if declined.adjustments or not last.adjusted:
        return problems
    if run.adjustments_file:
        is_linked = is_sure or same_path(last.policy_file, run.policy_file)
        if run.policy_names_adjustments and is_linked:
            problems += _entries_left_behind(last.adjustments_file, run.adjustments_file)
    elif still_here := pair_students(last.adjusted, run.students):
        students = counted(len(still_here), "student")
        problem = f"{subject} had adjustments for {students}, and this one would undo them."
        fix = _adjustments_fix(last.adjustments_file, run.policy_file or last.policy_file, is_sure)
        problems.append(Problem(place, problem, fix))
    return problems


def _entries_left_behind(earlier: Path | None, named: Path) -> Iterator[Problem]:
    """The last run may have been given a file in place of the one that the policy names."""
    if earlier and earlier.exists() and not earlier.samefile(named):
        before, now = (load_adjustments(path).entries for path in (earlier, named))
        if any(entry not in now for entry in before):
            problem = f"The last run of this class used it, and {named} lacks some of it."
            fix = f'Copy its entries there, or give `adjustments="{named}"` to drop them.'
            yield Problem(Place.of(_nearby(earlier)), problem, fix)


def _refuse_adjustments_at_hand(run: Run, inputs: list[Path], nearby: list[EarlierRun]) -> None:
    for path in _yaml_files(inputs, "adjustments"):
        with suppress(BayesgradeError):  # One that cannot be read was still meant to be used.
            named = {fold(entry.student) for entry in load_adjustments(path).entries}
            known = (fold(key) for each in run.students for key in (each.id, *each.identifiers))
            if named.isdisjoint(known) or _is_for_another_class(path, run, nearby):
                continue
        problem = "Holds adjustments for students of this class, but nothing names it."
        raise ForgottenError.at(path, problem, _adjustments_fix(path, run.policy_file, False))


def _is_for_another_class(adjustments: Path, run: Run, nearby: list[EarlierRun]) -> bool:
    """Say whether only other classes have used the file, or another course's policy names it."""
    users = {each.verdict for each in nearby if same_path(each.run.adjustments_file, adjustments)}
    if users:
        return users == {Verdict.OTHER}
    for path in _yaml_files([adjustments]):
        with suppress(BayesgradeError):
            policy = load_policy(path)
            is_other = policy.course and fold(policy.course) != fold(run.title or "")
            named = policy.path_to(policy.adjustments) if policy.adjustments else None
            if is_other and run.policy_file and same_path(named, adjustments):
                return True
    return False


def _policy_is_settled(run: Run, declined: Declined) -> bool:
    return declined.policy or run.has_policy or run.policy_file is not None


def _yaml_files(beside: Iterable[Path], stem: str | None = None) -> Iterator[Path]:
    """Yield the YAML files, or those of one name, beside the files and in the current folder."""
    for folder in dict.fromkeys([*(path.parent for path in beside), Path()]):
        with suppress(OSError):
            for path in sorted(folder.iterdir()):
                if path.suffix.lower() in (".yaml", ".yml") and stem in (None, path.stem.lower()):
                    yield path


def _nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _policy_fix(policy: Path | None) -> str:
    named = f'"{_nearby(policy)}"' if policy else "FILE"
    return f"Give `policy={named}`, or `no_policy` if you mean to do without one."


def _adjustments_fix(adjustments: Path | None, policy: Path | None, is_sure: bool) -> str:
    name = relative(adjustments, policy.parent if policy else Path()) or "FILE"
    entry = f"'adjustments: {name}' to {_nearby(policy) if policy else 'a policy'}"
    if is_sure:
        otherwise = "If you mean to do without them, give `no_adjustments`."
        return f"Add {entry}, so that every run uses them. {otherwise}"
    unwanted = "If they are another subject's, or you mean to do without them"
    return f"{unwanted}, give `no_adjustments`. If they are this class's, add {entry}."


def _earlier_runs(run: Run, policy: Policy, beside: Iterable[Path]) -> list[EarlierRun]:
    """Return the runs and uploads beside the paths and in the current folder, newest first."""
    found = []
    for place in {Path().resolve(), *(path.parent.resolve() for path in beside)}:
        for written_at, folder in _output_folders(place):
            for verdict, runs in runs_in(folder, run, policy).items():
                found += [(written_at, EarlierRun(each, verdict, folder)) for each in runs]
        for record, each in _uploads(place):
            upload = EarlierRun(each, verdict_on(each, run), Path(each.files[0]), is_upload=True)
            found.append((record.stat().st_mtime_ns, upload))
    found.sort(key=lambda pair: (pair[0], pair[1].output), reverse=True)
    return [each for _, each in found]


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
