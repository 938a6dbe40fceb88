"""Fixtures for the pages' tests."""

from pathlib import Path

import lxml.html
import pytest

from bayesgrade_xl.reports.opening import openings
from bayesgrade_xl.reports.pages import render_pages
from tests.reports.browser import chromium, inspect_page, open_page, printed  # noqa: F401


class Page:
    """A rendered page, read as its reader would."""

    def __init__(self, data):
        self.source = data.decode()
        self.tree = lxml.html.fromstring(self.source)
        self.text = words_of(self.tree.find(".//main"))

    def rows(self, xpath):
        """Return the text of the cells of a table's rows, without its heading."""
        rows = self.tree.xpath(f"{xpath}//tr[not(parent::thead)]")
        return [[words_of(cell) for cell in row] for row in rows]


def words_of(element):
    return "" if element is None else " ".join(" ".join(element.itertext()).split())


@pytest.fixture
def pages():
    """Renders results, and returns the pages by student id, and the instructor's as 'class'."""

    def render(results, templates=None):
        paths = [
            f"reports/{student.id}.html" if enrolled else None
            for student, enrolled in zip(results.students, results.enrolled, strict=True)
        ]
        rendered = render_pages(results, openings(results), paths, templates)
        return {Path(path).stem: Page(data) for path, data in rendered}

    return render
