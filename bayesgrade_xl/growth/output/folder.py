"""The files of a study's output folder, and what the folder remembers of the run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from bayesgrade_xl.growth.output.child_page import ChildPages
from bayesgrade_xl.growth.output.json import growth_json
from bayesgrade_xl.growth.output.study_page import study_variables
from bayesgrade_xl.growth.reading.table_shapes import ABSENCE, CHANCE, FORECAST, HIGH, LOW, SEAT
from bayesgrade_xl.growth.results import GrowthResults
from bayesgrade_xl.growth.study import Study
from bayesgrade_xl.output.columns import NewColumn, cell_texts, numbers
from bayesgrade_xl.output.copies import copy_with
from bayesgrade_xl.output.file_names import file_stems
from bayesgrade_xl.output.folder import REPORTS
from bayesgrade_xl.output.outbox import outbox_file
from bayesgrade_xl.output.runs import Run, label_of, under_policy
from bayesgrade_xl.progress import Notify, progress
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.spreadsheet.delimited import as_text, delimited
from bayesgrade_xl.spreadsheet.grid import Dialect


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
    study, columns = results.study, _forecast_columns(results)
    yield copy_with(study.sheet, columns, notify)
    yield _forecast_table(results, columns)
    if not reports:
        return
    paths = [f"{REPORTS}{stem}.html" for stem in file_stems([child.id for child in study.children])]
    templates, pages = Templates(own_templates, study.paths[:1]), ChildPages(results)
    for row, path in progress(enumerate(paths), "Writing reports", len(paths)):
        yield path, templates.render("growth/child.html", pages.variables(row)).encode()
    variables = study_variables(pages, paths, templates)
    yield "study.html", templates.render("growth/study.html", variables).encode()
    yield "results.json", growth_json(results, paths)
    yield outbox_file(pages.outbox(paths, own_templates))


def _forecast_columns(results: GrowthResults) -> list[NewColumn]:
    study, (mean, _, low, high) = results.study, results.forecasts
    columns = [
        numbers(heading.format(name), values[:, at], study.decimals[at] + 1)
        for at, name in enumerate(study.measures)
        for heading, values in ((FORECAST, mean), (LOW, low), (HIGH, high))
    ]
    if results.chance is not None:
        columns.append(numbers(CHANCE, 100 * results.chance, 1))
    if plan := results.plan:
        seats = np.where(plan.seats, "yes", np.where(plan.candidates, "no", ""))
        columns.append(NewColumn(SEAT, [seat or None for seat in seats.tolist()]))
    if study.is_absent.any():
        columns.append(NewColumn(ABSENCE, [absence or None for absence in study.absences]))
    return columns


def _forecast_table(results: GrowthResults, columns: Sequence[NewColumn]) -> tuple[str, bytes]:
    """Return the file's name and contents, with the separator and decimal mark of the scores."""
    study, sheet = results.study, results.study.sheet
    schools, classrooms = zip(*study.homes, strict=True)
    ids, names = [child.id for child in study.children], [child.name for child in study.children]
    homes = NewColumn("school", schools), NewColumn("classroom", classrooms)
    who = NewColumn("student", ids), NewColumn("name", names), *homes
    delimiter, mark = sheet.grid.dialect.delimiter, sheet.decimal_mark
    # Excel reads a file as UTF-8 only if it starts with a byte order mark.
    is_plain = all(str(value).isascii() for each in who for value in each.values)
    is_plain &= "".join(study.measures).isascii()
    dialect = Dialect(delimiter, "utf_8" if is_plain else "utf_8_sig")
    texts = [[as_text(each.heading), *cell_texts(each, mark)] for each in (*who, *columns)]
    return f"{study.paths[0].stem}-forecasts.csv", delimited(zip(*texts, strict=True), dialect)
