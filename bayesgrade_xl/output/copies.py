"""The gradebook's copy, in the gradebook's own format wherever that loses nothing."""

from collections.abc import Iterator, Sequence

from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.grading import Results
from bayesgrade_xl.lms import lms_of
from bayesgrade_xl.names import fold
from bayesgrade_xl.output.columns import NewColumn, cell_texts, place_columns, result_columns
from bayesgrade_xl.progress import Notify
from bayesgrade_xl.spreadsheet.delimited import as_text, delimited


def course_copies(
    results: Results, xlsx: bool, notify: Notify | None
) -> Iterator[tuple[str, bytes]]:
    """Yield the name and contents of each copy that a graded class needs."""
    unwritten = set(range(len(results.students)))
    for name, data, students in _with_term_sheets(results, notify):
        yield name, data
        unwritten -= students
    for sheet in results.gradebook.sheets:
        # A further file is copied only for the sake of students whom the earlier ones lack.
        if found := {student for student in unwritten if sheet.rows[student] >= 0}:
            columns = result_columns(results)
            yield copy_with(sheet, columns, notify)
            if xlsx and sheet.grid.format == "csv":
                yield copy_with(sheet, columns, xlsx=True)
            unwritten -= found


def _with_term_sheets(
    results: Results, notify: Notify | None
) -> Iterator[tuple[str, bytes, set[int]]]:
    """Yield the copy of each workbook that has terms' sheets, and the students who are in it.

    Each sheet gets the course's columns and its own term's. For one term, its sheet alone does.
    """
    gradebook, plan = results.gradebook, results.plan
    by_sheet = {fold(term.sheet): name for name, term in plan.policy.terms.items() if term.sheet}
    for path in dict.fromkeys(each.grid.path for each in gradebook.sheets):
        sheets = [each for each in gradebook.sheets if each.grid.path == path]
        terms = [by_sheet.get(fold(each.grid.sheet or "")) for each in sheets]
        if not any(terms):
            continue
        pairs = list(zip(sheets, terms, strict=True))
        if plan.term is not None:
            pairs = [pair for pair in pairs if pair[1] == plan.reported[0].name] or pairs[-1:]
        others = set(by_sheet.values())
        own = [(sheet, result_columns(results, without=others - {term})) for sheet, term in pairs]
        name, data = _with_each(own, notify)
        yield name, data, {at for each in sheets for at, row in enumerate(each.rows) if row >= 0}


def copy_of_classes(
    classes: Sequence[Results], notify: Notify | None
) -> Iterator[tuple[str, bytes]]:
    """Yield the one copy of a workbook, in which each class's sheet has its columns."""
    if len(classes) == 1:
        yield from course_copies(classes[0], False, notify)
    else:
        yield _with_each([(x.gradebook.sheets[0], result_columns(x)) for x in classes], notify)


def _with_each(
    sheets: Sequence[tuple[Sheet, list[NewColumn]]], notify: Notify | None
) -> tuple[str, bytes]:
    name, data = "", b""
    for sheet, columns in sheets:
        so_far = sheet.grid._replace(data=data, format="xlsx") if data else sheet.grid
        name, data = copy_with(sheet._replace(grid=so_far), columns, notify)
    return name, data


def copy_with(
    sheet: Sheet, columns: Sequence[NewColumn], notify: Notify | None = None, xlsx: bool = False
) -> tuple[str, bytes]:
    """Return the copy's name and contents. `xlsx` makes a workbook of a text file too."""
    if sheet.grid.format == "csv" and not xlsx:
        return sheet.grid.path.name, _csv_with(sheet, columns)
    # This imports openpyxl, which the copy of a text file should not wait for.
    from bayesgrade_xl.output.workbook_columns import workbook_with

    return workbook_with(sheet, columns, notify)


def _csv_with(sheet: Sheet, columns: Sequence[NewColumn]) -> bytes:
    """Return the file with the columns in it, in its own separator, decimal mark and encoding."""
    grid, layout = sheet.grid, sheet.layout
    positions, left_over = place_columns(sheet, [column.heading for column in columns])
    # A student who is not in this file has row -1, so one spare row at the end takes their cells.
    added: list[Sequence[str]] = [[""] * len(columns)] * (len(grid.rows) + 1)
    texts = zip(*(cell_texts(column, sheet.decimal_mark) for column in columns), strict=True)
    for row, cells in zip(sheet.rows, texts, strict=True):
        added[row] = cells
    added[layout.header_row] = [as_text(column.heading) for column in columns]
    if (mark := lms_of(sheet).read_only_mark) and layout.points_row is not None:
        # The LMS's import then passes over them, and makes no assignments that would count.
        added[layout.points_row] = [mark] * len(columns)
    rows = ([*row, *cells] for row, cells in zip(grid.rows, added, strict=False))
    if sheet.own_columns:
        width = len(grid.rows[0])
        source = {at: at for at in range(width) if at not in left_over}
        source |= {at: width + number for number, at in enumerate(positions)}
        order = [source[at] for at in sorted(source)]
        rows = ([row[at] for at in order] for row in rows)
    return delimited(rows, grid.dialect)
