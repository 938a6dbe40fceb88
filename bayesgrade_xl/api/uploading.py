"""Exports the grades as a file for the LMS to import."""

import re
from pathlib import Path

from bayesgrade_xl.api.writing import input_paths
from bayesgrade_xl.errors import OutputError
from bayesgrade_xl.grading import Results
from bayesgrade_xl.output.exported_files import write_export
from bayesgrade_xl.output.last_runs import remember_upload
from bayesgrade_xl.output.runs import course_run
from bayesgrade_xl.output.staging import explained
from bayesgrade_xl.progress import Notify
from bayesgrade_xl.spreadsheet.reading import read_grid
from bayesgrade_xl.upload.file import Upload, upload_for
from bayesgrade_xl.upload.overrides import record_upload
from bayesgrade_xl.upload.target import find_target

_AN_UPLOAD = rb".{0,60}(Bayes Estimate|Override Score|Adjusted Final Grade).{0,80}\n"


def export_upload(
    results: Results,
    output: str | Path,
    *,
    column: str | None = None,
    new_column: bool = False,
    override: bool = False,
    replace: bool = False,
    notify: Notify | None = None,
) -> Upload:
    """Write the official grades as a file for the LMS to import.

    Args:
        results: From `grade`.
        output: The CSV file to write.
        column: The item that was made in the LMS to hold them; `Bayes Estimate` by default.
        new_column: Let the import make the item, although it may then count toward the total.
        override: Replace the course grade, and write no item.
        replace: Allow a `column` that holds scores already.
        notify: Is told if an edited file at `output` is kept under another name.
    """
    target = find_target(results.gradebook)
    upload = upload_for(
        results, target, column, new_column=new_column, override=override, replace=replace
    )
    ours = re.escape(upload.data.partition(b"\n")[0]) + b"|" + _AN_UPLOAD
    _refuse_another_class(Path(output), ours, results)
    if override:  # first, so that no file can be imported whose grades we would not know again
        record_upload(results, target.sheet, upload.grades)
    write_export(Path(output), upload.data, input_paths(results), ours, notify)
    remember_upload(course_run(results), Path(output))
    return upload


def _refuse_another_class(path: Path, ours: bytes, results: Results) -> None:
    """Leave alone an earlier upload that is mostly about other students."""
    with explained(path):
        if not (path.is_file() and re.match(ours, path.read_bytes())):
            return
    # Brightspace's ids start with #.
    known = {key.lstrip("#") for each in results.students for key in each.identifiers}
    rows = [{cell.lstrip("#") for cell in row} for row in read_grid(path).rows[1:]]
    if 2 * sum(not known.isdisjoint(row) for row in rows) < min(len(rows), len(results.students)):
        problem = "Is the upload of another class, and is left as it is."
        raise OutputError.at(path, problem, "Choose another name with -o.")
