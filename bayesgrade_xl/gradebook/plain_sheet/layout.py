"""A plain gradebook: a header row, a row for each student, and usually a row of points."""

import re
from collections.abc import Collection, Sequence

from bayesgrade_xl.gradebook.model import Column, Layout, Role
from bayesgrade_xl.gradebook.plain_sheet.identity import is_detail
from bayesgrade_xl.gradebook.plain_sheet.labels import is_kind_of_work
from bayesgrade_xl.gradebook.plain_sheet.points import points_in, split_heading
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.gradebook.plain_sheet.totals import series_of, with_totals_marked
from bayesgrade_xl.spreadsheet.grid import column_letters

_SIDE_HEADING = re.compile(
    r"(?i)(?:(?:min|max)(?:imum)?|cut-? ?offs?|from|to|at least|low(?:er|est)?|high(?:er|est)?"
    r"|upper|bound(?:ary)?|threshold|weight(?:s|ing)?|percent(?:age)?|score|points|value|gpa"
    r"|count|of|grade|[ %.()])+"
)


def find(table: Table) -> Layout:
    """Return the layout of any sheet that has a column to say who each student is."""
    if not table.has_identity and not table.headings[0] and any(table.headings):
        # A first column without a heading holds the names, unless it holds numbers.
        below = table.grid.rows[table.header.row + 1 :][:20]
        names = [row[0] for row in below if row[0]]
        if names and all(table.number(name) is None for name in names):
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
        if not is_margin and (
            points_in(text, table.notation) is not None or not is_detail(heading)
        ):
            found.append(_column(table, at, text))
    return with_totals_marked(table, _without_side_tables(table, found), is_whole_sheet=not known)


def _without_side_tables(table: Table, columns: list[Column]) -> list[Column]:
    """Leave out a grading scale or a list of weights that stands beside the gradebook.

    One of its numbers may happen to be in the row of points possible, and so look like an item's.
    """
    if table.rows.points is None:
        return columns
    points = table.grid.rows[table.rows.points]
    labels = {
        each.position
        for each in columns
        if each.role is Role.OPTIONAL and each.points is None and points[each.position].strip()
    }
    kept = []
    for column in columns:
        at, is_headed = column.position, bool(table.headings[column.position].strip())
        if column.points is not None and (not is_headed or _SIDE_HEADING.fullmatch(column.name)):
            is_apart = _follows_a_gap(table, at)
            if at - 1 in labels or (is_apart and not labels.isdisjoint((at + 1, at + 2))):
                labels.add(at)
                continue
            if is_apart and not is_headed:
                column = column._replace(role=Role.OPTIONAL, doubt="has no heading")
        kept.append(column)
    return kept


def _follows_a_gap(table: Table, at: int) -> bool:
    return not table.headings[at - 1].strip() and not any(table.texts(at - 1, 50))


def with_blank_points_marked(columns: Sequence[Column]) -> list[Column]:
    """Mark the columns that seem to be items without points, so that none drops out unnoticed."""
    items = [each for each in columns if each.role is Role.ASSIGNMENT and each.points is not None]
    series = {series_of(each.name) for each in items} - {()}

    def checked(column: Column) -> Column:
        is_bare = column.role is Role.OPTIONAL and column.points is None
        if not (is_bare and column.holds == "numbers" and items):
            return column
        if series_of(column.name) in series or is_kind_of_work(" ".join(series_of(column.name))):
            return column._replace(role=Role.ASSIGNMENT)
        if items[0].position < column.position < items[-1].position:
            return column._replace(doubt="stands among the items, but has no points possible")
        return column

    return list(map(checked, columns))


def _is_remarks(table: Table, at: int) -> bool:
    """Say whether a column is like `HW 1 comments`, which a pattern such as `HW *` cannot mean."""
    if not re.search(
        r"(?i)\w\W+(?:comments?|remarks)$|\d\W+(?:notes?|feedback)$", table.headings[at]
    ):
        return False
    return all(table.number(text) is None for text in table.texts(at, 50))


def _points_row_is_best_scores(table: Table) -> bool:
    """Say whether the row taken for points, such as `Maximum`, stands below the class."""
    rows = table.rows
    return "points" not in rows.labelled and any(
        at < (rows.points or 0) for at in rows.students[:1]
    )


def _column(table: Table, at: int, text: str) -> Column:
    """Make the column at a position. `text` is its cell in the row of points possible."""
    name, in_heading = split_heading(" ".join(table.headings[at].split()))
    name = name or f"Column {column_letters(at)}"
    points = points_in(text, table.notation)
    if in_heading and (not text or _points_row_is_best_scores(table)):
        points = table.number(in_heading)
    role = Role.OPTIONAL if points is None else Role.ASSIGNMENT
    if "read only" in text.lower() or (points is None and not text and _is_remarks(table, at)):
        role = Role.SUMMARY
    elif points is None and any(map(str.isalnum, text)):
        # Scores under points that cannot be read must not drop out of the grade.
        has_scores = any(table.number(each) is not None for each in table.texts(at, 50))
        role = Role.ASSIGNMENT if has_scores or text.startswith("#") else role
    kinds = table.rows.labelled.get("category")
    group = table.grid.rows[kinds[0]][at].strip() if kinds else table.header.groups[at]
    return table.column(at, name, points, role)._replace(group=group or None)
