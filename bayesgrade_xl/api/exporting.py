"""Exports grades for the LMS, and a policy for a syllabus or an editor."""

import json
import re
from pathlib import Path
from typing import Literal

from bayesgrade_xl.api.grading import as_policy
from bayesgrade_xl.api.writing import input_paths
from bayesgrade_xl.errors import OutputError
from bayesgrade_xl.files import Paths
from bayesgrade_xl.gradebook import read_gradebook
from bayesgrade_xl.grading import Results
from bayesgrade_xl.output.copies import Notify
from bayesgrade_xl.output.exported_files import write_export
from bayesgrade_xl.output.staging import explained
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.spreadsheet.grid import read_grid
from bayesgrade_xl.upload.file import Upload, lms_sheet, upload_for
from bayesgrade_xl.upload.overrides import record_upload

_AN_UPLOAD = rb".{0,60}(Bayes Estimate|Override Score|Adjusted Final Grade).{0,80}\n"
_A_SYLLABUS = rb"(## |(.*\n){4}<title>)How .* is graded"
_A_SCHEMA = rb'(.*\n){2}  "title": "bayesgrade policy"'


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
    upload = upload_for(results, column, new_column=new_column, override=override, replace=replace)
    ours = re.escape(upload.data.partition(b"\n")[0]) + b"|" + _AN_UPLOAD
    _refuse_another_class(Path(output), ours, results)
    if override:  # first, so that no file can be imported whose grades we would not know again
        record_upload(results, lms_sheet(results), upload.grades)
    write_export(Path(output), upload.data, input_paths(results), ours, notify)
    return upload


def export_syllabus(
    policy: str | Path | Policy | None,
    output: str | Path | None = None,
    *,
    gradebook: Paths | None = None,
    format: Literal["markdown", "html"] | None = None,
    notify: Notify | None = None,
) -> str:
    """Return the policy in plain words, with a worked example.

    Args:
        policy: The policy or its file.
        output: A file to write it to.
        gradebook: Gives the example the course's own items. Its scores are not used.
        format: By default HTML if the output's name says so, and otherwise Markdown.
        notify: Is told if an edited file at `output` is kept under another name.
    """
    from bayesgrade_xl.syllabus import syllabus_for

    policy = as_policy(policy)
    book = read_gradebook(gradebook, policy) if gradebook else None
    html = format == "html" if format else Path(output or "").suffix.lower() in (".html", ".htm")
    text = syllabus_for(policy, book.columns if book else None, html=html)
    if output is not None:
        inputs = [sheet.grid.path for sheet in book.sheets] if book else []
        inputs += filter(None, [policy.source.path])
        write_export(Path(output), text.encode(), inputs, _A_SYLLABUS, notify)
    return text


def export_schema(output: str | Path | None = None, *, notify: Notify | None = None) -> str:
    """Return the JSON Schema of a policy, and write it to `output` if that is given."""
    from bayesgrade_xl.policy.schema import policy_schema

    text = json.dumps(policy_schema(), indent=2) + "\n"
    if output is not None:
        write_export(Path(output), text.encode(), [], _A_SCHEMA, notify)
    return text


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
