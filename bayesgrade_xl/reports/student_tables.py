"""The table of a student's report that says what became of each score."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from bayesgrade_xl.arrays import Flags
from bayesgrade_xl.course import Category, Item, Reason
from bayesgrade_xl.course.phrases import short
from bayesgrade_xl.grading import Results
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.render.numbers import NOTHING
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.rules import describe_category, drops
from bayesgrade_xl.rules.adjustments import WITHOUT_A_SCORE
from bayesgrade_xl.rules.drops import DROPPED
from bayesgrade_xl.rules.floors import FLOORED
from bayesgrade_xl.rules.late import LatePenalties
from bayesgrade_xl.rules.missing import MISSED
from bayesgrade_xl.rules.replace import REPLACED

RETAKES = "Retakes"
"""The heading of the items that are in no category."""

_MOST_REMEMBERED = 50_000
_STYLES = {MISSED: "zero", REPLACED: "", DROPPED: "dropped"}
_SAYS_WHY_NO_SCORE = {reason.rule for reason in WITHOUT_A_SCORE.values()}


class Score(NamedTuple):
    name: str
    category: str
    earned: float | None
    points: float
    is_in_grade: bool
    remark: str


class ScoreTable(NamedTuple):
    """One student's items by category."""

    data: list[Score]
    rows: dict[int | None, Markup]
    """The rows of a table, for each term. Those of no term are under None."""


def is_nameless(plan: Plan, item: int) -> bool:
    """Say whether an item's made-up name would mislead, as each term numbers its own items."""
    return plan.items[item].is_unnamed and bool(plan.terms)


def shown_categories(results: Results) -> Flags:
    """Students by categories: all but those that are only for other tracks, and have no score."""
    plan = results.plan
    is_foreign = _for_other_tracks(results) & ~results.work.scored
    is_hidden = [
        is_foreign[:, each.items].all(axis=1) & bool(each.items) for each in plan.categories
    ]
    return ~np.column_stack(is_hidden)


def _for_other_tracks(results: Results) -> Flags:
    return np.asarray(results.plan.bears_on_grade & ~results.plan.bears_on_track[results.tracks])


def score_tables(results: Results, templates: Templates) -> Iterator[ScoreTable]:
    """Yield each student's items by category, both as data and as the rows of tables."""
    heading_html, item_html, figures_html = (
        templates.macro("parts/student.html", f"score_{part}")
        for part in ("heading", "item", "figures")
    )
    plan, work, outline = results.plan, results.work, results.plan.policy.every_category
    titles = [RETAKES if each.category is None else "" for each in plan.items]
    headings = {}
    for category in plan.categories:
        for at in category.items:
            titles[at] = category.name
        for at in category.items[:1]:
            headings[at] = heading_html(
                outline[category.title].path, _category_rules(plan, category)
            )
    retakes = [at for at, item in enumerate(plan.items) if item.category is None]
    first_in_term = {plan.items[at].term: at for at in reversed(retakes)}
    headings |= dict.fromkeys(first_in_term.values(), heading_html(RETAKES, ""))

    @cache
    def layout(*is_shown: bool) -> dict[int | None, list[int]]:
        by_term: dict[int | None, list[int]] = {}
        graded = (at for each in compress(plan.categories, is_shown) for at in each.items)
        for at in (*graded, *retakes):
            if plan.is_reported[at]:
                by_term.setdefault(plan.items[at].term, []).append(at)
        return by_term

    # Students share whole rows, and far more often half a row. Each is rendered only once.
    @cache
    def start(at: int, has_score: bool, how_late: str = "", *reasons: Reason) -> tuple[str, str]:
        remark = _remark(results, at, has_score, how_late, reasons)
        styles = [_STYLES[each.rule] for each in reasons if each.rule in _STYLES] or [""]
        name = "Another item" if is_nameless(plan, at) else plan.items[at].name
        html = item_html(name, remark, styles[-1])
        return remark, str(headings.get(at, "") + html)

    @lru_cache(maxsize=_MOST_REMEMBERED)
    def end(points: float | None, is_bonus: bool, earned: float | None) -> str:
        return str(figures_html(*_figures(points, is_bonus, earned)))

    @lru_cache(maxsize=_MOST_REMEMBERED)
    def row(at: int, earned: float | None, is_kept: bool, *why: str | Reason) -> tuple[Score, str]:
        item, (remark, html) = plan.items[at], start(at, earned is not None, *why)
        html += end(None if item.column is None else item.points, _is_bonus(item), earned)
        return Score(item.name, titles[at], earned, item.points, is_kept, remark), html

    # A blank on an item that weighs nothing is not held against anyone.
    shown = np.where(work.scored | (work.counted & results.is_owed), results.earned, np.nan)
    is_in_grade, categories = results.kept & ~_for_other_tracks(results), shown_categories(results)
    for student, explained in enumerate(_explanations(results)):
        earned = [each if each == each else None for each in shown[student].tolist()]
        kept, own = is_in_grade[student].tolist(), ScoreTable([], {})
        for term, items in layout(*categories[student].tolist()).items():
            rows = [
                row(at, earned[at], kept[at], *explained[at])
                if at in explained
                else row(at, earned[at], kept[at])
                for at in items
            ]
            own.data.extend([score for score, _ in rows])
            own.rows[term] = Markup("".join([html for _, html in rows]))
        yield own


