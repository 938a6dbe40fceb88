"""Every item of each student, with its score and what the rules did to it."""

from functools import lru_cache, partial
from html import escape
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.course import Category, Item, Reason
from bayesgrade_xl.course.phrases import short
from bayesgrade_xl.grading import Results
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.render.numbers import NOTHING, joined, spelled
from bayesgrade_xl.rules import describe_category, drops
from bayesgrade_xl.rules.adjustments import WITHOUT_A_SCORE
from bayesgrade_xl.rules.drops import DROPPED
from bayesgrade_xl.rules.late import LatePenalties
from bayesgrade_xl.rules.missing import MISSED
from bayesgrade_xl.rules.replace import REPLACED

_STYLES = {MISSED: " class=zero", REPLACED: "", DROPPED: " class=dropped"}
_SAYS_WHY_NO_SCORE = {reason.rule for reason in WITHOUT_A_SCORE.values()}


class Score(NamedTuple):
    """One item of one student, for templates that lay the scores out themselves."""

    name: str
    category: str
    earned: float | None
    points: float
    is_in_grade: bool
    remark: str


class ScoreRows:
    """Makes the rows. Most differ only in the score, so each part is put into words once."""

    def __init__(self, results: Results) -> None:
        self._results, self._plan = results, results.plan
        items = self._plan.items
        groups = [
            (each.name, _rules(self._plan, each), each.items) for each in self._plan.categories
        ]
        retakes = tuple(at for at, each in enumerate(items) if each.category is None)
        groups.append(("Retakes", "", retakes))
        self._groups = {index: title for title, _, members in groups for index in members}
        self._titles = {
            members[0]: f"<tbody><tr><th colspan=3 scope=rowgroup>{escape(title)}"
            + (rules and f"<small>{escape(rules)}</small>")
            for title, rules, members in groups
            if members
        }
        late = self._plan.rule(LatePenalties)
        self._how_late: dict[int, dict[int, str]] = {}
        for (student, item), text in late.how_late(results.work).items() if late else ():
            self._how_late.setdefault(student, {})[item] = text
        self._standing = [self._plan.remark(index) for index in range(len(items))]
        self._start = lru_cache(maxsize=20_000)(self._row_start)

    def html(self, rows: slice) -> list[str]:
        """Return each student's table rows, a `<tbody>` to a category."""
        earned = self._earned(rows)
        every = range(len(self._plan.items))
        with_score, without = (
            np.array([self._start(index, has_score, "") for index in every], dtype=object)
            for has_score in (True, False)
        )
        has_score = ~np.isnan(earned)
        starts = np.where(has_score, with_score, without)
        for student, reasons in enumerate(self._results.reasons[rows]):
            by_item, how_late = _by_item(reasons), self._how_late.get(rows.start + student, {})
            for index in by_item.keys() | how_late.keys():
                cell = has_score.item(student, index), how_late.get(index, "")
                starts[student, index] = self._start(index, *cell, *by_item.get(index, ()))
        ends = np.empty_like(starts)
        kinds = [(item.points, _is_bonus(item)) for item in self._plan.items]
        for kind in set(kinds):
            columns = np.array([each == kind for each in kinds])
            scores = np.where(has_score[:, columns], earned[:, columns], np.inf)
            ends[:, columns] = spelled(scores, partial(_row_end, *kind))
        ends[:, ~self._plan.has_column] = f"<td>{NOTHING}<td>"
        order = list(self._groups)
        return joined(np.ones(starts.shape, dtype=bool), starts[:, order], ends[:, order])

    def scores(self, student: int) -> list[Score]:
        """Return one student's items as data."""
        earned = self._earned(slice(student, student + 1))[0].tolist()
        reasons, kept = (
            _by_item(self._results.reasons[student]),
            self._results.kept[student].tolist(),
        )
        return [
            Score(
                self._plan.items[index].name,
                title,
                earned[index] if (has_score := earned[index] == earned[index]) else None,
                self._plan.items[index].points,
                kept[index],
                self._remark(
                    index,
                    has_score,
                    self._how_late.get(student, {}).get(index, ""),
                    tuple(reasons.get(index, ())),
                ),
            )
            for index, title in self._groups.items()
        ]

    def _earned(self, rows: slice) -> Floats:
        work = self._results.work
        # A blank on an item that weighs nothing is not held against anyone.
        is_shown = work.scored[rows] | (work.counted[rows] & self._plan.is_owed)
        return np.where(is_shown, self._results.earned[rows], np.nan)

    def _row_start(self, index: int, has_score: bool, how_late: str, *reasons: Reason) -> str:
        style = next((_STYLES[each.rule] for each in reversed(reasons) if each.rule in _STYLES), "")
        remark = self._remark(index, has_score, how_late, reasons)
        return (
            f"{self._titles.get(index, '')}<tr{style}><th>{escape(self._plan.items[index].name)}"
            + (remark and f"<small>{escape(remark)}</small>")
        )

    def _remark(
        self, index: int, has_score: bool, how_late: str, reasons: tuple[Reason, ...]
    ) -> str:
        item = self._plan.items[index]
        is_undone = any(each.rule in (DROPPED, REPLACED) for each in reasons)
        said = [how_late]
        said += [
            "No score." if is_undone and each.rule == MISSED else each.text for each in reasons
        ]
        if not (has_score or any(each.rule in _SAYS_WHY_NO_SCORE for each in reasons)):
            said.append(_without_score(item, self._plan.is_owed[index], self._results.final))
        return " ".join([*said, self._standing[index]]).strip()


def _by_item(reasons: list[Reason]) -> dict[int, list[Reason]]:
    found: dict[int, list[Reason]] = {}
    for reason in reasons:
        if reason.item is not None:
            found.setdefault(reason.item, []).append(reason)
    return found


def _without_score(item: Item, is_owed: bool, final: bool) -> str:
    if item.column is None:
        return "Not set." if final else "Still to come."
    if _is_bonus(item):
        return "Optional extra credit."
    return "No score yet, so not counted." if is_owed else "No score."


def _is_bonus(item: Item) -> bool:
    return item.is_graded and not item.possible


def _rules(plan: Plan, category: Category) -> str:
    """Return what a student needs in order to get from a category's rows to its percentage."""
    rules = describe_category(plan.policy.categories_or_all[category.name])
    is_plain = len(rules) == 1 and category.within == "points"
    return "" if is_plain else " ".join([*rules, drops.how_chosen(category)]).strip()


@lru_cache(maxsize=20_000)
def _row_end(points: float, is_bonus: bool, earned: float) -> str:
    if is_bonus:  # its points are no part of the points possible
        share = f"{100 * earned / points + 1e-9:.1f}%" if points and earned != np.inf else ""
        return (
            f"<td>{NOTHING if earned == np.inf else '+' * (earned >= 0) + short(earned)}<td>{share}"
        )
    if earned == np.inf:
        return f"<td>{NOTHING} / {short(points)}<td>"
    percent = f"{100 * earned / points + 1e-9:.1f}%" if points else ""
    return f"<td>{short(earned)} / {short(points)}<td>{percent}"
