"""Puts a live workbook together: the gradebook, the Policy sheet and the hidden working."""

from collections.abc import Mapping, Sequence

from bayesgrade_xl import headings
from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.grading import Results
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.plan.finding import Finder
from bayesgrade_xl.writeback.columns import Added, result_columns
from bayesgrade_xl.writeback.live import refusals, status
from bayesgrade_xl.writeback.live.blank import without_students
from bayesgrade_xl.writeback.live.course import TO_CHECK, grade_row
from bayesgrade_xl.writeback.live.form import Form
from bayesgrade_xl.writeback.live.formulas import Steps, Tables
from bayesgrade_xl.writeback.live.policy_sheet import STATUS_LOOK, WIDTHS, write_policy
from bayesgrade_xl.writeback.live.posterior import Rule
from bayesgrade_xl.writeback.live.roster import Roster
from bayesgrade_xl.writeback.live.scores import read_scores
from bayesgrade_xl.writeback.xlsx.book import LIVE_POLICY, Book
from bayesgrade_xl.writeback.xlsx.cells import Area, Formula, Value, address, on_sheet
from bayesgrade_xl.writeback.xlsx.converting import as_workbook, unused_name, what_is_lost
from bayesgrade_xl.writeback.xlsx.extending import Extension
from bayesgrade_xl.writeback.xlsx.package import Element
from bayesgrade_xl.writeback.xlsx.styles import highlight_where

CHECK = "Bayes Check"

_OUR_SHEETS = {
    LIVE_POLICY: "Policy",
    "Bayesgrade_Working": "Bayes Working",
    "Bayesgrade_Tables": "Bayes Tables",
    "Bayesgrade_Test": "Bayes Test",
}
"""By the defined name through which a later export finds each again."""
_ROWS_TO_INSERT = 50
_NOT_LIVE = (headings.LOW, headings.HIGH)


def live_workbook(results: Results, spare_rows: int, *, blank: bool) -> tuple[Book, list[str]]:
    """Return the workbook, and what the instructor should know about it."""
    plan, gradebook = results.plan, results.gradebook
    problems = list(refusals.beyond_formulas(plan, gradebook))
    gradebook = without_students(plan, gradebook) if blank else gradebook
    if problems := [*problems, *refusals.beyond_gradebook(plan, gradebook)]:
        raise refusals.WorkbookError(problems)
    sheet = gradebook.sheets[0]
    book, tab = as_workbook(sheet, plan.policy.sheet or "Grades", spare_rows)
    notices = [*what_is_lost(sheet.grid), *refusals.not_shown(plan)]
    if earlier := book.sheet_marked(LIVE_POLICY):
        notices.append(
            f"The sheet '{earlier}' was rewritten from the policy file, without its edits."
        )
    tabs = {
        mark: book.sheet_marked(mark) or unused_name(book, name)
        for mark, name in _OUR_SHEETS.items()
    }
    policy_tab, *hidden = tabs.values()
    columns = [each for each in result_columns(results) if each.heading not in _NOT_LIVE]
    names = [*(column.heading for column in columns), CHECK, status.ALL_WELL]
    extension = Extension(book, tab, sheet, names, spare_rows)
    rows = _rows_for_formulas(extension, spare_rows)

    steps = Steps(hidden[0], max([len(sheet.grid.rows), *rows]) + 1 + _ROWS_TO_INSERT)
    tables, test = Tables(hidden[1]), Steps(hidden[2], 1)
    form, rule = Form(policy_tab, WIDTHS), Rule.on(tables)
    roster = Roster(steps, tables, sheet, tab)
    settings = write_policy(form, plan, _points_cells(plan, gradebook, roster))
    scores = read_scores(steps, tables, plan, settings, roster, gradebook)
    decimals = {column.heading: column.decimals for column in columns}
    outcome = grade_row(steps, tables, rule, plan, settings, scores, decimals)

    *positions, status_at = extension.positions
    shown = [*(outcome.figures[column.heading] for column in columns), outcome.message]
    headed = {at for at, heading in enumerate(sheet.grid.rows[sheet.layout.header_row]) if heading}
    checks = [
        status.known_answers(test, tables, rule),
        (scores.needs_formats, "this program cannot tell 80% from 0.8. Type all scores as points."),
        status.columns_added(
            tables, roster, settings, sorted((headed | {*positions}) - {status_at}), status_at
        ),
        *status.policy_checks(tables, plan, settings, form),
        *status.roster_checks(
            steps, roster, dict(zip(positions, shown, strict=True)), outcome.message
        ),
    ]
    verdict = Formula(status.status_of(tables, checks), status.ALL_WELL)
    if problems := list(refusals.beyond_excel(plan, steps, tables)):
        raise refusals.WorkbookError(problems)

    _show(extension, columns, [steps.down(step) for step in shown], rows, verdict)
    notices += extension.finish(outside=1)
    form.rewrite(settings.status, verdict)
    frame = form.frame(book)
    _redden(book, frame.frame, settings.status, status.PROBLEM)
    form.add_to(book, frame)
    for working in (steps, tables, test):
        working.add_to(book)
    for mark, name in tabs.items():
        book.define(mark, on_sheet(name, "$A$1"))
    book.calculate_automatically()
    return book, notices


