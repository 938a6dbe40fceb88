"""Gradescope's download of a whole course: four columns for each assignment."""

from bayesgrade_xl.errors import GradebookError, Problem, listed
from bayesgrade_xl.gradebook.layouts.plain import other_columns
from bayesgrade_xl.gradebook.layouts.table import Table
from bayesgrade_xl.gradebook.model import Companions, Layout, Role
from bayesgrade_xl.names import fold

_POINTS, _TIME, _LATENESS = _SUFFIXES = (
    " - max points",
    " - submission time",
    " - lateness (h:m:s)",
)


def find(table: Table) -> Layout | None:
    """Return the layout if this is a Gradescope download."""
    folded = [fold(text) for text in table.headings]
    if not any(text.endswith(_POINTS) for text in folded):
        return None
    positions: dict[str, list[int]] = {}
    for at, text in enumerate(folded):
        positions.setdefault(text, []).append(at)
    columns, companions, problems = [], {}, []
    for title, scores in positions.items():
        for number, at in enumerate(scores):  # two assignments may share a title
            points, time, lateness = (
                next(iter(positions.get(title + suffix, [])[number:]), None) for suffix in _SUFFIXES
            )
            if points is None:
                continue
            texts = sorted({text.strip() for text in set(table.texts(points))} - {""})
            values = set(map(table.number, texts))
            if len(values) > 1:
                problem = f"The points possible differ between students: {listed(texts)}."
                place = table.grid.place(table.header.row, points)
                problems.append(Problem(place, problem, "Make them the same in every row."))
            columns.append(
                table.column(at, table.headings[at], next(iter(values), None), Role.ASSIGNMENT)
            )
            companions[at] = Companions(handed_in=time, lateness=lateness)
    known = {*companions, *(at for at, text in enumerate(folded) if text.endswith(_SUFFIXES))}
    layout = table.layout("Gradescope", [*columns, *other_columns(table, known)], companions)
    if problems:
        raise GradebookError(problems)
    return layout
