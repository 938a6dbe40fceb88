"""Finds the column in which the teacher works out the course grade, and what that shows."""

import numpy as np

from bayesgrade_xl.gradebook.model import OwnTotal
from bayesgrade_xl.gradebook.plain_sheet import heading_words as words
from bayesgrade_xl.gradebook.plain_sheet.columns.computed import in_series
from bayesgrade_xl.gradebook.plain_sheet.columns.judged import Judged
from bayesgrade_xl.gradebook.plain_sheet.labels import is_kind_of_work
from bayesgrade_xl.gradebook.recipes import is_whole, sources_of, spelt_out
from bayesgrade_xl.policy.roles import COUNT, EXTRA_CREDIT, IGNORE

_SPARE_STUDENTS = 6
"""With this many more students than items, a fit of weights says something."""
_EXACT = 0.0005


def find(sheet: Judged) -> OwnTotal | None:
    """Choose the column that takes in the most work, and of those the most exact."""
    unexplained = _last_if_like_a_total(sheet)
    if unexplained is not None:
        sheet.ask(unexplained, IGNORE, "it keeps as close to the other scores as a total would")
    work = set(sheet.work())
    if not (work and sheet.is_whole_sheet):
        return None
    series = in_series([sheet.columns[at] for at in sorted(work)])
    ranks: dict[int, tuple[float, ...]] = {}
    for at in (at for at in sheet.columns if at not in work and sheet.scores.has_numbers(at)):
        name = sheet.columns[at].name
        is_named = words.may_be_course_total(name) and not words.is_a_maximum(name)
        if at in sheet.derivations:
            covered = sources_of(at, sheet.derivations) & work
            is_wide = is_named or sum(not covered.isdisjoint(each) for each in series) > 1
            items = {k for k in work if sheet.columns[k].points or sheet.is_in_series(k)}
            is_last = at > max(covered | items, default=0) and 2 * len(covered) > len(work)
            if covered == work or (is_wide and is_last):
                ranks[at] = (len(covered), *_exactness(sheet, at), at)
        elif (is_named or at == unexplained) and not words.is_no_score(name):
            ranks[at] = (len(work) - 0.5, at)
    best = max(ranks, key=ranks.__getitem__, default=None)
    return None if best is None else OwnTotal(best, _rounding(sheet, best))


def _exactness(sheet: Judged, at: int) -> tuple[bool, bool, float]:
    """Rank a sum over a letter, a curved total over the raw one, and then the finer figure."""
    recipe = spelt_out(at, sheet.derivations)
    blur = sheet.scores.rounding[at] / (max(sheet.numbers(at)) or 1)
    return bool(recipe), bool(recipe and abs(recipe.constant) > 1e-9), -round(blur, 3)


def _rounding(sheet: Judged, at: int, most_steps: int = 4) -> float:
    """Add up the rounding of a column, and of the subtotals that it is made of."""
    own = sheet.scores.rounding[at]
    if at not in sheet.derivations or not (recipe := sheet.derivations[at].recipe):
        return own
    gaps = np.abs(sheet.scores.under(recipe) - sheet.scores.of[at])
    if set(recipe.factors.values()) == {1} and 2 * (gaps < 1e-6).sum() > (gaps >= 0).sum():
        own = _EXACT
    parts = recipe.factors.keys() & sheet.derivations.keys() if most_steps else ()
    return own + sum(abs(recipe.factors[k]) * _rounding(sheet, k, most_steps - 1) for k in parts)


def _last_if_like_a_total(sheet: Judged) -> int | None:
    """Return the last column, if it keeps far closer to the other scores than any of them do."""
    *others, at = sheet.work() or [0]
    if len(others) < 2 or at not in sheet.open() or sheet.is_in_series(at) or sheet.is_added_up(at):
        return None
    column, scores = sheet.columns[at], sheet.scores
    has_own_group = column.group and column.group != sheet.columns[others[-1]].group
    is_named_as_work = column.points and is_kind_of_work(words.unnumbered(column.name))
    if has_own_group or is_named_as_work or column.stated_weight not in (None, 100):
        return None
    shares = np.nan_to_num(scores.shares([*others, at])[~np.isnan(scores.of[at])])
    parts, last = shares[:, :-1], shares[:, -1]
    rest = (parts.sum(axis=1, keepdims=True) - parts) / (len(others) - 1)
    theirs, own = (parts - rest).std(axis=0), (last - parts.mean(axis=1)).std()
    if len(shares) >= len(others) + _SPARE_STUDENTS:
        # Any weights would have been found, so only a total that is nearly such a sum remains.
        fitted = parts @ np.linalg.lstsq(parts, last, rcond=None)[0]
        own = 2 * (last - fitted).std() * np.sqrt(len(last) / (len(last) - len(others)))
    is_finer = scores.rounding[at] < min(scores.rounding[each] for each in others)
    limit = min(0.5 * np.median(theirs), 0.8 * theirs.min()) * (len(set(last)) > 4)
    is_close = own < (np.median(theirs) if is_finer else limit)
    return at if is_close and sheet.is_within(at, others) else None


def ask_about_its_parts(sheet: Judged, total: int) -> None:
    """Ask about the columns that the total leaves out, or adds on top of full marks."""
    sources, name = sources_of(total, sheet.derivations), sheet.columns[total].name
    series = in_series([sheet.columns[at] for at in sheet.work()])
    used = [each for each in series if not sources.isdisjoint(each)]
    for at in set(sheet.open()) & set(sheet.work()) if sources else ():
        column = sheet.columns[at]
        if _is_on_top(sheet, at, total):
            sheet.ask(at, EXTRA_CREDIT, f"your {name} reaches full marks without it", "optional")
        if at in sources or len(set(sheet.numbers(at))) < 2 or words.says_optional(column.name):
            continue
        is_next = sheet.is_in_series(at) and any(at in each for each in used)
        if is_next or (column.points and len(used) < 2):
            sheet.ask(at, COUNT, f"it seems to be work, though your {name} leaves it out", "unused")
        else:
            sheet.ask(at, IGNORE, f"your {name} leaves it out", "unused")


def _is_on_top(sheet: Judged, at: int, total: int) -> bool:
    """Say whether an item is all that lifts a total's full marks past its scale."""
    recipe, own = spelt_out(total, sheet.derivations), sheet.columns[total].points
    if not recipe or at not in recipe.factors or sheet.is_in_series(at):
        return False
    points = {each: sheet.columns[each].points or 0 for each in recipe.factors}
    if not all(points.values()) or (not own and set(recipe.factors.values()) == {1}):
        return False

    def is_top(figure: float) -> bool:
        return bool(np.isclose(figure, own, rtol=0.002)) if own else is_whole(figure)

    full, rest = recipe.full_marks(points), recipe.full_marks(points | {at: 0})
    return is_top(rest) and not is_top(full) and full < 1.25 * rest
