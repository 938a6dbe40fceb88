"""Renders the student reports."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2

from bayesgrade_xl.grading import Results
from bayesgrade_xl.shipped import shipped


def render_pages(
    results: Results, paths: Sequence[str | None], templates: Path | None = None
) -> Iterator[tuple[str, bytes]]:
    """Yield each page's path in the output folder, and its contents."""
    loader = jinja2.FileSystemLoader([templates or shipped("templates"), shipped("templates")])
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("student.html")
    for student, path, grade in zip(results.students, paths, results.official, strict=True):
        if path:
            yield path, template.render(student=student, grade=grade).encode()
