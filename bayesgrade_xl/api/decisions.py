"""Stops a run that would forget a policy or an adjustment."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from bayesgrade_xl.errors import BayesgradeError, Problem, counted
from bayesgrade_xl.files import Paths, as_paths
from bayesgrade_xl.grading import Results
from bayesgrade_xl.names import fold
from bayesgrade_xl.output.class_folders import ClassFolder, folder_for, latest_folder
from bayesgrade_xl.output.runs import Run, course_run
from bayesgrade_xl.output.same_class import paired
from bayesgrade_xl.policy import load_policy

if TYPE_CHECKING:
    from bayesgrade_xl.growth.results import GrowthResults


class ForgottenError(BayesgradeError):
    """A run leaves out a policy or adjustments, and nothing says that this is meant."""


def refuse_unnamed_policy(gradebook: Paths, *, study: bool = False) -> None:
    """Stop if a `policy.yaml` lies beside the gradebook or in the current folder.

    The commands call this when they are given neither `-p` nor `--no-policy`.

    Args:
        gradebook: The files that would be graded with no policy.
        study: They are a growth study's, so a course's policy is no concern of theirs.
    """
    for path in _files_called("policy", as_paths(gradebook)):
        with suppress(BayesgradeError):  # one that cannot be read was still meant to be used
            policy = load_policy(path)
            if policy.growth is None if study else policy.growth and not policy.categories:
                continue
        problem = "Looks like the policy, but the command does not name it."
        raise ForgottenError.at(path, problem, _policy_fix(path))


def refuse_forgotten_decisions(
    results: "Results | GrowthResults",
    folder: str | Path | None = None,
    *,
    no_policy: bool = False,
    no_adjustments: bool = False,
) -> None:
    """Stop if the results lack a policy or adjustments that the class seems to have.

    The evidence is the class's last run, in `folder` and in the output folders nearby, and an
    `adjustments.yaml` beside the policy, beside the gradebook or in the current folder.

    Args:
        results: From `grade` or `fit_growth`.
        folder: Where they are to be written; by default, where `write_results` would put them.
        no_policy: Doing without a policy is meant.
        no_adjustments: Doing without the earlier adjustments is meant.
    """
    if isinstance(results, Results):
        run, policy = course_run(results), results.plan.policy
    else:
        # Importing this loads scipy, which plain grading does without.
        from bayesgrade_xl.growth.output.folder import study_run

        run, policy = study_run(results.study), results.study.policy
    no_adjustments = no_adjustments or run.kind == "study"
    if no_adjustments and (no_policy or _has_policy(run)):
        return
    inputs = list(filter(None, [run.policy_file, run.gradebook]))
    target = folder_for(run, policy, folder)
    places = [Path(), *(path.parent for path in (*inputs, target.path))]
    for each in filter(None, [target, latest_folder(run, policy, places)]):
        refuse_dropped(each, run, no_policy=no_policy, no_adjustments=no_adjustments)
    if not (no_adjustments or run.adjustments_file):
        _refuse_unnamed_adjustments(run, inputs)


def refuse_dropped(folder: ClassFolder, run: Run, *, no_policy: bool, no_adjustments: bool) -> None:
    """Stop if the run lacks the policy or the adjustments of the class's run in the folder."""
    problems, place = [], str(_nearby(folder.path))
    for earlier in folder.own:
        if earlier.has_policy and not (no_policy or _has_policy(run)):
            problem = "The last run of this class had a policy, and this one has none."
            problems.append(Problem(place, problem, _policy_fix(earlier.policy_file)))
        if no_adjustments or not earlier.adjusted:
            continue
        if run.adjustments_file:
            if run.policy_names_adjustments:
                problems += _entries_left_behind(earlier.adjustments_file, run.adjustments_file)
        elif still_here := paired(earlier.adjusted, run.students):
            problem = (
                f"The last run of this class had adjustments for "
                f"{counted(len(still_here), 'student')}, and this one would undo them."
            )
            fix = _adjustments_fix(earlier.adjustments_file, run.policy_file or earlier.policy_file)
            problems.append(Problem(place, problem, fix))
    if problems:
        raise ForgottenError(problems)


def _entries_left_behind(earlier: Path | None, policys_file: Path) -> Iterator[Problem]:
    """The last run may have been given a file in place of the one that the policy names."""
    from bayesgrade_xl.policy.adjustments import load_adjustments

    if earlier and earlier.exists() and not earlier.samefile(policys_file):
        before, now = (load_adjustments(path).entries for path in (earlier, policys_file))
        if any(entry not in now for entry in before):
            problem = f"The last run of this class used it, and {policys_file} lacks some of it."
            fix = f'Copy its entries there, or give --adjustments "{policys_file}" to drop them.'
            yield Problem(str(_nearby(earlier)), problem, fix)


def _refuse_unnamed_adjustments(run: Run, inputs: list[Path]) -> None:
    for path in _files_called("adjustments", inputs):
        from bayesgrade_xl.policy.adjustments import load_adjustments

        with suppress(BayesgradeError):  # one that cannot be read was still meant to be used
            named = {fold(entry.student) for entry in load_adjustments(path).entries}
            known = (fold(key) for each in run.students for key in (each.id, *each.identifiers))
            if named.isdisjoint(known):  # it is empty, or another class's
                continue
        problem = "Looks like this class's adjustments, but nothing names it."
        raise ForgottenError.at(path, problem, _adjustments_fix(path, run.policy_file))


def _has_policy(run: Run) -> bool:
    return run.has_policy or run.policy_file is not None


def _files_called(stem: str, beside: Iterable[Path]) -> Iterator[Path]:
    names = (f"{stem}.yaml", f"{stem}.yml")
    for folder in dict.fromkeys([*(path.parent for path in beside), Path()]):
        with suppress(OSError):
            yield from sorted(path for path in folder.iterdir() if path.name.lower() in names)


def _nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _policy_fix(policy: Path | None) -> str:
    named = f'"{_nearby(policy)}"' if policy else "FILE"
    return f"Give -p {named}, or --no-policy if you mean to do without one."


def _adjustments_fix(adjustments: Path | None, policy: Path | None) -> str:
    name = "FILE"
    if adjustments:
        path, home = adjustments.resolve(), (policy.parent if policy else Path()).resolve()
        name = Path(os.path.relpath(path, home) if path.drive == home.drive else path).as_posix()
    where = _nearby(policy) if policy else "a policy"
    return (
        f"Add 'adjustments: {name}' to {where}, so that every run uses them. "
        "If you mean to do without them, give --no-adjustments."
    )
