"""The gradebook without its students, for sharing."""

from dataclasses import replace

from bayesgrade_xl.gradebook import Gradebook, Role
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.names import fold
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.spreadsheet.grid import Grid


def without_students(plan: Plan, gradebook: Gradebook) -> Gradebook:
    """Return the headings and the points possible alone, as if from a text file.

    A name can hide in a title, a note, a chart or a cache, so nothing of the file is taken over.
    """
    sheet = gradebook.sheets[0]
    grid, layout = sheet.grid, sheet.layout
    graded = {item.column for item in plan.items}
    columns = {
        column.position: column
        for at, column in enumerate(gradebook.columns)
        if at in graded or column.role is Role.ASSIGNMENT
    }
    header = list(grid.rows[layout.header_row])
    for at in layout.identity.values():  # it may be in the upper row of a two-row header
        header[at] = header[at] or grid.rows[max(layout.header_row - 1, 0)][at]
    notes = fold(plan.policy.note_column or "")
    kept = {*columns, *layout.identity.values()}
    kept |= {at for at, heading in enumerate(header) if notes and fold(heading) == notes}
    if layout.lms != "plain":  # an LMS is recognised by its other headings too
        added_by_hand = (each.position for each in gradebook.columns if each.role is Role.OPTIONAL)
        kept |= set(range(len(header))) - {*sheet.own_columns, *added_by_hand}
    place = {at: number for number, at in enumerate(sorted(kept))}
    rows = [[columns[at].heading if at in columns else header[at] for at in place]]
    if layout.points_row is not None:
        points = grid.rows[layout.points_row]
        rows.append([points[at] * (at in columns or points[at] == "(read only)") for at in place])
        rows[1][place[min(layout.identity.values())]] = "Points Possible"

    def moved(at: int | None) -> int | None:
        return None if at is None else place[at]

    bare = layout._replace(
        header_row=0,
        student_rows=(),
        identity={field: place[at] for field, at in layout.identity.items()},
        columns=tuple(each._replace(position=place[at]) for at, each in columns.items()),
        points_row=1 if rows[1:] else None,
        companions={
            place[at]: each._replace(
                handed_in=moved(each.handed_in), exempt=moved(each.exempt), lateness=None
            )
            for at, each in layout.companions.items()
            if at in columns
        },
    )
    headings = Sheet(Grid(grid.path, b"", "csv", rows), bare, (), sheet.decimal_mark, ())
    placed = (each._replace(position=place.get(each.position, -1)) for each in gradebook.columns)
    nobody = replace(gradebook, students=(), cells=gradebook.cells[:0])
    return replace(nobody, sheets=(headings,), columns=tuple(placed))
