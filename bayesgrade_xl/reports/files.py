"""The files of an output folder that come with the reports."""

from collections.abc import Iterator
from pathlib import Path

from bayesgrade_xl.grading import Results
from bayesgrade_xl.output.file_names import file_stems
from bayesgrade_xl.output.folder import REPORTS
from bayesgrade_xl.output.outbox import outbox_file
from bayesgrade_xl.output.results_json import results_json
from bayesgrade_xl.reports.messages import course_outbox
from bayesgrade_xl.reports.opening import openings
from bayesgrade_xl.reports.pages import render_pages


def report_files(results: Results, templates: Path | None) -> Iterator[tuple[str, bytes]]:
    """Yield the name and contents of each page, of `results.json` and of the outbox."""
    stems = file_stems([student.id for student in results.students])
    paths = [
        f"{REPORTS}{stem}.html" if enrolled else None
        for stem, enrolled in zip(stems, results.enrolled.tolist(), strict=True)
    ]
    told_first = openings(results)
    yield from render_pages(results, told_first, paths, templates)
    yield "results.json", results_json(results, paths)
    yield outbox_file(course_outbox(results, told_first, paths, templates))
