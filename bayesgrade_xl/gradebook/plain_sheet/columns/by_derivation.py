"""Judges the computed columns. Most are no items, but some are an item in its finished form."""

import numpy as np

from bayesgrade_xl.gradebook.plain_sheet import heading_words as words
from bayesgrade_xl.gradebook.plain_sheet.columns.judged import Judged
from bayesgrade_xl.gradebook.recipes import is_whole, sources_of, spelt_out
from bayesgrade_xl.names import fold, matches
from bayesgrade_xl.policy.roles import COUNT, IGNORE


def judge(sheet: Judged) -> None:
    """Give a verdict on each computed column."""
    for at in sheet.derivations:
        _confirm_hints(sheet, at)
    for at in sorted(sheet.derivations):
        _judge(sheet, at)


def _confirm_hints(sheet: Judged, at: int) -> None:
    """Take the numbers in brackets for points, if full marks then give the total's own."""
    column, recipe = sheet.columns[at], spelt_out(at, sheet.derivations)
    if not recipe or not recipe.only_weighs or not sheet.derivations[at].is_sure:
        return
    parts = [sheet.columns[each] for each in recipe.factors]
    points = {each.position: each.points or each.hinted_points or 0 for each in parts}
    if not all(0 < x >= max(sheet.numbers(k), default=0) / 1.1 for k, x in points.items()):
        return
    full, own = recipe.full_marks(points), column.points or column.hinted_points
    is_sum = all(each == 1 for each in recipe.factors.values())
    if np.isclose(full, own, rtol=0.002) if own else is_whole(full) and not is_sum:
        for each in (each for each in parts if each.points is None):
            sheet.take_for_item(each.position, each.hinted_points)


def _judge(sheet: Judged, at: int) -> None:
    column, derivation = sheet.columns[at], sheet.derivations[at]
    verb = "its formula works it out" if derivation.is_formula else "it follows, for the class,"
    evidence = f"{verb} from {sheet.names(derivation.parts)}"
    typed = [each for each in derivation.parts if each not in sheet.derivations]
    is_named = words.may_sum_up(column.name) or words.may_be_course_total(column.name)
    is_named |= words.is_plainly_a_total(column.name)
    is_an_item_by_chance = not derivation.is_sure and _has_typed_siblings(sheet, at)
    if column.points and _is_made_of_workings(sheet, at):
        del sheet.derivations[at]
        for each in typed:
            sheet.ask(each, IGNORE, f"it is a part of {column.name}, with no points")
    elif _is_adjusted_work(sheet, at):
        sheet.ask(at, COUNT, f"{evidence}, in a way that weights cannot give")
        for each in typed:
            sheet.ask(each, IGNORE, f"{column.name} takes its place")
    elif is_an_item_by_chance or (
        column.points and _continues_a_series(sheet, at) and not is_named
    ):
        sheet.ask(at, COUNT, f"it is one of a series, though {evidence}", "unused")
    elif derivation.is_sure or is_named or (sheet.has_points and column.points is None):
        sheet.leave_out(at, evidence)
    else:
        sheet.ask(at, IGNORE, evidence)


def _is_made_of_workings(sheet: Judged, at: int) -> bool:
    """Say whether a column is the item, as an exam is if its questions are not items themselves."""
    parts = [sheet.columns[each] for each in sheet.derivations[at].parts]
    ignored = list(map(fold, sheet.table.policy.ignore))
    if all(any(matches(pattern, fold(each.name)) for pattern in ignored) for each in parts):
        return True
    others = set(sheet.work(but=at)) - sheet.derivations.keys()
    are_bare = all(each.points is None and each.position in others for each in parts)
    return are_bare and any(sheet.columns[each].points for each in others)


def _continues_a_series(sheet: Judged, at: int) -> bool:
    """Say whether a column is like a `Quiz 3` that was missed, and is the mean of the others."""
    own = words.series_of(sheet.columns[at].name)
    parts = (sheet.columns[each] for each in sheet.derivations[at].parts)
    stem = words.stem_of(sheet.columns[at].name)
    return bool(own) and all(
        words.series_of(each.name) == own and words.stem_of(each.name) != stem for each in parts
    )


def _has_typed_siblings(sheet: Judged, at: int) -> bool:
    """Say whether a heading differs only in its number from others that are no computed columns."""

    def wording(at: int) -> list[str]:
        return ["#" if x.isdecimal() else x for x in words.words_of(sheet.columns[at].name)]

    siblings = [each for each in sheet.work(but=at) if wording(each) == wording(at)]
    return "#" in wording(at) and 2 * len(siblings & sheet.derivations.keys()) < len(siblings)


def _is_adjusted_work(sheet: Judged, at: int) -> bool:
    """Say whether a column is an item after a curve or a penalty, which is what must count."""
    column, derivations = sheet.columns[at], sheet.derivations
    parts, recipe = derivations[at].parts, derivations[at].recipe
    sources = sources_of(at, derivations)
    others = set(sheet.work()) - derivations.keys() - sources
    is_small_part = bool(others) and len(sources) <= 2 * len(others) + 2
    is_used = sheet.scores.has_numbers(at) and (sheet.is_added_up(at) or bool(column.points))
    is_a_step = sources & derivations.keys() or "lowest" in words.words_of(column.name)
    if is_a_step or not (is_small_part and is_used):
        return False
    if recipe is None or not recipe.only_weighs:
        users = [each.recipe for each in derivations.values() if each.recipe]
        return not any(each.factors.get(at, 0) < 0 for each in users)
    if len(parts) > 1 or not (column.points and sheet.columns[parts[0]].points):
        return False
    return abs(recipe.full_marks(sheet.scores.points) / column.points - 1) > 0.02
