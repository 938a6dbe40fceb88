"""Every item of each student, with its score and what the rules did to it."""

from functools import lru_cache
from html import escape
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.reasons import Reason, Rule, in_words
from bayesgrade_xl.plan import Item, Plan
from bayesgrade_xl.reports.spelling import NOTHING, joined, short, spelled

_STYLES = {Rule.MISSING: " class=zero", Rule.REPLACED: "", Rule.DROPPED: " class=dropped"}
_SAYS_WHY_NO_SCORE = {Rule.EXCUSED, Rule.NOT_ASSIGNED, Rule.PENDING}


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
        groups = [(each.name, each.items) for each in self._plan.categories]
        groups.append(
            ("Retakes", tuple(at for at, each in enumerate(items) if each.category is None))
        )
        self._groups = {index: title for title, members in groups for index in members}
        self._titles = {
            members[0]: f"<tbody><tr><th colspan=3 scope=rowgroup>{escape(title)}"
            for title, members in groups
            if members
        }
        self._standing = [_standing_remark(self._plan, item) for item in items]
        self._start = lru_cache(maxsize=20_000)(self._row_start)

    def html(self, rows: slice) -> list[str]:
        """Return each student's table rows, a `<tbody>` to a category."""
        earned = self._earned(rows)
        every = range(len(self._plan.items))
        with_score, without = (
            np.array([self._start(index, has_score) for index in every], dtype=object)
            for has_score in (True, False)
        )
        has_score = ~np.isnan(earned)
        starts = np.where(has_score, with_score, without)
        for student, reasons in enumerate(self._results.reasons[rows]):
            for index, own in _by_item(reasons).items():
                starts[student, index] = self._start(index, has_score.item(student, index), *own)
        ends = np.empty_like(starts)
        for points in set(self._plan.points.tolist()):
            columns = self._plan.points == points
            scores = np.where(has_score[:, columns], earned[:, columns], np.inf)
            ends[:, columns] = spelled(scores, lambda score, of=points: _row_end(score, of))  # type: ignore[misc]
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
                self._remark(index, has_score, tuple(reasons.get(index, ()))),
            )
            for index, title in self._groups.items()
        ]

    def _earned(self, rows: slice) -> Floats:
        marks = self._results.marks
        # A blank on an item that weighs nothing is not held against anyone.
        is_shown = self._results.work.scored[rows] | (marks.counted[rows] & (self._plan.scale > 0))
        return np.where(is_shown, marks.earned[rows], np.nan)

    def _row_start(self, index: int, has_score: bool, *reasons: Reason) -> str:
        style = next((_STYLES[each.rule] for each in reversed(reasons) if each.rule in _STYLES), "")
        remark = self._remark(index, has_score, reasons)
        return (
            f"{self._titles.get(index, '')}<tr{style}><th>{escape(self._plan.items[index].name)}"
            + (remark and f"<small>{escape(remark)}</small>")
        )

    def _remark(self, index: int, has_score: bool, reasons: tuple[Reason, ...]) -> str:
        item = self._plan.items[index]
        is_undone = any(each.rule in (Rule.DROPPED, Rule.REPLACED) for each in reasons)
        said = [
            "No score." if is_undone and each.rule is Rule.MISSING else in_words(each, self._plan)
            for each in reasons
        ]
        if not (has_score or any(each.rule in _SAYS_WHY_NO_SCORE for each in reasons)):
            said.append(_without_score(item, self._results.final))
        return " ".join([*said, self._standing[index]]).strip()


def _by_item(reasons: list[Reason]) -> dict[int, list[Reason]]:
    found: dict[int, list[Reason]] = {}
    for reason in reasons:
        if reason.item is not None:
            found.setdefault(reason.item, []).append(reason)
    return found


def _without_score(item: Item, final: bool) -> str:
    if item.column is None:
        return "Not set." if final else "Still to come."
    if item.extra_credit:
        return "Optional extra credit."
    return "No score yet, so not counted." if item.is_graded else "No score."


def _standing_remark(plan: Plan, item: Item) -> str:
    """Return what holds of an item for every student."""
    if item.category is None:
        return "Counts only by replacing a lower score."
    if not item.scale:
        return "Not part of the grade."
    category = plan.categories[item.category]
    total = plan.possible[list(category.items)].sum()
    if category.within == "map" and total:
        return f"Weight {short(round(100 * item.points * item.scale / total, 2))}% of the category."
    return ""


@lru_cache(maxsize=20_000)
def _row_end(earned: float, points: float) -> str:
    if earned == np.inf:
        return f"<td>{NOTHING} / {short(points)}<td>"
    percent = f"{100 * earned / points + 1e-9:.1f}%" if points else ""
    return f"<td>{short(earned)} / {short(points)}<td>{percent}"
