"""Builds a Gradebook from files: the sheet, layout, students and cells of each, then all joined."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bayesgrade_xl.errors import (
    NOWHERE,
    GradebookError,
    Problem,
    did_you_mean,
    listed,
)
from bayesgrade_xl.files import Paths, as_paths
from bayesgrade_xl.gradebook.cells import Cells, student_cells
from bayesgrade_xl.gradebook.class_sheets import with_weights_beside
from bayesgrade_xl.gradebook.entries import is_failure
from bayesgrade_xl.gradebook.hidden import without_hidden
from bayesgrade_xl.gradebook.joining import join
from bayesgrade_xl.gradebook.model import Column, Companions, Gradebook, Layout, Role, Sheet
from bayesgrade_xl.gradebook.own_columns import (
    find_own_columns,
    headings_under,
    with_uploads_marked,
)
from bayesgrade_xl.gradebook.plain_sheet.columns.optional_work import with_optional_work_marked
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.gradebook.same_item import is_named, misspelt_names
from bayesgrade_xl.gradebook.sheets import LayoutFinders, choose_sheet
from bayesgrade_xl.gradebook.students import read_students
from bayesgrade_xl.gradebook.term_sheets import (
    in_term,
    known_by_name,
    missing_workbook,
    term_sheets,
)
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.roles import FRACTIONS, IGNORE
from bayesgrade_xl.questions import Question
from bayesgrade_xl.spreadsheet.reading import NoSuchSheetError, read_grids


def read_files(paths: Paths, policy: Policy, finders: LayoutFinders) -> Gradebook:
    """Read and join the files. One that none of the `finders` recognises is a plain sheet."""
    distinct = {os.path.realpath(path): path for path in as_paths(paths)}
    if not distinct:
        raise GradebookError.at(NOWHERE, "No gradebook was given.")
    parts = _read_all(list(distinct.values()), policy, finders)
    if problems := [*_missing_columns(parts, policy), *missing_workbook(parts, policy)]:
        raise GradebookError(problems)
    gradebook = parts[0] if len(parts) == 1 else join(parts, policy)
    about_joining = gradebook.questions if len(parts) > 1 else ()
    misspelt = map(str, misspelt_names(parts, policy))
    return replace(
        gradebook,
        warnings=(*gradebook.warnings, *misspelt),
        questions=(*(each for part in parts for each in part.questions), *about_joining),
        left_out=tuple(each for part in parts for each in part.left_out),
    )


def no_items(gradebook: Gradebook) -> GradebookError:
    """Return the error for a gradebook in which nothing counts."""
    problems = []
    for grid, layout, *_ in gradebook.sheets:
        shown = listed([text.strip()[:30] for text in grid.rows[layout.header_row] if text.strip()])
        taken = f"This row was taken for the headings: {shown}."
        problem = f"No column holds scores that count. {taken}"
        fix = (
            "If the headings are further down, delete the rows above them. Otherwise add the "
            "assignments, with a row of Points Possible."
        )
        problems.append(Problem(grid.place(layout.header_row), problem, fix))
    return GradebookError(problems)


def _read_all(paths: list[Path], policy: Policy, finders: LayoutFinders) -> list[Gradebook]:
    parts: list[Gradebook] = []
    problems: list[Problem] = []
    missing_sheets: list[Problem] = []
    for path in paths:
        try:
            if terms := term_sheets(path, policy, len(paths) == 1):
                own = [in_term(_read_file(path, policy, at, finders), terms[at]) for at in terms]
                parts += known_by_name(own)
                continue
            try:
                parts.append(_read_file(path, policy, policy.sheet, finders))
            except NoSuchSheetError as error:
                if len(paths) == 1:
                    raise
                missing_sheets += error.problems  # the name may be meant for another of the files
                parts.append(_read_file(path, policy, None, finders))
        except GradebookError as error:
            problems += error.problems
    # The policy's sheet is a fault only if none of the workbooks has it.
    if len(missing_sheets) >= sum(part.sheets[0].grid.sheet is not None for part in parts):
        problems += missing_sheets
    if problems:
        raise GradebookError(problems)
    return parts


def _missing_columns(parts: list[Gradebook], policy: Policy) -> Iterator[Problem]:
    """Find the headings that the policy names and no file has."""
    named = policy.columns.model_dump(exclude_none=True) if policy.columns else {}
    wanted = {policy.place("columns", key): heading for key, heading in named.items()}
    if policy.note_column:
        wanted[policy.place("note_column")] = policy.note_column
    headings: list[str] = []
    for grid, layout, *_ in (part.sheets[0] for part in parts):
        for row in reversed(grid.rows[max(layout.header_row - 1, 0) : layout.header_row + 1]):
            headings += filter(None, map(str.strip, row))
    for place, heading in wanted.items():
        if fold(heading) not in map(fold, headings):
            fix = did_you_mean(heading, headings) or f"The headings are: {listed(headings)}."
            yield Problem(place, f"No column is headed '{heading}'.", fix.strip())


def _read_file(path: Path, policy: Policy, sheet: str | None, finders: LayoutFinders) -> Gradebook:
    """Read the named sheet, or the only one that is a gradebook."""
    grids = list(read_grids(path, sheet, policy.encoding))
    ignored = set(map(fold, policy.ignore_sheets))
    grids = [each for each in grids if fold(each.sheet or "") not in ignored] or grids
    chosen = choose_sheet(grids, policy, finders)
    table, layout = chosen.table, _with_roles(chosen.table, chosen.layout)
    if sheet is not None:
        layout = with_weights_beside(layout, table)
    own = find_own_columns(table.grid, layout, headings_under(policy))
    layout, about_hidden = without_hidden(table, layout, own)
    headings, wanted = list(map(fold, table.headings)), fold(policy.note_column or "")
    note = headings.index(wanted) if wanted and wanted in headings else None
    columns = [each for each in layout.columns if each.position not in own]
    columns = [each for each in columns if each.position != note or each.role is Role.ASSIGNMENT]
    rows = student_cells(table, layout)
    students = read_students(table, layout, rows)
    cells = Cells(table, layout, rows, columns)
    if problems := [*_unread_points(table, layout, columns), *_repeated_columns(table, cells)]:
        raise GradebookError(problems)
    notes = None
    if note is not None:
        notes = tuple("" if is_failure(row[note]) else row[note].strip() for row in rows)
    return Gradebook(
        (Sheet(table.grid, layout, layout.student_rows, table.notation.mark, own),),
        students,
        tuple(cells.columns),
        tuple(cells.entries),
        cells.codes,
        cells.minutes_late,
        notes,
        tuple(map(str, table.warnings)),
        questions=(*chosen.questions, *_about_rows(table), *about_hidden),
        left_out=(*chosen.left_out, *(each for _, each in sorted(table.rows.left_out.items()))),
    )


def _with_roles(table: Table, layout: Layout) -> Layout:
    """Follow the policy's `roles`, and mark the work that not everyone may have to do."""
    columns, companions = [], dict(layout.companions)
    for column in with_optional_work_marked(table, with_uploads_marked(layout.columns)):
        roles = (role for name, role in table.policy.roles.items() if is_named(column, [name]))
        if (role := next(roles, IGNORE)) == FRACTIONS:
            own = companions.get(column.position, Companions())
            companions[column.position] = own._replace(full_mark=1)
        is_work = role != IGNORE
        columns.append(column._replace(role=Role.ASSIGNMENT, doubt=None) if is_work else column)
    return layout._replace(columns=tuple(columns), companions=companions)


