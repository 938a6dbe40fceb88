"""Exports a workbook that computes the grades by itself."""

import io
from pathlib import Path

from bayesgrade_xl.api.grading import grade
from bayesgrade_xl.errors import OutputError, Place
from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.output.as_workbook import reporting_damage
from bayesgrade_xl.output.folder import write_file
from bayesgrade_xl.output.live_sheets import supports_in
from bayesgrade_xl.output.runs import input_paths
from bayesgrade_xl.output.workbook_columns import MOST_SPARE_ROWS
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.progress import Notify
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.package import seal_of
from bayesgrade_xl.workbook.export import live_workbook

SPARE_ROWS = 50
SPARE_ROWS_IF_BLANK = 300


def export_workbook(
    gradebook: str | Path | Gradebook,
    policy: str | Path | Policy | None,
    output: str | Path,
    *,
    sheet: str | None = None,
    blank: bool = False,
    spare_rows: int | None = None,
    notify: Notify | None = None,
) -> Path:
    """Write a workbook whose formulas give the same grades as `grade`, and return its path.

    Args:
        gradebook: One file. If it is an xlsx, the workbook keeps all that it has.
        policy: The policy or its file. Without one, every item counts by its points.
        output: The file to write. It replaces only an earlier export that nobody has edited.
        sheet: The gradebook's sheet, in place of any that the policy names.
        blank: Leave out every student, for sharing.
        spare_rows: Rows that are ready for new students: 50, or 300 if `blank`.
        notify: Called with each thing that the instructor should know.

    Raises:
        BayesgradeError: For bad input, and for each rule that formulas cannot follow.
    """
    if spare_rows is None:
        spare_rows = SPARE_ROWS_IF_BLANK if blank else SPARE_ROWS
    if not 1 <= spare_rows <= MOST_SPARE_ROWS:
        problem = f"A workbook can have from 1 to {MOST_SPARE_ROWS:,} spare rows."
        raise OutputError.at(Place.of_argument("spare_rows"), problem)
    results = grade(gradebook, policy, sheet=sheet, adjustments=False, forecast=False)
    first, output = results.gradebook.sheets[0], Path(output)
    with reporting_damage(first.grid):
        seal = "" if blank else _seal_for(first)
        book, notices = live_workbook(results, spare_rows, blank=blank)
        data = book.package.save(seal=seal)
    if output.suffix.lower() != book.suffix:
        problem = f"Excel opens this workbook only if its name ends in {book.suffix}."
        raise OutputError.at(output, problem, f"Use `output={output.stem or 'live'}{book.suffix}`.")
    # An earlier export that has been saved since may hold the only copy of weeks of scores.
    write_file(output, data, input_paths(results), overwrite=seal_of(output) in ("", seal))
    if notify:
        for notice in (*(() if blank else results.warnings), *notices):
            notify(notice)
    return output


def _seal_for(sheet: Sheet) -> str:
    """Return the seal of the export, which names its source if that is a live workbook in use.

    Such an export carries on the instructor's scores, so that of another file must not replace it.
    """
    grid = sheet.grid
    is_live = grid.format == "xlsx" and supports_in(Book(grid.data))
    return f" from {grid.path.name!r}" if is_live and seal_of(io.BytesIO(grid.data)) != "" else ""
