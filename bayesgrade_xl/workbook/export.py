"""Puts a live workbook together: the gradebook, the Policy sheet and the hidden working."""

from bayesgrade_xl import headings
from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.errors import NOWHERE
from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.grading import Results
from bayesgrade_xl.output.as_workbook import as_workbook, what_is_lost
from bayesgrade_xl.output.columns import result_columns
from bayesgrade_xl.output.live_sheets import PROBLEM, support_of
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.workbook import refusals, status
from bayesgrade_xl.workbook.duplicates import empty_borrowed_grades
from bayesgrade_xl.workbook.form import Form
from bayesgrade_xl.workbook.grading import grade_row
from bayesgrade_xl.workbook.hidden_sheets import Steps, Tables
from bayesgrade_xl.workbook.overrides import read_override
from bayesgrade_xl.workbook.policy_edits import record_policy, refuse_forgotten_edits
from bayesgrade_xl.workbook.policy_sheet import WIDTHS, write_policy
from bayesgrade_xl.workbook.posterior import Quadrature
from bayesgrade_xl.workbook.result_columns import LiveColumns, redden
from bayesgrade_xl.workbook.roster import Roster
from bayesgrade_xl.workbook.scores import read_scores
from bayesgrade_xl.workbook.students import find_students
from bayesgrade_xl.workbook.without_students import without_students
from bayesgrade_xl.workbook.working import Working

_ROWS_TO_INSERT = 50
_NOT_LIVE = (headings.LOW, headings.HIGH)


def live_workbook(results: Results, spare_rows: int, *, blank: bool) -> tuple[Book, list[str]]:
    """Return the workbook, and what the instructor should know about it."""
    plan, gradebook = results.plan, results.gradebook
    problems = list(refusals.beyond_formulas(plan, gradebook))
    problems += () if blank else refusals.beyond_decisions(results)
    gradebook = without_students(plan, gradebook) if blank else gradebook
    if problems := [*problems, *refusals.beyond_gradebook(plan, gradebook)]:
        raise refusals.WorkbookError(problems)
    sheet = gradebook.sheets[0]
    book, tab = as_workbook(sheet, plan.policy.sheet or "Grades", spare_rows)
    notices = [*what_is_lost(sheet.grid), *refusals.not_shown(plan)]
    notices += [*refuse_forgotten_edits(plan, sheet), *empty_borrowed_grades(book, tab)]
    support = support_of(book, tab).named(book, tab)
    columns = [each for each in result_columns(results) if each.heading not in _NOT_LIVE]
    visible = LiveColumns(book, tab, sheet, columns, spare_rows)
    if problems := list(visible.typed_over()):
        raise refusals.WorkbookError(problems)

    steps = Steps(support.working, max([len(sheet.grid.rows), *visible.rows]) + 1 + _ROWS_TO_INSERT)
    tables, test = Tables(support.tables), Steps(support.test, 1)
    form, quadrature = Form(support.policy, WIDTHS), Quadrature.on(tables)
    roster = Roster(steps, sheet, tab)
    scored = (gradebook.columns[item.column] for item in plan.items if item.column is not None)
    students = find_students(steps, tables, roster, [column.position for column in scored])
    settings = write_policy(form, plan, _points_cells(plan, gradebook, roster))
    record_policy(form, tables)
    working = Working(plan, settings, steps, tables)
    scores = read_scores(working, roster, gradebook)
    override = read_override(working, results, roster)
    decimals = {column.heading: column.decimals for column in columns}
    outcome = grade_row(working, quadrature, students, scores, override, decimals)

    watcher = tables.watch("Inputs", [*map(roster.column, sorted(roster.used)), form.all_settings])
    shown = [*(outcome.figures[column.heading] for column in columns), outcome.message]
    checks = [
        status.known_answers(test, tables, quadrature),
        (scores.needs_formats, "this program cannot tell 80% from 0.8. Type all scores as points."),
        status.columns_added(working, roster, visible.headed, visible.status),
        status.headings_retyped(working, roster, gradebook),
        *status.policy_checks(working, form),
        *status.roster_checks(
            steps, roster, dict(zip(visible.positions, shown, strict=True)), outcome.message
        ),
    ]
    watched = [
        watcher,
        *status.header_around(roster, visible.status),
        *map(roster.column, visible.positions),
    ]
    verdict = status.status_of(tables, checks, watched)
    own_verdict = status.unless_copied(tables, roster, verdict, visible.status)
    if problems := list(refusals.beyond_excel(working)):
        raise refusals.WorkbookError(problems)

    notices += visible.fill([steps.down(step) for step in shown], watcher, own_verdict)
    form.rewrite(settings.status, verdict)
    frame = form.frame(book)
    redden(book, frame, settings.status, PROBLEM)
    form.add_to(book, frame)
    for hidden in (steps, tables, test):
        hidden.add_to(book)
    support.mark(book)
    book.calculate_automatically()
    return book, notices


def _points_cells(plan: Plan, gradebook: Gradebook, roster: Roster) -> dict[int, str]:
    """Return the gradebook's cell for each item whose points come from a number there."""
    sheet = gradebook.sheets[0]
    if (row := sheet.layout.points_row) is None:
        return {}
    overridden = Finder(plan.items).find(plan.policy.points, NOWHERE)
    cells = {}
    for index, item in enumerate(plan.items):
        if item.column is not None and index not in overridden:
            at = gradebook.columns[item.column].position
            entry = read_entry(sheet.grid.rows[row][at], sheet.decimal_mark)
            if entry.amount == item.points > 0 and not entry.is_percent:
                cells[index] = f"{roster.points(row, at)}+0"
    return cells
