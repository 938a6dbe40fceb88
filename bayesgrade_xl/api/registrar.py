"""Exports the grades for the registrar."""

import re
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.errors import OutputError, Place
from bayesgrade_xl.grading import Results
from bayesgrade_xl.lms import lms_of
from bayesgrade_xl.lms.interface import Lms
from bayesgrade_xl.output.folder import write_export
from bayesgrade_xl.output.runs import input_paths
from bayesgrade_xl.progress import Notify
from bayesgrade_xl.registrar import own_sheet
from bayesgrade_xl.registrar.records import Record, gaps, records_of, still_open
from bayesgrade_xl.registrar.template import Template

_WORKBOOKS = (".xlsx", ".xlsm")


class RegistrarFile(NamedTuple):
    """What was written for the registrar."""

    records: list[Record]
    """Everyone in the class, whether or not a template has a row for them."""
    grades: int
    """How many of their grades are in the file."""
    column: str
    notes: list[str]


def export_registrar(
    results: Results,
    output: str | Path,
    *,
    template: str | Path | None = None,
    id_column: str | None = None,
    grade_column: str | None = None,
    replace: bool = False,
    provisional: bool = False,
    notify: Notify | None = None,
) -> RegistrarFile:
    """Write everyone's letter or mark for the registrar.

    Args:
        results: From `grade`.
        output: The CSV or xlsx to write.
        template: The registrar's own file. `output` is then a copy with its grades filled in.
        id_column: The heading or letter of the template's ids, if it leaves that in doubt.
        grade_column: Likewise for the column that takes the grades.
        replace: Overwrite other letters that the template has. A mark such as W always stays.
        provisional: Allow grades that work still to come can change, as for a mid-term report.
        notify: Is told if an edited file at `output` is kept under another name.
    """
    path, plan, records = Path(output), results.plan, records_of(results)
    if (open_work := list(still_open(results))) and not provisional:
        raise OutputError(open_work)
    inputs, notes = input_paths(results), [each.problem for each in open_work]
    is_workbook = path.suffix.lower() in _WORKBOOKS
    if template is None:
        given = {"id_column": id_column, "grade_column": grade_column, "replace": replace}
        for name in filter(given.get, given):
            raise OutputError.at(Place.of_argument(name), "Applies only with `template`.")
        if path.suffix.lower() not in (".csv", ".xlsx"):
            raise OutputError.at(path, "Is neither a CSV nor an xlsx.", "End its name with either.")
        data = (own_sheet.as_xlsx if is_workbook else own_sheet.as_csv)(records, plan.policy.round)
        has_lms_ids = any(lms_of(each).name != Lms.name for each in results.gradebook.sheets)
        notes += own_sheet.without_school_ids(records, has_lms_ids)
        grades, column = sum(bool(each.grade) for each in records), "'Grade'"
    else:
        form = Template(Path(template), records, id_column, plan.policy.encoding)
        if is_workbook != (form.grid.format == "xlsx"):
            problem = "A filled template keeps its format, which this name does not fit."
            raise OutputError.at(path, problem, f"End the name with .{form.grid.format}.")
        letters = {letter for track in plan.tracks for letter in track.letters}
        is_whole_course = plan.term is None and not provisional
        data, grades, column, about = form.filled(
            grade_column, letters, is_whole_course=is_whole_course, replace=replace
        )
        inputs, notes = [*inputs, Path(template)], [*notes, *about]
    # An earlier export starts as this one does. One that was edited is kept under another name.
    write_export(path, data, inputs, re.escape(data[:4]), notify)
    return RegistrarFile(records, grades, column, [*notes, *gaps(records)])