def _about_rows(table: Table) -> tuple[Question, ...]:
    rows = table.rows
    known = {at for each in rows.labelled.values() for at in each} - rows.left_out.keys()
    cases = {fold(x.subject): x for at, x in sorted(rows.doubts.items()) if at not in known}
    text = "Is this row a student's?" if len(cases) == 1 else "Are these rows students'?"
    return (Question("row", text, tuple(cases.values())),) if cases else ()


def _unread_points(table: Table, layout: Layout, columns: list[Column]) -> Iterator[Problem]:
    if layout.points_row is None:
        return
    settled = [*table.policy.points, *table.policy.ignore]
    for column in columns:
        text = table.grid.rows[layout.points_row][column.position].strip()
        is_unread = column.role is Role.ASSIGNMENT and column.points is None and text
        if is_unread and not is_named(column, settled):
            entry = table.notation.read(text)
            cell = table.grid.place(layout.points_row, column.position)
            yield Problem(
                cell.reading(f"{cell} (points for {column.name})"),
                entry.problem or f"'{text[:60]}' is not a number of points.",
                entry.fix or "Correct the cell, or give the item 'points' in the policy.",
            )


def _repeated_columns(table: Table, cells: Cells) -> Iterator[Problem]:
    """Find a column that was pasted twice. Items that merely share a name both count."""
    first: dict[str, int] = {}
    for at, column in enumerate(cells.columns):
        other = first.setdefault(fold(column.heading), at)
        if other == at or column.role is Role.SUMMARY or not column.heading:
            continue
        if column.holds in ("nothing", "text") or is_named(column, table.policy.ignore):
            continue
        place = table.grid.place(table.header.row, column.position)
        codes = cells.codes[:, at]
        if (codes == cells.codes[:, other]).all() and (codes != codes[0]).any():
            problem = f"Repeats the column '{column.name}', with the same scores."
            yield Problem(place, problem, "Delete one of the two, or rename it if both count.")
        else:
            problem = f"Two columns are called '{column.name}'. Both count."
            table.warnings.append(Problem(place, problem))
