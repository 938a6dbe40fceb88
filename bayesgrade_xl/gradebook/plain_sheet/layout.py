"""A plain gradebook: a header row, a row for each student, and usually a row of points."""

import re
from collections.abc import Collection, Sequence

from bayesgrade_xl.gradebook.model import Column, Layout, Role
from bayesgrade_xl.gradebook.plain_sheet.header import is_detail, points_in, split_heading
from bayesgrade_xl.gradebook.plain_sheet.labels import is_kind_of_work
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.gradebook.plain_sheet.totals import series_of, with_totals_marked
from bayesgrade_xl.spreadsheet.grid import column_letters

_SIDE_HEADING = re.compile(
    r"(?i)(?:(?:min|max)(?:imum)?|cut-? ?offs?|from|to|at least|low(?:er|est)?|high(?:er|est)?"
    r"|upper|bound(?:ary)?|threshold|weight(?:s|ing)?|percent(?:age)?|score|points|value|gpa"
    r"|count|of|grade|[ %.()])+"
)
# A pattern such as `HW *` cannot mean `HW 1 comments`.
_REMARKS = re.compile(r"(?i)\w\W+(?:comments?|remarks)$|\d\W+(?:notes?|feedback)$")


def find(table: Table) -> Layout:
    """Return the layout of any sheet that has a column to say who each student is."""
    if not table.has_identity and not table.headings[0] and any(table.headings):
        # A first column without a heading holds the names, unless it holds numbers.
        below = table.grid.rows[table.header.row + 1 :][:20]
        names = [row[0] for row in below if row[0]]
        if names and not table.any_number(names):
            table.identify(name=0)
    columns = other_columns(table)
    if len(columns) == 1 and columns[0].points:  # a lone `Grade` has nothing to sum up
        columns = [columns[0]._replace(role=Role.ASSIGNMENT, doubt="")]
    return table.layout("plain", columns)


def other_columns(table: Table, known: Collection[int] = ()) -> list[Column]:
    """Read the columns that no layout accounts for, such as those added to an export by hand."""
    points_row = table.rows.points
    taken = {*known, *table.identity.values()}
    found = []
    for at, heading in enumerate(table.headings):
        if at in taken:
            continue
        text = "" if points_row is None else " ".join(table.grid.rows[points_row][at].split())
        is_margin = not heading and (at < min(table.identity.values()) or not any(table.texts(at)))
        has_points = points_in(text, table.notation) is not None
        if not is_margin and (has_points or not is_detail(heading)):
            found.append(_column(table, at, text))
    return with_totals_marked(table, _without_side_tables(table, found), is_whole_sheet=not known)


def _without_side_tables(table: Table, columns: list[Column]) -> list[Column]:
    """Leave out a grading scale or a list of weights that stands beside the gradebook.

    One of its numbers may happen to be in the row of points possible, and so look like an item's.
    """
    if table.rows.points is None:
        return columns
    points = table.grid.rows[table.rows.points]
    bare = (each for each in columns if each.role is Role.OPTIONAL and each.points is None)
    labels = {each.position for each in bare if points[each.position].strip()}
    kept = []
    for column in columns:
        at, is_headed = column.position, bool(table.headings[column.position].strip())
        if column.points is not None and (not is_headed or _SIDE_HEADING.fullmatch(column.name)):
            is_apart = not table.headings[at - 1].strip() and not any(table.texts(at - 1, 50))
            if at - 1 in labels or (is_apart and not labels.isdisjoint((at + 1, at + 2))):
                labels.add(at)
                continue
            if is_apart and not is_headed:
                column = column._replace(role=Role.OPTIONAL, doubt="has no heading")
        kept.append(column)
    return kept


def with_blank_points_marked(columns: Sequence[Column]) -> list[Column]:
    """Mark the columns that seem to be items without points, so that none drops out unnoticed."""
    items = [each for each in columns if each.role is Role.ASSIGNMENT and each.points is not None]
    series = {series_of(each.name) for each in items} - {()}
    marked = list(columns)
    for at, column in enumerate(columns if items else ()):
        if column.role is Role.OPTIONAL and column.points is None and column.holds == "numbers":
            own = series_of(column.name)
            if own in series or is_kind_of_work(" ".join(own)):
                marked[at] = column._replace(role=Role.ASSIGNMENT)
            elif items[0].position < column.position < items[-1].position:
                doubt = "stands among the items, but has no points possible"
                marked[at] = column._replace(doubt=doubt)
    return marked


def _column(table: Table, at: int, text: str) -> Column:
    """Make the column at a position. `text` is its cell in the row of points possible."""
    name, in_heading = split_heading(" ".join(table.headings[at].split()))
    name = name or f"Column {column_letters(at)}"
    points = points_in(text, table.notation)
    rows, texts = table.rows, table.texts(at, 50)
    # Below the class, a row such as `Maximum` holds the best scores, so the heading knows better.
    is_below = any(first < (rows.points or 0) for first in rows.students[:1])
    if in_heading and (not text or (is_below and "points" not in rows.labelled)):
        points = table.number(in_heading)
    role = Role.OPTIONAL if points is None else Role.ASSIGNMENT
    is_remarks = points is None and not text and _REMARKS.search(table.headings[at])
    if "read only" in text.lower() or (is_remarks and not table.any_number(texts)):
        role = Role.SUMMARY
    elif points is None and any(map(str.isalnum, text)):
        # Scores under points that cannot be read must not drop out of the grade.
        role = Role.ASSIGNMENT if table.any_number(texts) or text.startswith("#") else role
    kinds = rows.labelled.get("category")
    group = table.grid.rows[kinds[0]][at].strip() if kinds else table.header.groups[at]
    return table.column(at, name, points, role)._replace(group=group or None)
