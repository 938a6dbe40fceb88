"""A plain gradebook: a header row, a row for each student, and usually a row of points."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.gradebook.entries import as_fraction
from bayesgrade_xl.gradebook.model import Column, Doubt, Layout, Role
from bayesgrade_xl.gradebook.own_columns import (
    find_own_columns,
    headings_under,
    with_uploads_marked,
)
from bayesgrade_xl.gradebook.plain_sheet.columns.roles import Findings, find_roles
from bayesgrade_xl.gradebook.plain_sheet.heading_words import series_of, unnumbered, words_of
from bayesgrade_xl.gradebook.plain_sheet.identity import is_detail
from bayesgrade_xl.gradebook.plain_sheet.labels import is_kind_of_work
from bayesgrade_xl.gradebook.plain_sheet.stated import (
    are_weights,
    in_brackets,
    listed_weights,
    points_in,
    split_heading,
    without_figures,
)
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.roles import IGNORE
from bayesgrade_xl.spreadsheet.grid import column_letters

# A pattern such as `HW *` cannot mean `HW 1 comments`.
_REMARKS = re.compile(r"(?i)\w\W+(?:comments?|remarks)$|\d\W+(?:notes?|feedback)$")
_TWO_NAMES = re.compile(r"[^\W\d_][^\d]*[ ,][^\d]*[^\W\d_]")


def find(table: Table, lms: str = "plain", known: Collection[int] = ()) -> Layout:
    """Return the layout of any sheet that has a column to say who each student is."""
    columns = _columns(table, known)
    _refuse_sideways(table, columns)
    columns, derivations, total = _judged(table, columns, is_whole_sheet=True)
    names = {(row, at) for row in table.rows.students[:200] for at in table.identity.values()}
    names |= {(row, at) for row in table.rows.students[-200:] for at in table.identity.values()}
    weights = listed_weights(table.grid.rows, table.notation, names)
    return table.layout(lms, columns)._replace(
        is_teachers=True, derivations=derivations, total=total, listed_weights=weights
    )


def other_columns(table: Table, known: Collection[int] = ()) -> list[Column]:
    """Read the columns that no layout accounts for, such as those added to an export by hand."""
    columns = [x for x in _columns(table, known) if x.points is not None or not is_detail(x.name)]
    return _judged(table, columns, is_whole_sheet=not known).columns


def _judged(table: Table, columns: list[Column], is_whole_sheet: bool) -> Findings:
    """Find the roles of all but our own columns, which are neither work nor a teacher's total."""
    layout = Layout("", table.header.row, table.rows.students, {}, with_uploads_marked(columns))
    own = find_own_columns(table.grid, layout, headings_under(table.policy))
    ours = [x for x in layout.columns if x.position in own or x.role is Role.SUMMARY]
    found = find_roles(table, [x for x in layout.columns if x not in ours], is_whole_sheet)
    uses = Counter(fold(each.heading) for each in columns)

    def told_apart(column: Column) -> Column:
        """Let a policy set aside a copy of an item, without the item of the same heading."""
        if uses[fold(column.heading)] < 2 or not (column.doubt or column.evidence):
            return column
        name = f"{column.name} in column {column_letters(column.position)}"
        return column._replace(name=name, heading=name) if column.heading else column

    return found._replace(columns=[*map(told_apart, found.columns), *ours])


def _columns(table: Table, known: Collection[int]) -> list[Column]:
    weights = _weights_in_rows(table)  # Sorting the rows may show that `Email` is an item.
    taken = {*known, *table.identity.values()}
    found = []
    for at, heading in enumerate(table.headings):
        if at not in taken and (heading or any(table.texts(at))):
            column = _column(table, at)
            column = column._replace(stated_weight=weights.get(at, column.stated_weight))
            has_numbers = table.any_number(table.grid.rows[row][at] for row in table.sample)
            if column.points is not None or has_numbers or not is_detail(heading):
                found.append(column)
    return _without_side_tables(table, _with_weights_in_brackets(table, found))


def _with_weights_in_brackets(table: Table, columns: list[Column]) -> list[Column]:
    """Take numbers in brackets for weights if they add up to 1, or to 100 beside the points."""
    numbers = {x.position: table.number(in_brackets(x.name)) for x in columns}
    found = {at: each for at, each in numbers.items() if each is not None}
    if not are_weights(list(found.values())) or any(each.stated_weight for each in columns):
        return columns
    scale, marked = (
        100 if max(found.values()) <= 1 else 1,
        [x for x in columns if x.position in found],
    )
    in_percent = all(any("%" in text for text in table.texts(x.position, 20)) for x in marked)
    if (
        scale == 1
        and not in_percent
        and not all(x.points not in (None, found[x.position]) for x in marked)
    ):
        return columns
    return [
        each._replace(stated_weight=round(scale * found[each.position], 9), hinted_points=None)
        if each in marked
        else each
        for each in columns
    ]


