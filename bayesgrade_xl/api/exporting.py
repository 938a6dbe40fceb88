"""Exports a syllabus or the policy's schema, and copies out the example or our templates."""

import json
from pathlib import Path
from typing import Literal

from bayesgrade_xl.api.grading import as_policy
from bayesgrade_xl.api.questions import without_open_questions
from bayesgrade_xl.errors import OutputError, Place
from bayesgrade_xl.files import Paths
from bayesgrade_xl.lms import read_gradebook
from bayesgrade_xl.output.folder import write_export, write_file
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.progress import Notify
from bayesgrade_xl.shipped import shipped

_A_SYLLABUS = rb"(## |(.*\n){4}<title>)How .* is graded"
_A_SCHEMA = rb'(.*\n){2}  "title": "bayesgrade policy"'


def export_syllabus(
    policy: str | Path | Policy | None,
    output: str | Path | None = None,
    *,
    gradebook: Paths | None = None,
    sheet: str | None = None,
    format: Literal["markdown", "html"] | None = None,
    notify: Notify | None = None,
) -> str:
    """Return the policy in plain words, with a worked example.

    Args:
        policy: The policy or its file.
        output: A file to write it to.
        gradebook: Gives the example the course's own items. Its scores are not used.
        sheet: The gradebook's sheet, in place of any that the policy names.
        format: By default HTML if the output's name says so, and otherwise Markdown.
        notify: Is told if an edited file at `output` is kept under another name.
    """
    from bayesgrade_xl.syllabus import syllabus_for

    policy = as_policy(policy)
    if sheet is not None and not gradebook:
        raise OutputError.at(Place.of_argument("sheet"), "Applies only with a gradebook.")
    book = read_gradebook(gradebook, policy, sheet=sheet) if gradebook else None
    policy = without_open_questions(book, policy)[0] if book else policy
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


def copy_example(folder: str | Path) -> tuple[Path, Path]:
    """Copy the example course into the folder, and return its gradebook and its policy."""
    originals = shipped("examples") / "course"
    gradebook, policy = Path(folder, "grades.csv"), Path(folder, "policy.yaml")
    contents = {path: (originals / path.name).read_bytes() for path in (gradebook, policy)}
    for path, data in contents.items():
        if path.exists() and not (path.is_file() and path.read_bytes() == data):
            problem = "Exists already and is not the example's, so it is left as it is."
            raise OutputError.at(path, problem, "Choose another folder with `output`.")
    for path, data in contents.items():
        write_file(path, data, ())
    return gradebook, policy


def copy_templates(folder: str | Path = "templates") -> dict[Path, bool]:
    """Copy each template that the folder lacks. Return every path, and whether it was written."""
    from bayesgrade_xl.render.templating import template_names

    written = {}
    for name in template_names():
        path = Path(folder, name)
        written[path] = not (path.exists() or path.is_symlink())
        if written[path]:
            write_file(path, (shipped("templates") / name).read_bytes(), [], overwrite=False)
    return written
