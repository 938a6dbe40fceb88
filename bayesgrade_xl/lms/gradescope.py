"""Gradescope's download of a whole course: four columns for each assignment."""

from collections.abc import Sequence
from operator import itemgetter

from bayesgrade_xl.errors import GradebookError, Problem, listed
from bayesgrade_xl.gradebook.model import Companions, Layout, Role
from bayesgrade_xl.gradebook.plain_sheet.layout import other_columns
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.lms.interface import Lms
from bayesgrade_xl.names import fold

_POINTS, _TIME, _LATENESS = " - max points", " - submission time", " - lateness (h:m:s)"


class Gradescope(Lms):
    """Turnitin's Gradescope."""

    name = "Gradescope"
    lists_the_class = False

    def find_layout(self, table: Table) -> Layout | None:
        positions: dict[str, list[int]] = {}
        for at, text in enumerate(table.headings):
            positions.setdefault(fold(text), []).append(at)

        def beside(suffix: str) -> dict[int, int]:
            """Pair each score column with its own such column. Two items may share a title."""
            pairs: dict[int, int] = {}
            for title, scores in positions.items():
                pairs.update(zip(scores, positions.get(title + suffix, ()), strict=False))
            return pairs

        maxima, times, lateness = beside(_POINTS), beside(_TIME), beside(_LATENESS)
        if not maxima:
            return None
        columns, problems = [], []
        for at, texts in zip(maxima, _distinct(table, list(maxima.values())), strict=True):
            points, *others = set(map(table.number, texts)) or {None}
            columns.append(table.column(at, table.headings[at], points, Role.ASSIGNMENT))
            if others:
                problem = f"The points possible differ between students: {listed(sorted(texts))}."
                place = table.grid.place(table.header.row, maxima[at])
                problems.append(Problem(place, problem, "Make them the same in every row."))
        companions = {at: Companions(times.get(at), lateness=lateness.get(at)) for at in maxima}
        known = {*maxima, *maxima.values(), *times.values(), *lateness.values()}
        layout = table.layout(self.name, [*columns, *other_columns(table, known)], companions)
        if problems:
            raise GradebookError(problems)
        return layout


def _distinct(table: Table, columns: Sequence[int]) -> list[set[str]]:
    """Return each column's texts. They repeat from row to row, so whole rows are compared."""
    pick = itemgetter(*columns, columns[0])  # With one index alone it would not return a tuple.
    rows = {pick(table.grid.rows[at]) for at in table.rows.students}
    return [{row[at].strip() for row in rows} - {""} for at in range(len(columns))]