def _refuse_sideways(table: Table, columns: Sequence[Column]) -> None:
    """Refuse a sheet whose rows are named like work, and whose columns like people."""
    labels = [table.rows.label(at) for at in table.sample]
    of_work = [each for each in labels if is_kind_of_work(unnumbered(each))]
    numbered = {series_of(each) for each in labels if " " in each} - {()}
    people = [x for x in columns if _TWO_NAMES.fullmatch(x.heading) and x.heading.istitle()]
    people = [x for x in people if not any(map(is_kind_of_work, words_of(x.name)))]
    has_work = 2 * len(of_work) > len(labels) or 1 < len(numbered) < len(labels) / 1.5
    if has_work and 2 * len(people) > len(columns):
        raise GradebookError.at(
            table.grid.place(table.header.row),
            "The students seem to run across the top, with the work down the side.",
            "Give each student a row: copy the table, and paste it with Paste Special, Transpose.",
        )


def _weights_in_rows(table: Table) -> Mapping[int, float]:
    """Return the percentages in the row of weights, by column."""
    rows = table.rows.labelled.get("weight")
    figures = [text if "%" in text else "" for text in table.header.figures]
    texts = table.grid.rows[rows[0]] if rows else figures
    numbers = ((at, table.number(text)) for at, text in enumerate(texts))
    found = {at: each for at, each in numbers if each is not None}
    are_fractions = max(found.values(), default=0) <= 1 and not any("%" in each for each in texts)
    if not rows and set(found.values()) == {100}:
        return {}
    return {at: round(each * (100 if are_fractions else 1), 9) for at, each in found.items()}


def _without_side_tables(table: Table, columns: list[Column]) -> list[Column]:
    """Leave out a grading scale or a list of weights that stands beside the gradebook.

    One of its numbers may happen to be in the row of points possible, and so look like an item's.
    """
    if table.rows.points is None:
        return columns
    points = table.grid.rows[table.rows.points]
    bare = (each for each in columns if each.role is Role.OPTIONAL and each.points is None)
    labels = {each.position for each in bare if points[each.position].strip()}
    gaps = set(range(len(points))) - {each.position for each in columns}
    kept = []
    for column in columns:
        at = column.position
        is_apart = at - 1 in gaps and at - 1 not in table.identity.values()
        is_beside = at - 1 in labels and at - 2 in gaps - set(table.identity.values())
        if column.points is not None and (is_beside or (is_apart and at + 1 in labels)):
            evidence = "it is part of a table beside the class"
            column = column._replace(role=Role.SUMMARY, evidence=evidence)
        elif column.points is not None and is_apart and not table.headings[at].strip():
            column = column._replace(role=Role.OPTIONAL, doubt=Doubt(IGNORE, "it has no heading"))
        kept.append(column)
    return kept


def _column(table: Table, at: int) -> Column:
    """Make the column at a position, with all that the sheet states of it."""
    rows, heading = table.rows, split_heading(" ".join(table.headings[at].split()))
    text = "" if rows.points is None else " ".join(table.grid.rows[rows.points][at].split())
    texts = [table.grid.rows[row][at] for row in table.sample]
    points = points_in(text, table.notation)
    # Below the class, a row such as `Maximum` holds the best scores, so the heading knows better.
    is_below = any(first < (rows.points or 0) for first in rows.students[:1])
    if heading.points and (not text or (is_below and "points" not in rows.labelled)):
        points = table.number(heading.points)
    hinted = table.number(heading.hinted_points)
    if points is None and not text:
        figure = (
            points_in(table.header.figures[at], table.notation) if table.header.figures else None
        )
        best = max(filter(None, map(table.number, texts)), default=0)
        points = figure if figure and (not best or figure / 2 <= best <= 1.2 * figure) else None
        points, hinted = points or _out_of(table, texts), hinted or figure
    role = Role.OPTIONAL if points is None else Role.ASSIGNMENT
    is_remarks = points is None and not text and _REMARKS.search(table.headings[at])
    if "read only" in text.lower() or (is_remarks and not table.any_number(texts)):
        role = Role.SUMMARY
    elif points is None and any(map(str.isalnum, text)):
        # Scores under points that cannot be read must not drop out of the grade.
        role = Role.ASSIGNMENT if table.any_number(texts) or text.startswith("#") else role
    kinds = rows.labelled.get("category")
    group = table.grid.rows[kinds[0]][at].strip() if kinds else table.header.groups[at]
    return table.column(at, heading.name or f"Column {column_letters(at)}", points, role)._replace(
        group=without_figures(group) or None,
        group_weight=table.number(split_heading(group).weight),
        stated_weight=table.number(heading.weight),
        hinted_points=hinted if points is None else None,
    )


def _out_of(table: Table, texts: Sequence[str]) -> float | None:
    """Return the 20 of scores like `18/20`, if most cells agree on it."""
    possible = [found[1] for text in texts if (found := as_fraction(text, table.notation))]
    usual = max(sorted(set(possible)), key=possible.count, default=None)
    is_most = (
        2 * possible.count(usual or 0)
        > len(possible) + sum(map(bool, map(table.number, texts))) / 2
    )
    return usual if is_most else None