def _rows_for_formulas(extension: Extension, spare_rows: int) -> list[int]:
    """Return every row that a sort could move a student to, and the empty ones below."""
    sheet = extension.sheet
    layout, grid = sheet.layout, sheet.grid.rows
    students = set(layout.student_rows)
    last = max(students, default=len(grid) - 1)
    merges = [area for area in extension.worksheet.merges if area.right >= min(extension.positions)]

    def is_free(row: int) -> bool:
        texts = grid[row] if row < len(grid) else []
        is_marked = row == layout.points_row and layout.lms == "Canvas"
        is_taken = any(texts[at] for at in extension.positions if at < len(texts))
        is_merged = any(area.meets_rows(row, row) for area in merges)
        return not (is_marked or is_taken or is_merged or (row > last and any(texts)))

    candidates = range(layout.header_row + 1, last + 1 + spare_rows)
    return [row for row in candidates if row in students or is_free(row)]


def _points_cells(plan: Plan, gradebook: Gradebook, roster: Roster) -> dict[int, str]:
    """Return the gradebook's cell for each item whose points come from a number there."""
    sheet = gradebook.sheets[0]
    if (row := sheet.layout.points_row) is None:
        return {}
    overridden = Finder(plan.items, []).find(plan.policy.points, "")
    cells = {}
    for index, item in enumerate(plan.items):
        if item.column is not None and index not in overridden:
            at = gradebook.columns[item.column].position
            entry = read_entry(sheet.grid.rows[row][at], sheet.decimal_mark)
            if entry.amount == item.points > 0 and not entry.is_percent:
                cells[index] = f"{roster.points(row, at)}+0"
    return cells


def _show(
    extension: Extension,
    columns: Sequence[Added],
    sources: Sequence[str],
    rows: Sequence[int],
    verdict: Formula,
) -> None:
    """Fill the gradebook's columns. Each student's cells store their results, for previews."""
    sheet, worksheet = extension.sheet, extension.worksheet
    for number, (column, source) in enumerate(zip(columns, sources, strict=False)):
        formula = f'IFERROR(INDEX({source},ROW()),"")'
        extension.fill(number, _cells(sheet, rows, formula, column.values), column.decimals)
    formula = (
        f'IFERROR(INDEX({sources[-1]},ROW()),"{TO_CHECK}the status: this row is not covered.")'
    )
    extension.fill(len(columns), _cells(sheet, rows, formula, ()), None, 40, "left")
    header, (check_at, status_at) = sheet.layout.header_row, extension.positions[-2:]
    extension.fill(len(columns) + 1, {}, None, 45)
    book = worksheet.book
    worksheet.write(header, status_at, verdict, book.styles.of(STATUS_LOOK._replace(wrap=True)))
    _redden(book, worksheet.frame, Area(header, status_at, header, status_at), status.PROBLEM)
    _redden(book, worksheet.frame, Area(header + 1, check_at, max(rows), check_at), TO_CHECK)


def _cells(
    sheet: Sheet, rows: Sequence[int], formula: str, values: Sequence[float | str | None]
) -> Mapping[int, Value]:
    stored = dict(zip(sheet.rows, values, strict=False))
    return {row: Formula(formula, "" if stored.get(row) is None else stored[row]) for row in rows}


def _redden(book: Book, frame: Element, cells: Area, start: str) -> None:
    """Turn cells red while their text starts like this. An earlier export's rule goes."""
    test = f',{len(start)})="{start}"'
    for group in frame.findall("{*}conditionalFormatting"):
        if all((each.text or "").endswith(test) for each in group.findall("*/*") or [group]):
            frame.remove(group)
    formula = f"LEFT({address(cells.top, cells.left)}{test}"
    highlight_where(frame, str(cells), formula, book.styles.highlight("FFFFFF", "C00000"))
