"""Judges a column by its own numbers: a running number, a code, a maximum, or scores."""

from bayesgrade_xl.gradebook.plain_sheet import heading_words as words
from bayesgrade_xl.gradebook.plain_sheet.columns.judged import Judged
from bayesgrade_xl.gradebook.plain_sheet.identity import is_detail
from bayesgrade_xl.gradebook.plain_sheet.labels import is_kind_of_work
from bayesgrade_xl.policy.roles import FRACTIONS, IGNORE

_SMALLEST_CODE = 1000
_FEWEST_POINTS_FOR_FRACTIONS = 10


def leave_out_facts(sheet: Judged) -> None:
    """Leave out the columns that number the rows, or hold codes or another column's points."""
    numeric = [at for at in sheet.open() if sheet.scores.has_numbers(at)]
    is_roster = all(is_detail(sheet.columns[at].name) for at in numeric)
    size, has_points = len(sheet.table.rows.students), sheet.has_points
    for at in numeric:
        column, numbers = sheet.columns[at], sheet.numbers(at)
        is_level = len(set(numbers) - {0}) == 1
        if words.is_a_maximum(column.name) and is_level and at - 1 in sheet.columns:
            _give_points(sheet, at - 1, max(numbers))
            sheet.leave_out(at, f"it gives the points possible of {sheet.names([at - 1])}")
        elif column.points is None and column.hinted_points is None and not sheet.is_in_series(at):
            are_whole = all(each.is_integer() and each >= 0 for each in numbers)
            if are_whole and len(set(numbers)) == len(numbers) > 4 and max(numbers) <= size:
                sheet.leave_out(at, "it numbers the students")
            elif are_whole and min(numbers) >= _SMALLEST_CODE:
                sheet.leave_out(at, "it holds codes, far above any score")
            elif is_detail(column.name) and (has_points or is_roster):
                sheet.leave_out(at, "it is about the student, and has no points")


def _give_points(sheet: Judged, at: int, points: float) -> None:
    if sheet.columns[at].points is None and max(sheet.numbers(at), default=0) <= 1.5 * points:
        sheet.take_for_item(at, points)


def ask_about_codes(sheet: Judged) -> None:
    """Ask about each column without points that looks like a fact about the student."""
    parts = {at for each in sheet.derivations.values() for at in each.parts}
    work = sheet.work()
    for at in (at for at in sheet.open() if at not in parts and sheet.columns[at].points is None):
        if sheet.scores.has_numbers(at) and (evidence := _unlike_scores(sheet, at, work)):
            sheet.ask(at, IGNORE, evidence, "unused")


def _unlike_scores(sheet: Judged, at: int, work: list[int]) -> str:
    column, numbers = sheet.columns[at], sheet.numbers(at)
    if column.hinted_points or column.stated_weight or sheet.is_in_series(at):
        return ""
    if is_detail(column.name) or at < max(sheet.table.identity.values()) < max(sheet.columns):
        return "it stands with the facts about the student, and has no points"
    if is_kind_of_work(column.name) or sheet.scores.is_percent(at):
        return ""
    values = len(set(numbers))
    if min(numbers) > max(100, 0.5 * max(numbers)) and values < 9:
        return "its numbers are like those of rooms or classes, and not like scores"
    if work[:1] == [at] and values <= min(len(numbers) / 2, 4) and min(numbers) > 0:
        return "it has only a few values, like a group's number"
    if values == 1 < len(numbers) and at - 1 in work:
        return f"it is the same for everyone, so may be the points of {sheet.names([at - 1])}"
    return ""


def ask_about_points(sheet: Judged) -> None:
    """Ask about scores that seem to be fractions, and about numbers that stand beside the items."""
    work, has_points = sheet.work(), sheet.has_points
    items = [at for at in work if sheet.columns[at].points or sheet.scores.is_percent(at)]
    parts = {at for each in sheet.derivations.values() for at in each.parts}
    for at in set(sheet.open()) & set(work):
        column, numbers = sheet.columns[at], sheet.numbers(at)
        are_fractions = len(numbers) > 1 and max(numbers) <= 1.1 and any(x % 1 for x in numbers)
        is_amid_percentages = at not in items and 2 * len(items) >= len(work)
        if are_fractions and (column.points or 0) >= _FEWEST_POINTS_FOR_FRACTIONS:
            evidence = f"no score is over 1, though it is out of {column.points:g}"
            sheet.ask(at, FRACTIONS, evidence, "scale")
        elif column.points is None and (has_points or is_amid_percentages):
            is_among_items = bool(items) and items[0] < at < items[-1]
            if at in parts or is_among_items or _is_marked_as_work(sheet, at):
                sheet.take_for_item(at, None)
            else:
                evidence = "it has no points possible, and stands apart from the items"
                sheet.ask(at, IGNORE, evidence, "unused")


def _is_marked_as_work(sheet: Judged, at: int) -> bool:
    column = sheet.columns[at]
    is_named = is_kind_of_work(column.name) or words.says_optional(column.name)
    return bool(is_named or sheet.is_in_series(at) or column.hinted_points or column.stated_weight)
