"""The files of a study's output folder, and what the folder remembers of the run."""

from collections.abc import Iterator
from pathlib import Path

from bayesgrade_xl.growth.output.child_page import ChildPages
from bayesgrade_xl.growth.output.columns import forecast_columns, forecast_table
from bayesgrade_xl.growth.output.json import growth_json
from bayesgrade_xl.growth.output.study_page import study_variables
from bayesgrade_xl.growth.results import GrowthResults
from bayesgrade_xl.growth.study import Study
from bayesgrade_xl.output.copies import copy_with
from bayesgrade_xl.output.file_names import file_stems
from bayesgrade_xl.output.folder import REPORTS
from bayesgrade_xl.output.outbox import outbox_file
from bayesgrade_xl.output.runs import Run, label_of, under_policy
from bayesgrade_xl.progress import Notify, progress
from bayesgrade_xl.render.templating import Templates


def study_run(study: Study) -> Run:
    """Describe the run that fits this study, in which each measure at each occasion is an item."""
    path, sheet, size = study.paths[0], study.sheet.grid.sheet, len(study.children)
    items = [f"{measure} {when}" for when in study.occasions for measure in study.measures]
    label, scores = label_of(path, sheet), study.scores[:size].reshape(size, -1)
    run = Run("study", label, path, sheet, None, size, study.children, items, scores)
    return under_policy(study.policy, run)


def study_files(
    results: GrowthResults, reports: bool, own_templates: Path | None, notify: Notify | None
) -> Iterator[tuple[str, bytes]]:
    """Yield each file's name and contents. Without `reports`, those are the two tables alone."""
    study, columns = results.study, forecast_columns(results)
    yield copy_with(study.sheet, columns, notify)
    yield forecast_table(results, columns)
    if not reports:
        return
    paths = [f"{REPORTS}{stem}.html" for stem in file_stems([child.id for child in study.children])]
    templates, pages = Templates(own_templates, study.paths[:1]), ChildPages(results)
    for row, path in progress(enumerate(paths), "Writing reports", len(paths)):
        yield path, templates.render("growth/child.html", pages.variables(row)).encode()
    study_page = templates.render("growth/study.html", study_variables(results, paths, templates))
    yield "study.html", study_page.encode()
    yield "results.json", growth_json(results, paths)
    yield outbox_file(pages.outbox(paths, own_templates))