def _explanations(results: Results) -> list[dict[int, tuple[str, *tuple[Reason, ...]]]]:
    """For each student and each item that needs explaining: how late it was, then the reasons."""
    found: list[dict[int, tuple[str, *tuple[Reason, ...]]]] = [{} for _ in results.students]
    if late := results.plan.rule(LatePenalties):
        for (student, item), text in late.how_late(results.work).items():
            found[student][item] = (text,)
    for own, reasons in zip(found, results.reasons, strict=True):
        for reason in reasons:
            if reason.item is not None:
                own[reason.item] = (*own.get(reason.item, ("",)), reason)
    for student, item in np.argwhere(_for_other_tracks(results) & results.work.scored).tolist():
        found[student][item] = ("Not part of the grade on your track.",)
    return found


def _remark(
    results: Results, at: int, has_score: bool, how_late: str, reasons: tuple[Reason, ...]
) -> str:
    plan, rules = results.plan, {each.rule for each in reasons}
    # A blank that was dropped, replaced or floored must not be said to count as 0.
    is_forgiven = not rules.isdisjoint((DROPPED, REPLACED, FLOORED))
    said = ["No score." if is_forgiven and each.rule == MISSED else each.text for each in reasons]
    if not has_score and rules.isdisjoint(_SAYS_WHY_NO_SCORE):
        said.append(_why_no_score(plan.items[at], plan.is_owed[at], results.final))
    return " ".join([how_late, *said, plan.remark(at)]).strip()


def _figures(points: float | None, is_bonus: bool, earned: float | None) -> tuple[str, str]:
    """Return the score and its percentage, as shown. An item with no column has no points yet."""
    if points is None or (earned is None and is_bonus):
        return NOTHING, ""
    if earned is None:
        return f"{NOTHING} / {short(points)}", ""
    percent = f"{100 * earned / points + 1e-9:.1f}%" if points else ""
    if is_bonus:
        return "+" * (earned >= 0) + short(earned), percent
    return f"{short(earned)} / {short(points)}", percent


def _why_no_score(item: Item, is_owed: bool, final: bool) -> str:
    if item.column is None:
        return "Not set." if final else "Still to come."
    if _is_bonus(item):
        return "Optional extra credit."
    return "No score yet, so not counted." if is_owed else "No score."


def _is_bonus(item: Item) -> bool:
    """Say whether the item's points are no part of the points possible."""
    return item.is_graded and not item.possible


def _category_rules(plan: Plan, category: Category) -> str:
    """Return what a student needs in order to get from a category's rows to its percentage."""
    rules = describe_category(plan.stated(category))
    is_plain = len(rules) == 1 and category.within == "points"
    return "" if is_plain else " ".join([*rules, drops.how_chosen(category)]).strip()
