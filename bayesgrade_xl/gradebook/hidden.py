"""A workbook's hidden students and scores, which count or not as the policy says."""

from bayesgrade_xl.errors import Problem, listed
from bayesgrade_xl.gradebook.model import Layout, LeftOut, Role
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.gradebook.recipes import sources_of
from bayesgrade_xl.gradebook.same_item import is_named
from bayesgrade_xl.names import fold
from bayesgrade_xl.questions import Case, Question

_MOST_WHO_HAVE_LEFT = 0.34
"""With more of the class hidden, a filter is likelier."""


def without_hidden(
    table: Table, layout: Layout, passed_over: tuple[int, ...]
) -> tuple[Layout, tuple[Question, ...]]:
    """Return the layout under the policy's `hidden`, and the question if it has no such key."""
    grid, policy = table.grid, table.policy
    if not (grid.hidden_rows or grid.hidden_columns) or policy.hidden == "count":
        return layout, ()
    answered = set(map(fold, policy.rows))
    rows = [at for at in layout.student_rows if at in grid.hidden_rows]
    rows = [at for at in rows if fold(table.rows.label(at)) not in answered]
    columns = [
        each
        for each in layout.columns
        if each.position in grid.hidden_columns and each.position not in passed_over
        if each.role is not Role.SUMMARY and not is_named(each, [*policy.ignore, *policy.roles])
        if each.role is Role.ASSIGNMENT or table.any_number(table.texts(each.position))
    ]
    if not rows and not columns:
        return layout, ()
    names = listed([*(each.name for each in columns), *map(table.rows.label, rows)])
    place = grid.place(layout.header_row, columns[0].position) if columns else grid.place(rows[0])
    if policy.hidden is None:
        answer, evidence = _suggestion(layout, len(rows), {each.position for each in columns})
        case = Case.at(("hidden",), "", place, answer, evidence, ["count", "leave_out"])
        return layout, (Question("hidden", f"These are hidden: {names}. Do they count?", (case,)),)
    # Columns are often hidden later just to make room, so each run says what is left out.
    problem = f"These are hidden, and so left out: {names}."
    table.warnings.append(Problem(place, problem, "If one should count, unhide it."))
    for at in rows:
        table.rows.left_out[at] = LeftOut(grid.place(at), table.rows.label(at), "it is hidden")
    marked = (
        each._replace(role=Role.SUMMARY, evidence="it is hidden", doubt=None)
        if each in columns
        else each
        for each in layout.columns
    )
    students = sorted(set(layout.student_rows) - set(rows))
    return layout._replace(student_rows=students, columns=tuple(marked)), ()


def _suggestion(layout: Layout, rows: int, columns: set[int]) -> tuple[str, str]:
    used = sources_of(layout.total.position, layout.derivations) if layout.total else set()
    if columns & used:
        return "count", "your own total takes them in"
    if columns and not used:
        return "count", "columns are often hidden just to make room"
    if rows > _MOST_WHO_HAVE_LEFT * len(layout.student_rows):
        return "count", "so many hidden rows are more likely a filter"
    return "leave_out", "your own total leaves them out" if columns else "they may have left"
