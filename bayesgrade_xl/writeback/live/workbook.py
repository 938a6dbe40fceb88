"""Puts a live workbook together: the gradebook, the Policy sheet and the hidden working."""

from bayesgrade_xl import headings
from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.grading import Results
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.plan.finding import Finder
from bayesgrade_xl.writeback.columns import result_columns
from bayesgrade_xl.writeback.live import refusals, status
from bayesgrade_xl.writeback.live.blank import without_students
from bayesgrade_xl.writeback.live.columns import LiveColumns, redden
from bayesgrade_xl.writeback.live.course import grade_row
from bayesgrade_xl.writeback.live.form import Form
from bayesgrade_xl.writeback.live.formulas import Steps, Tables
from bayesgrade_xl.writeback.live.policy_sheet import WIDTHS, write_policy
from bayesgrade_xl.writeback.live.posterior import Rule
from bayesgrade_xl.writeback.live.roster import Roster
from bayesgrade_xl.writeback.live.scores import read_scores
from bayesgrade_xl.writeback.xlsx.book import LIVE_POLICY, Book
from bayesgrade_xl.writeback.xlsx.cells import on_sheet
from bayesgrade_xl.writeback.xlsx.converting import as_workbook, unused_name, what_is_lost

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
    visible = LiveColumns(book, tab, sheet, columns, spare_rows)

    steps = Steps(hidden[0], max([len(sheet.grid.rows), *visible.rows]) + 1 + _ROWS_TO_INSERT)
    tables, test = Tables(hidden[1]), Steps(hidden[2], 1)
    form, rule = Form(policy_tab, WIDTHS), Rule.on(tables)
    roster = Roster(steps, tables, sheet, tab)
    settings = write_policy(form, plan, _points_cells(plan, gradebook, roster))
    scores = read_scores(steps, tables, plan, settings, roster, gradebook)
    decimals = {column.heading: column.decimals for column in columns}
    outcome = grade_row(steps, tables, rule, plan, settings, scores, decimals)

    watcher = tables.watch("Inputs", [*map(roster.column, sorted(roster.used)), form.all_inputs])
    shown = [*(outcome.figures[column.heading] for column in columns), outcome.message]
    checks = [
        status.known_answers(test, tables, rule),
        (scores.needs_formats, "this program cannot tell 80% from 0.8. Type all scores as points."),
        status.columns_added(tables, roster, settings, visible.headed, visible.status),
        status.headings_retyped(tables, roster, plan, gradebook),
        *status.policy_checks(tables, plan, settings, form),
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
    if problems := list(refusals.beyond_excel(plan, steps, tables)):
        raise refusals.WorkbookError(problems)

    notices += visible.fill([steps.down(step) for step in shown], watcher, verdict)
    form.rewrite(settings.status, verdict)
    frame = form.frame(book)
    redden(book, frame.frame, settings.status, status.PROBLEM)
    form.add_to(book, frame)
    for working in (steps, tables, test):
        working.add_to(book)
    for mark, name in tabs.items():
        book.define(mark, on_sheet(name, "$A$1"))
    book.calculate_automatically()
    return book, notices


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
