"""Writes a graded class's output folder."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bayesgrade_xl.api.decisions import refuse_dropped
from bayesgrade_xl.grading import Results
from bayesgrade_xl.output.class_folders import ClassFolder, default_folder, folder_for
from bayesgrade_xl.output.columns import result_columns
from bayesgrade_xl.output.copies import Notify, copy_with, workbook_with
from bayesgrade_xl.output.folder import REPORTS, keep_edits, write_folder
from bayesgrade_xl.output.outbox import OUTBOX, PREVIEW, clear_preview, outbox_file
from bayesgrade_xl.output.runs import Run, course_run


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
    refuse_dropped(target, run, no_policy=no_policy, no_adjustments=no_adjustments)

    def files() -> Iterator[tuple[str, bytes]]:
        yield from _copies(results, xlsx, notify)
        if reports:
            yield from _pages(results, None if templates is None else Path(templates))

    return write_run(target, run, files(), input_paths(results), reports, notify, bool(folder))


def write_run(
    target: ClassFolder,
    run: Run,
    files: Iterable[tuple[str, bytes]],
    inputs: Sequence[Path],
    reports: bool,
    notify: Notify | None,
    folder_was_given: bool,
) -> Path:
    """Put a course's or a study's files in the place of its earlier ones."""
    folder, claim = target.path, target.claim(run)
    write_folder(folder, files, inputs, with_reports=reports, notify=notify, claim=claim)
    if not any(OUTBOX in other.files for other in target.others):
        keep_edits(folder / PREVIEW, notify)
        clear_preview(folder)
    if notify and not reports and OUTBOX in claim.own_files:
        notify(f"The earlier reports in {folder} were out of date, and have been removed.")
    if notify and not (folder_was_given or target.own) and folder != default_folder(run):
        notify(f"{default_folder(run)} holds another class's output, so this one is in {folder}.")
    return folder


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
