"""What an output folder remembers of a run: whose grades they are, and what decided them."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.errors import BayesgradeError
from bayesgrade_xl.gradebook import Gradebook, State, Student
from bayesgrade_xl.gradebook.model import Role
from bayesgrade_xl.grading import Results
from bayesgrade_xl.lms import assignment_id
from bayesgrade_xl.names import fold
from bayesgrade_xl.output.outbox import packed, unpacked
from bayesgrade_xl.output.same_class import Identity, Verdict, compare
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.spreadsheet.reading import read_grid

_STUDENTS_STORED = 60
_PATHS = ("gradebook", "policy_file", "adjustments_file")


class Run(NamedTuple):
    """One grading of a course, or one fit of a study."""

    kind: Literal["course", "study"]
    label: str
    """Names the class in a message."""
    gradebook: Path | None
    """None if it is not known, as release 0.1.0 kept no record of it."""
    sheet: str | None
    title: str | None
    """The policy's `course`."""
    class_size: int
    students: Sequence[Student]
    """Of a large class, only a sample is stored."""
    items: Sequence[str]
    scores: Floats
    """Students by items, as they are in the gradebook; NaN where there is none."""
    item_ids: Sequence[str] = ()
    has_policy: bool = False
    policy_file: Path | None = None
    adjustments_file: Path | None = None
    policy_names_adjustments: bool = False
    adjusted: Sequence[Student] = ()
    """The students whom the adjustments concern."""
    files: Sequence[str] = ()
    term: str = ""
    """The term that was reported, unless the whole course was."""


def course_run(results: Results) -> Run:
    """Describe the run that gave these results."""
    decisions = results.every_decision if results.adjustments_file else ()
    adjusted = sorted({each.student for each in decisions if each.kind != "override"})
    policy = results.plan.policy
    named = policy.path_to(policy.adjustments) if policy.adjustments else None
    return under_policy(policy, gradebook_run(results.gradebook))._replace(
        policy_names_adjustments=named is not None and named == results.adjustments_file,
        adjustments_file=results.adjustments_file,
        term=results.plan.term_name,
        adjusted=[results.students[row] for row in adjusted],
    )


def gradebook_run(gradebook: Gradebook) -> Run:
    """Describe a run of this gradebook with no policy."""
    grid, students = gradebook.sheets[0].grid, gradebook.students
    graded = [at for at, each in enumerate(gradebook.columns) if each.role is not Role.SUMMARY]
    amounts = [each.amount if each.state == State.SCORED else np.nan for each in gradebook.entries]
    items = [gradebook.columns[at].name for at in graded]
    scores = np.array(amounts, dtype=float)[gradebook.cells[:, graded]]
    label = label_of(grid.path, grid.sheet)
    run = Run("course", label, grid.path, grid.sheet, None, len(students), students, items, scores)
    return run._replace(item_ids=[assignment_id(gradebook, at) for at in graded])


def input_paths(results: Results) -> list[Path]:
    """Return the files that the results came from, which no output may replace."""
    policy = results.plan.policy
    history = policy.forecast.history if policy.forecast else ()
    names = [name for each in history for name in (each.gradebook, each.policy) if name]
    paths = [sheet.grid.path for sheet in results.gradebook.sheets]
    paths += filter(None, [policy.source.path, results.adjustments_file])
    return [*paths, *map(policy.path_to, names)]


def stored(run: Run, folder: Path) -> dict[str, Any]:
    """Return the run for the folder's manifest. Its paths hold when a course's folder is moved."""
    step = max(math.ceil(len(run.students) / _STUDENTS_STORED), 1)
    scores = packed(run.scores[::step])
    return run._asdict() | {
        **{key: relative(getattr(run, key), folder) for key in _PATHS},
        "students": [each._asdict() for each in run.students[::step]],
        "adjusted": [each._asdict() for each in run.adjusted],
        "scores": scores | {"float32": scores["float32"].decode()},
    }


def restored(fields: dict[str, Any], folder: Path) -> Run:
    """Return the run that was `stored`."""
    paths = {key: fields[key] and (folder / fields[key]).resolve() for key in _PATHS}
    students = {key: [Student(**each) for each in fields[key]] for key in ("students", "adjusted")}
    values: dict[str, Any] = fields | paths | students | {"scores": unpacked(fields["scores"])}
    return Run(**values)


def verdict_on(earlier: Run, now: Run) -> Verdict:
    """Say whether an earlier run is of the same class, allowing for a new sheet name or title."""
    if earlier.kind != now.kind or _has_both_sheets(earlier, now):
        return Verdict.OTHER
    before, after = _identity(earlier._replace(sheet=now.sheet)), _identity(now)
    may_be_retitled = same_file(earlier, now) or same_path(earlier.policy_file, now.policy_file)
    if may_be_retitled and compare(before._replace(titles=()), after).verdict is Verdict.SAME:
        return Verdict.SAME
    return compare(before, after).verdict


def same_file(earlier: Run, now: Run) -> bool:
    """Say whether two runs read their gradebooks from one file."""
    return same_path(earlier.gradebook, now.gradebook)


def same_path(one: Path | None, other: Path | None) -> bool:
    """Say whether both paths are given and lead to one place."""
    return one is not None and other is not None and one.resolve() == other.resolve()


def under_policy(policy: Policy, run: Run) -> Run:
    """Return the run with what it remembers of its policy."""
    from_argument = set() if policy.source.path else {"sheet"}
    return run._replace(
        title=policy.course,
        label=f"{policy.course}, {run.label}" if policy.course else run.label,
        has_policy=bool(policy.model_fields_set - from_argument),
        policy_file=policy.source.path,
    )


def label_of(path: Path, sheet: str | None) -> str:
    """Name a class by its file, and by its sheet if it has one."""
    return f"{path.name}, sheet {sheet}" if sheet else path.name


def relative(path: Path | None, folder: Path) -> str | None:
    """Return the way from the folder to the path, or the whole path if it is on another drive."""
    if path is None:
        return None
    path, folder = path.resolve(), folder.resolve()
    on_one_drive = path.drive == folder.drive
    return Path(os.path.relpath(path, folder) if on_one_drive else path).as_posix()


def _identity(run: Run) -> Identity:
    return Identity(
        run.students,
        run.class_size,
        run.items,
        run.scores,
        run.item_ids,
        titles=[fold(run.title)] if run.title else [],
        policy_file=str(run.policy_file.resolve()) if run.policy_file else "",
        file=str(run.gradebook.resolve()) if run.gradebook else "",
        sheet=run.sheet or "",
    )


def _has_both_sheets(earlier: Run, now: Run) -> bool:
    """A sheet may have been renamed, but not if the workbook still has the earlier one."""
    if not (earlier.sheet and now.sheet and now.gradebook) or earlier.sheet == now.sheet:
        return False
    try:
        return read_grid(now.gradebook, earlier.sheet).sheet != now.sheet
    except BayesgradeError:
        return False
