"""Renders the students' reports and the class page."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bayesgrade_xl.grading import Results
from bayesgrade_xl.progress import progress
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.reports.class_page import class_variables
from bayesgrade_xl.reports.opening import Opening
from bayesgrade_xl.reports.student_page import student_variables

CLASS_PAGE = "class.html"


def render_pages(
    results: Results,
    openings: Sequence[Opening],
    paths: Sequence[str | None],
    templates: Path | None = None,
) -> Iterator[tuple[str, bytes]]:
    """Yield each page's path in the output folder, and its contents.

    Args:
        results: The graded class.
        openings: What each student is told first.
        paths: Where each student's report goes; None for a student who gets none.
        templates: A folder of templates that override ours.
    """
    pages = Templates(templates, [sheet.grid.path for sheet in results.gradebook.sheets])
    yield CLASS_PAGE, pages.render("class.html", class_variables(results, paths, pages)).encode()
    students = zip(paths, student_variables(results, openings, pages), strict=True)
    for path, variables in progress(students, "Writing reports", len(paths)):
        if path:
            yield path, pages.render("student.html", variables).encode()
