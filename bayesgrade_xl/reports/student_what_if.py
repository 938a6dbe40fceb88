"""The table of a student's report that says what each score on the remaining work would give."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from bayesgrade_xl.arrays import Flags
from bayesgrade_xl.course.phrases import short
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.what_if import what_if
from bayesgrade_xl.render.templating import Templates


class WhatIfTable(NamedTuple):
    """One student's table. What does not apply is empty."""

    table: str = ""
    """The inside of the `<table>`."""
    exams: str = ""
    """The names of the remaining exams, if coursework remains too."""
    has_cap: bool = False
    depends_on_class: bool = False


def what_if_tables(
    results: Results, templates: Templates, names_of: Callable[[Flags], list[str]]
) -> Iterator[WhatIfTable]:
    """Yield a grid for each student who has coursework and exams left, and otherwise one row."""
    headings_html, row_html, cell_html = (
        templates.macro("parts/student.html", f"what_if_{part}")
        for part in ("headings", "row", "cell")
    )
    found, form = what_if(results), f".{results.plan.policy.round}f"
    scores = list(map(short, found.scores.tolist()))
    headings = [str(headings_html(scores, is_grid)) for is_grid in (False, True)]
    only_row, *rows = (str(row_html(score)) for score in ("", *scores))
    is_grid = np.asarray(found.coursework.any(axis=1) & found.exams.any(axis=1))
    exams = names_of(found.exams & is_grid[:, None])

    # A class has few distinct cells, so each is rendered once.
    @cache
    def cell(grade: float, letter: str, is_capped: bool) -> str:
        return str(cell_html(format(grade, form), letter, is_capped))

    grids = (found.shown, found.letter, found.is_capped)
    for student, has_cap in enumerate(np.asarray(found.is_capped.any(axis=(1, 2))).tolist()):
        if not found.applies[student]:
            yield WhatIfTable(depends_on_class=bool(found.depends_on_class[student]))
            continue
        if is_grid[student]:
            html = [headings[True]]
            for row, *own in zip(rows, *(each[student].tolist() for each in grids), strict=True):
                html += [row, *map(cell, *own)]
        else:
            own = [each[student].diagonal().tolist() for each in grids]
            html = [headings[False], only_row, *map(cell, *own)]
        yield WhatIfTable(Markup("".join(html)), exams[student], has_cap)
