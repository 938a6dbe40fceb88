"""Works out the runs behind files that no manifest describes, such as those of release 0.1.0."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np

from bayesgrade_xl import headings
from bayesgrade_xl.errors import BayesgradeError
from bayesgrade_xl.gradebook import Gradebook, State, Student
from bayesgrade_xl.lms import read_gradebook
from bayesgrade_xl.output.folder import REPORTS
from bayesgrade_xl.output.outbox import OUTBOX
from bayesgrade_xl.output.runs import Run, gradebook_run
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.spreadsheet.reading import read_grid, read_grids

RESULTS = "results.json"
_PAGES = ("class.html", "study.html", RESULTS, OUTBOX)
_FORECASTS = "-forecasts.csv"
_ONLY_BY_ADJUSTMENT = {"withdrawn", "score_changed", "lateness_forgiven", "letter_set"}


def unrecorded_runs(
    folder: Path, names: Collection[str], policy: Policy, gradebook: Path | None
) -> list[Run]:
    """Return a run for each copy among the files. `policy` says how to read an unusual one.

    A copy that is named after today's `gradebook` is taken to have been made from it.
    """
    tables = [name for name in names if name not in _PAGES and not name.startswith(REPORTS)]
    runs, copies = list(_studies(folder, tables)), {}
    for name in sorted(set(tables).difference(*(run.files for run in runs))):
        with suppress(BayesgradeError):
            if copy := read_copy(folder / name, policy):
                copies[name] = copy
                runs.append(_course(name, copy))
    if RESULTS in names:
        with suppress(OSError, ValueError, KeyError, TypeError):
            results = json.loads((folder / RESULTS).read_bytes())
            runs = _with_pages(folder, runs, results, copies)
    for at, run in enumerate(runs):
        if gradebook and any(Path(name).stem == gradebook.stem for name in run.files):
            runs[at] = run._replace(gradebook=gradebook)
    return runs


def _studies(folder: Path, tables: Collection[str]) -> Iterator[Run]:
    for name in tables:
        if name.endswith(_FORECASTS):
            with suppress(BayesgradeError):
                header, *rows = read_grid(folder / name).rows
                if header[:2] == ["student", "name"]:
                    stem = name.removesuffix(_FORECASTS)
                    files = [name, *(each for each in tables if Path(each).stem == stem)]
                    children = [Student(*row[:2]) for row in rows]
                    yield _without_scores(stem, children)._replace(kind="study", files=files)


def read_copy(path: Path, policy: Policy) -> Gradebook | None:
    """Read a file as a gradebook, if it has the columns that we write."""
    for grid in read_grids(path):
        if any(headings.ESTIMATE in row for row in grid.rows):
            return read_gradebook(path, policy.model_copy(update={"sheet": grid.sheet}))
    return None


def _course(name: str, copy: Gradebook) -> Run:
    sheet = copy.sheets[0]
    # With no policy there is one category, which is called All.
    has_policy = f"{headings.CATEGORY_PREFIX}All" not in sheet.grid.rows[sheet.layout.header_row]
    return gradebook_run(copy)._replace(gradebook=None, files=[name], has_policy=has_policy)


def _without_scores(label: str, students: list[Student]) -> Run:
    size = len(students)
    return Run("course", label, None, None, None, size, students, [], np.empty((size, 0)))


def _with_pages(
    folder: Path, runs: list[Run], results: dict[str, Any], copies: dict[str, Gradebook]
) -> list[Run]:
    """Add the pages, and what `results.json` shows, to the newest copy of their class."""
    students = [Student(each["id"], each["name"]) for each in results["students"]]
    ids = {student.id for student in students}
    kind: Literal["course", "study"] = "study" if "occasions" in results else "course"
    owner = max(
        (run for run in runs if run.kind == kind and ids & {each.id for each in run.students}),
        key=lambda run: (folder / run.files[0]).stat().st_mtime,
        default=None,
    )
    copy = copies.get(owner.files[0]) if owner else None
    run = owner or _without_scores(results["course"], students)
    reports = filter(None, (each.get("report") for each in results["students"]))
    described = run._replace(
        kind=kind,
        title=results["policy"].get("course"),
        has_policy=bool(results["policy_text"].strip()),
        adjusted=[
            student
            for student, each in zip(students, results["students"], strict=True)
            if any(_is_adjustment(reason, student, copy) for reason in each.get("reasons", ()))
        ],
        files=[*run.files, *_PAGES, *reports],
    )
    return [*(each for each in runs if each is not owner), described]


def _is_adjustment(reason: dict[str, Any], student: Student, copy: Gradebook | None) -> bool:
    if reason["rule"] != "excused":
        return reason["rule"] in _ONLY_BY_ADJUSTMENT
    if reason["text"] != "Excused.":  # Only an adjustment gives a reason.
        return True
    if copy is None:
        return False
    rows = [row for row, each in enumerate(copy.students) if each.id == student.id]
    columns = [at for at, each in enumerate(copy.columns) if each.name == reason["item"]]
    states = {copy.entries[copy.cells[row, column]].state for row in rows for column in columns}
    return bool(states - {State.EXCUSED, State.UNREADABLE})
