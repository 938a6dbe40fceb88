"""What an output folder remembers of a run: whose grades they are, and what decided them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook import Gradebook, State, Student
from bayesgrade_xl.gradebook.model import Role
from bayesgrade_xl.grading import Results
from bayesgrade_xl.names import fold
from bayesgrade_xl.output.outbox import packed, unpacked
from bayesgrade_xl.policy import Policy

_STUDENTS_STORED = 60
_PATHS = ("gradebook", "policy_file", "adjustments_file")


class Run(NamedTuple):
    """One run of `grade` or `growth`."""

    kind: Literal["course", "study"]
    label: str
    """Names the class in a message."""
    gradebook: Path | None
    """None if release 0.1.0 wrote the folder, as it kept no record of that."""
    sheet: str | None
    title: str | None
    """The policy's `course`."""
    class_size: int
    students: Sequence[Student]
    """Of a large class, only a sample is stored."""
    items: Sequence[str]
    scores: Floats
    """Students by items, as they are in the gradebook; NaN where there is none."""
    has_policy: bool = False
    policy_file: Path | None = None
    adjustments_file: Path | None = None
    policy_names_adjustments: bool = False
    adjusted: Sequence[Student] = ()
    """The students whom the adjustments concern."""
    files: Sequence[str] = ()


def course_run(results: Results) -> Run:
    """Describe the run that gave these results."""
    decisions = results.decisions if results.adjustments_file else ()
    adjusted = sorted({each.student for each in decisions if each.kind != "override"})
    policy = results.plan.policy
    named = policy.path_to(policy.adjustments) if policy.adjustments else None
    return under_policy(policy, gradebook_run(results.gradebook))._replace(
        policy_names_adjustments=named is not None and named == results.adjustments_file,
        adjustments_file=results.adjustments_file,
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
    return Run("course", label, grid.path, grid.sheet, None, len(students), students, items, scores)


def stored(run: Run, folder: Path) -> dict[str, Any]:
    """Return the run for the folder's manifest. Its paths hold when a course's folder is moved."""
    step = -(-len(run.students) // _STUDENTS_STORED) or 1
    scores = packed(run.scores[::step])
    return run._asdict() | {
        **{key: _relative(getattr(run, key), folder) for key in _PATHS},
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


def name_words(student: Student) -> frozenset[str]:
    """Return the words of a name, which 'Lee, Sam' and 'Sam Lee' share."""
    return frozenset(re.findall(r"\w+", fold(student.name)))


def under_policy(policy: Policy, run: Run) -> Run:
    """Return the run with what it remembers of its policy."""
    return run._replace(
        title=policy.course,
        label=f"{policy.course}, {run.label}" if policy.course else run.label,
        has_policy=bool(policy.model_fields_set),
        policy_file=policy.source.path,
    )


def label_of(path: Path, sheet: str | None) -> str:
    """Name a class by its file, and by its sheet if it has one."""
    return f"{path.name}, sheet {sheet}" if sheet else path.name


def _relative(path: Path | None, folder: Path) -> str | None:
    if path is None:
        return None
    path, folder = path.resolve(), folder.resolve()
    on_one_drive = path.drive == folder.drive
    return Path(os.path.relpath(path, folder) if on_one_drive else path).as_posix()
