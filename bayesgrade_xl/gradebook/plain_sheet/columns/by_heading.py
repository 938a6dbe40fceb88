"""Judges a column that is named like a total, though no formula or arithmetic explains it."""

from bayesgrade_xl.gradebook.model import Column
from bayesgrade_xl.gradebook.plain_sheet import heading_words as words
from bayesgrade_xl.gradebook.plain_sheet.columns.computed import in_series
from bayesgrade_xl.gradebook.plain_sheet.columns.judged import Judged
from bayesgrade_xl.gradebook.plain_sheet.labels import is_kind_of_work
from bayesgrade_xl.policy.roles import COUNT, IGNORE

_SAYS_SO = "its heading says that it is a total"


def by_heading(sheet: Judged, at: int) -> None:
    """Leave the column out if its heading is plain, and ask if its heading only hints."""
    column, name = sheet.columns[at], sheet.columns[at].name
    is_of_course, is_a_sum = words.may_be_course_total(name), words.may_sum_up(name)
    if not (is_of_course or is_a_sum or is_kind_of_work(name) or words.is_plainly_a_total(name)):
        return
    if not sheet.scores.has_numbers(at) and column.points is None:
        if is_of_course:
            sheet.leave_out(at, _SAYS_SO)
    elif _is_a_topic(sheet, at):
        return
    elif words.is_plainly_a_total(name) and (sheet.work(but=at) or not sheet.is_whole_sheet):
        _by_plain_heading(sheet, at)
    elif not sheet.is_whole_sheet and (is_of_course or is_a_sum):
        sheet.ask(at, IGNORE, "it is named like a total")
    elif not (is_of_course and sheet.is_added_up(at)) and not _has_peers(sheet, at):
        parts = sheet.work(but=at) if is_of_course else _parts_by_name(sheet, at)
        if parts:
            _ask(sheet, at, parts, is_named=is_of_course or is_a_sum)


def _is_a_topic(sheet: Judged, at: int) -> bool:
    """Tell a writing assignment called `Letter`, or a quiz on `Percent`, from a total."""
    own, points = words.words_of(sheet.columns[at].name), sheet.columns[at].points
    if own == ["letter"]:
        return bool(points) and sheet.scores.has_numbers(at)
    return own in (["percent"], ["percentage"]) and points not in (None, 1, 100)


def _by_plain_heading(sheet: Judged, at: int) -> None:
    others, points = sheet.work(but=at), sheet.columns[at].points
    is_small = points and points < min(sum(sheet.scores.points[each] for each in others), 100)
    if is_small and not sheet.is_within(at, others):
        sheet.ask(at, COUNT, "it is named like a total, but its numbers are unlike one")
    else:
        sheet.leave_out(at, _SAYS_SO)


def _ask(sheet: Judged, at: int, parts: list[int], is_named: bool) -> None:
    column = sheet.columns[at]
    if words.is_a_step(column.name):
        sheet.ask(at, IGNORE, "it is named like a step towards a total")
    elif sheet.is_within(at, parts) and sheet.goes_with(at, parts):
        sheet.ask(at, IGNORE, f"it is named like a total, and goes with {sheet.names(parts)}")
    elif is_named and column.points is None and sheet.has_points:
        sheet.ask(at, IGNORE, "it is named like a total, and has no points")
    elif is_named:
        sheet.ask(at, COUNT, "it is named like a total, but no sum of the scores gives it")


def _has_peers(sheet: Judged, at: int) -> bool:
    """Say whether most items end as this one does, like `Test 1 %` beside `Final %`."""
    others, own = sheet.work(but=at), words.words_of(sheet.columns[at].name)
    peers = [each for each in others if words.words_of(sheet.columns[each].name)[-1:] == own[-1:]]
    is_alike = len(own) > 1 and 2 * len(peers) >= len(others) > 0
    if is_alike and not words.may_be_course_total(sheet.columns[at].name):
        return True
    return is_alike and not (sheet.is_within(at, others) and sheet.goes_with(at, others))


def _parts_by_name(sheet: Judged, at: int) -> list[int]:
    """Return the columns that belong under a name, as `HW 2` does under `Homework Total`."""
    name, others = sheet.columns[at].name, sheet.work(but=at)
    parts = [each for each in others if _belongs_under(sheet.columns[each], name)]
    if not words.may_sum_up(name):
        return parts if len(parts) > 1 else []
    if parts or len(words.stem_of(name)) > 1 or sheet.scores.size < 3:
        return parts
    # Under another name, a subtotal follows the series that it sums up.
    series = in_series([sheet.columns[each] for each in others])
    before = (each for each in series if each[-1] == at - 1 and len(each) > 1)
    return next((each for each in before if sheet.goes_with(at, each)), [])


def _belongs_under(column: Column, name: str) -> bool:
    own, stem = words.words_of(column.name), words.stem_of(name)
    if words.is_a_step(name):
        return own[: len(stem)] == stem
    if any(map(str.isdecimal, stem)):  # It is the same item again, or one of its questions.
        return own == stem or (own[: len(stem)] == stem and own[-1].isdecimal())
    has_initial = len(stem) == 1 and words.series_of(column.name) and own[0][0] == stem[0][0]
    is_short_for = has_initial and set(own[0]) <= set(stem[0])
    return bool(is_short_for) or stem in (own, words.words_of(column.group or ""))
