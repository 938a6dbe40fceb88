"""The two tables of a student's report: the categories, and what became of each score."""

from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.course import Category, Item, Reason
from bayesgrade_xl.course.phrases import short
from bayesgrade_xl.errors import counted
from bayesgrade_xl.grading import Results
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.render.numbers import NOTHING, fixed
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.reports.opening import evidence_shares
from bayesgrade_xl.rules import caps, describe_category, drops
from bayesgrade_xl.rules.adjustments import WITHOUT_A_SCORE
from bayesgrade_xl.rules.drops import DROPPED
from bayesgrade_xl.rules.floors import FLOORED
from bayesgrade_xl.rules.late import LatePenalties
from bayesgrade_xl.rules.missing import MISSED
from bayesgrade_xl.rules.replace import REPLACED

RETAKES = "Retakes"
"""The heading of the items that are in no category."""

_DECIMALS = 2
_MOST_REMEMBERED = 50_000
_STYLES = {MISSED: "zero", REPLACED: "", DROPPED: "dropped"}
_SAYS_WHY_NO_SCORE = {reason.rule for reason in WITHOUT_A_SCORE.values()}


class CategoryRow(NamedTuple):
    """One category of one student, as shown."""

    name: str
    counted: str
    """How many scores and points are in it."""
    weight: str
    """Its share of this student's average."""
    weight_remark: str
    average: str
    average_adds: str
    estimate: str
    """Under `pooled`, its share of the evidence."""
    estimate_adds: str


class Score(NamedTuple):
    name: str
    category: str
    earned: float | None
    points: float
    is_in_grade: bool
    remark: str


def category_rows(results: Results) -> Iterator[tuple[CategoryRow, ...]]:
    """Return each student's categories, set out so that they add up to the two figures."""
    plan, belief = results.plan, results.belief
    is_pooled = plan.policy.combine == "pooled"
    for_average, for_estimate = belief.traditional.shares, belief.estimate.shares
    shares = [100 * for_average.of_categories, 100 * for_estimate.of_categories]
    weights = np.array([each.weights for each in plan.weightings])
    shares.append(weights[belief.traditional.weighting] if len(weights) else shares[0])
    average = belief.category_percent
    average_adds = _adds(average, *for_average)
    if is_pooled:
        estimate = np.where(belief.totals.n > 0, 100 * evidence_shares(results), np.nan)
        # The pooled estimate is no sum of categories, so only their extra credit adds to it.
        estimate_adds = _adds(np.maximum(average - 100, 0), *for_estimate)
        estimate_adds[estimate_adds == 0] = np.nan
    else:
        estimate = belief.by_category(belief.estimator)
        estimate_adds = _adds(estimate, *for_estimate)

    def rows_for(at: int, category: Category) -> list[CategoryRow]:
        on_offer = float((plan.points * plan.scale)[list(category.items)].sum())
        totals = (each[:, at].tolist() for each in results.evaluation.uncapped)
        effects = caps.effects(plan, results.evaluation.uncapped, belief.totals, at)
        own_shares = (each[:, at].round(_DECIMALS).tolist() for each in shares)
        return [
            CategoryRow(category.name, f"{said}. {effect}" if effect else said, *weight, *figures)
            for effect, said, weight, *figures in zip(
                effects,
                map(partial(_counted, category, on_offer), *totals),
                map(cache(partial(_weight, category.on_top)), *own_shares),
                fixed(average[:, at], _DECIMALS),
                _adds_in_words(average_adds[:, at]),
                fixed(estimate[:, at], _DECIMALS, "%" * is_pooled),
                _adds_in_words(estimate_adds[:, at]),
                strict=True,
            )
        ]

    return zip(*(rows_for(at, each) for at, each in enumerate(plan.categories)), strict=True)


def _adds(figures: Floats, shares: Floats, bonus: Floats) -> Floats:
    """Return the points that each category adds to the grade; NaN where it has no part in it."""
    adds = shares * np.nan_to_num(figures) + 100 * bonus
    return np.where(np.isnan(figures) & (bonus == 0), np.nan, adds)


def _adds_in_words(adds: Floats) -> list[str]:
    return [f"adds {each}" if each != NOTHING else "" for each in fixed(adds, _DECIMALS)]


def _counted(
    category: Category, on_offer: float, earned: float, possible: float, count: float
) -> str:
    if category.on_top and category.weight is not None:
        return f"Extra credit, {short(earned)} of {short(on_offer)} points on offer"
    if not possible:
        return f"Extra credit, {short(earned)} points" if earned else "Nothing counted"
    scores = counted(int(count), "score")
    if category.within == "points":
        return f"{scores}, {short(earned)} of {short(possible)} points"
    return f"{scores}, {'weighed equally' if category.within == 'equal' else 'by weight'}"


def _weight(on_top: bool, share: float, for_estimate: float, stated: float) -> tuple[str, str]:
    """Return the weight in the average, and a remark on any other weight that differs."""
    if on_top:
        return "", f"up to {short(stated)} on top" if stated else "on top"
    remarks = [f"syllabus: {short(stated)}%"] if stated != share else []
    if for_estimate != share:
        remarks.append(f"estimate: {short(for_estimate)}%")
    return f"{short(share)}%", ", ".join(remarks)


def score_tables(results: Results, templates: Templates) -> Iterator[tuple[list[Score], Markup]]:
    """Yield each student's items by category, both as data and as the rows of a table."""
    heading_html, item_html, figures_html = (
        templates.macro("parts/student.html", f"score_{part}")
        for part in ("heading", "item", "figures")
    )
    plan, work = results.plan, results.work
    groups = [(each.name, _category_rules(plan, each), each.items) for each in plan.categories]
    retakes = tuple(at for at, item in enumerate(plan.items) if item.category is None)
    groups.append((RETAKES, "", retakes))
    titles = {at: title for title, _, items in groups for at in items}
    headings = {items[0]: heading_html(title, rules) for title, rules, items in groups if items}

    # Students share whole rows, and far more often half a row. Each is rendered only once.
    @cache
    def start(at: int, has_score: bool, how_late: str = "", *reasons: Reason) -> tuple[str, str]:
        remark = _remark(results, at, has_score, how_late, reasons)
        styles = [_STYLES[each.rule] for each in reasons if each.rule in _STYLES] or [""]
        html = item_html(plan.items[at].name, remark, styles[-1])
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
    shown = np.where(work.scored | (work.counted & plan.is_owed), results.earned, np.nan)
    for student, explained in enumerate(_explanations(results)):
        earned = [each if each == each else None for each in shown[student].tolist()]
        kept = results.kept[student].tolist()
        rows = [
            row(at, earned[at], kept[at], *explained[at])
            if at in explained
            else row(at, earned[at], kept[at])
            for at in titles
        ]
        yield [score for score, _ in rows], Markup("".join([html for _, html in rows]))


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
