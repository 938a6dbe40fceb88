"""Writes a graded class's output folder."""

from collections.abc import Iterator
from pathlib import Path

from bayesgrade_xl.grading import Results
from bayesgrade_xl.output.class_folders import folder_for, write_run
from bayesgrade_xl.output.columns import result_columns
from bayesgrade_xl.output.copies import copy_with, workbook_with
from bayesgrade_xl.output.folder import REPORTS
from bayesgrade_xl.output.forgotten import Declined, refuse_overwriting_decisions
from bayesgrade_xl.output.outbox import outbox_file
from bayesgrade_xl.output.runs import course_run
from bayesgrade_xl.progress import Notify


def write_results(
    results: Results,
    folder: str | Path | None = None,
    *,
    reports: bool = True,
    xlsx: bool = False,
    templates: str | Path | None = None,
    no_policy: bool = False,
    no_adjustments: bool = False,
    notify: Notify | None = None,
) -> Path:
    """Write the gradebook's copy, the reports and `results.json`, and return the folder.

    If anything fails, earlier output stays as it was. The inputs are never changed, nor is
    another class's output, and a file that the user has edited is kept under another name.

    Args:
        results: From `grade`.
        folder: By default `<gradebook stem>-bayes`, in the current folder; or one of a similar
            name, if another class has that one.
        reports: False writes the copy alone, and removes the earlier run's reports.
        xlsx: Add a formatted workbook, if the gradebook is not one.
        templates: A folder of templates that override ours.
        no_policy: Go on although the folder's last run had a policy and this one has none.
        no_adjustments: Likewise for adjustments.
        notify: Called with each notice about the files, such as where an edited one is kept.
    """
    run, policy = course_run(results), results.plan.policy
    target = folder_for(run, policy, folder)
    refuse_overwriting_decisions(target, run, Declined(no_policy, no_adjustments))

    def files() -> Iterator[tuple[str, bytes]]:
        yield from _copies(results, xlsx, notify)
        if reports:
            yield from _pages(results, None if templates is None else Path(templates))

    return write_run(target, run, files(), input_paths(results), reports, notify)


def to_json(results: Results) -> bytes:
    """Return the results as UTF-8 JSON, as `grade --json` prints them."""
    from bayesgrade_xl.output.results_json import results_json

    return results_json(results)


def input_paths(results: Results) -> list[Path]:
    """Return the files that the results came from, which no output may replace."""
    policy = results.plan.policy
    history = policy.forecast.history if policy.forecast else ()
    return [
        *(sheet.grid.path for sheet in results.gradebook.sheets),
        *filter(None, [policy.source.path, results.adjustments_file]),
        *(
            policy.path_to(name)
            for each in history
            for name in (each.gradebook, each.policy)
            if name
        ),
    ]


def _copies(results: Results, xlsx: bool, notify: Notify | None) -> Iterator[tuple[str, bytes]]:
    columns = result_columns(results)
    unwritten = set(range(len(results.students)))
    for sheet in results.gradebook.sheets:
        # A further file is copied only for the sake of students whom the earlier ones lack.
        if found := {student for student in unwritten if sheet.rows[student] >= 0}:
            yield copy_with(sheet, columns, notify)
            if xlsx and sheet.grid.format == "csv":
                yield workbook_with(sheet, columns)
            unwritten -= found


def _pages(results: Results, templates: Path | None) -> Iterator[tuple[str, bytes]]:
    from bayesgrade_xl.output.file_names import file_stems
    from bayesgrade_xl.output.results_json import results_json
    from bayesgrade_xl.reports.messages import course_outbox
    from bayesgrade_xl.reports.opening import openings
    from bayesgrade_xl.reports.pages import render_pages

    stems = file_stems([student.id for student in results.students])
    paths = [
        f"{REPORTS}{stem}.html" if enrolled else None
        for stem, enrolled in zip(stems, results.enrolled.tolist(), strict=True)
    ]
    told_first = openings(results)
    yield from render_pages(results, told_first, paths, templates)
    yield "results.json", results_json(results, paths)
    yield outbox_file(course_outbox(results, told_first, paths, templates))
