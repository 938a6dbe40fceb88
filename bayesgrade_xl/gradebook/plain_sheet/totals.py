"""Tells a sheet's own totals, averages and letters from the work that they sum up.

A column with points possible is an item, unless its numbers show it to be a total, or its heading
does and its numbers agree. Where the two leave doubt, the policy must say which it is.
"""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook.model import Column, Role, State
from bayesgrade_xl.gradebook.plain_sheet.labels import is_work
from bayesgrade_xl.gradebook.plain_sheet.sums import Evidence
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.names import fold

_SUMS = {"total", "totals", "subtotal", "sum", "average", "avg", "mean", "gesamt", "summe"}
_SUMS |= {"durchschnitt", "moyenne", "promedio"}
_WHOLES = _SUMS | {"overall", "letter", "rank", "gpa", "weighted"}
_SHARES = {"percent", "percentage", "pct", "%"}
_MEASURES = _SHARES | {"grade", "score", "points", "pts", "mark", "marks"}
_SCOPES = {"final", "current", "course", "term", "semester", "unposted", "override", "cumulative"}
_FILLERS = {"grand", "class", "running", "earned", "possible", "of", "out", "in", "to", "date"}
_SHORT = {"hw": "homework", "hwk": "homework", "cw": "classwork", "qz": "quiz"}
_PICKS = {"lowest", "highest", "best", "dropped", "drop"}
_VERSIONS = {"raw", "curved", "adjusted", "scaled"}
_LMS_TOTALS = tuple(
    f" {scope} {measure}"
    for scope in ("current", "unposted final")
    for measure in ("score", "points", "grade")
)
_ROWS_SAMPLED = 30
_MOST_PARTS = 100

_Claim = Literal["course", "course or exam", "exam", "category", "none"]
"""What a heading says that its column sums up."""
_Verdict = Literal["total", "likely total", "likely item", "item"]


def _words(name: str) -> list[str]:
    """Split a heading, leaving out a weight or points such as `(30%)` and `/100`."""
    return re.findall(r"[^\W\d_]+|\d+|%", re.sub(r"\([^()]*\d[^()]*\)|/ ?\d+|\d+%", "", fold(name)))


def is_course_total(name: str) -> bool:
    """Say whether a heading, such as `Total` or `Current Grade`, sums up the course."""
    words = set(_words(name))
    if not words <= _WHOLES | _MEASURES | _SCOPES | _FILLERS:
        return False
    is_bare = words and (words <= _SHARES | {"grade"} or words & {"earned", "possible"})
    return bool(words & _WHOLES or (words & _SCOPES and words & _MEASURES) or is_bare)


def series_of(name: str) -> tuple[str, ...]:
    """Return what `Quiz 1` and `Quiz 2 Score` have in common."""
    return tuple(word for word in _words(name) if not word.isdecimal() and word not in _MEASURES)


def with_totals_marked(
    table: Table, columns: Sequence[Column], are_all: bool = True
) -> list[Column]:
    """Return the columns, with the role SUMMARY for each total and a doubt for each that may be.

    Unless they `are_all` of the sheet's columns, a total's parts may be among the others.
    """
    judge = _Judge(table, columns, are_all)
    for at, column in enumerate(columns):
        verdict = "item" if column.role is Role.SUMMARY else judge.verdict(at)
        if verdict == "total":
            judge.columns[at] = column._replace(role=Role.SUMMARY)
        elif verdict != "item" and column.points is not None:
            role = Role.ASSIGNMENT if verdict == "likely item" else Role.OPTIONAL
            judge.columns[at] = column._replace(role=role, doubt="may be an item or a total")
    return judge.columns


def _stem(words: list[str]) -> list[str]:
    """Return the `homework` of `Homework Total Points`."""
    return [word for word in words if word not in _MEASURES and word not in _SUMS]


def _are_alike(one: str, other: str) -> bool:
    """Say whether two words name one kind of work, as `Quiz` and `Quizzes` do."""
    short, long = sorted((_SHORT.get(one, one), _SHORT.get(other, other)), key=len)
    return long.startswith(short) and (len(short) > 2 or short == long)


class _Judge:
    """Weighs each column's heading against its numbers, from left to right."""

    def __init__(self, table: Table, columns: Sequence[Column], are_all: bool) -> None:
        self._table, self.columns, self._are_all = table, list(columns), are_all
        self._words = [_words(column.name) for column in columns]
        self._groups = [_words(column.group or "") for column in columns]
        self._series = [series_of(column.name) for column in columns]
        self._names = {" ".join(["", *words]) for words in self._words}
        self._claims = [self._claim(at) for at in range(len(columns))]
        self._read: dict[int, Floats] = {}

    def verdict(self, at: int) -> _Verdict:
        claim = self._claims[at]
        if claim == "none":
            return self._of_unclaimed(at)
        texts = self._table.texts(self.columns[at].position, _ROWS_SAMPLED)
        states = {self._table.notation.read(text).state for text in texts}
        if self._words[at] == ["letter"] and self.columns[at].points and State.SCORED in states:
            return "item"  # with marks, it is a piece of writing
        if claim == "category":
            return self._of_category(at)
        others, measure = self._others(at), self._words[at][-1:]
        peers = (self.columns[each] for each in others if self._words[each][-1:] == measure)
        if claim == "exam" and any(not each.doubt for each in peers):
            evidence = self._evidence(at, others)
            return "total" if evidence.variety > 2 and self._is_shown(evidence, others) else "item"
        is_no_score = not {"possible", "rank", "gpa"}.isdisjoint(self._words[at])
        if (
            is_no_score
            or self.columns[at].points is None
            or states - {State.BLANK} == {State.UNREADABLE}
        ):
            return "total"
        evidence = self._evidence(at, others)
        is_in_range = evidence.share_in_range() >= 0.5
        if (claim == "course" and is_in_range) or self._is_shown(evidence, others):
            return "total"
        # `Total` is one all the same, but `Mean` out of 10 may be the topic of a quiz.
        is_largest = evidence.points >= min(evidence.part_points.sum(), 100)
        if claim == "course" and is_largest:
            fix = "If it is an item, name it in a category."
            self._warn(at, "does not follow from the scores, but was taken for a total", fix)
            return "total"
        return "likely total" if claim == "course" or is_in_range else "likely item"

    def _warn(self, at: int, verdict: str, fix: str) -> None:
        column = self.columns[at]
        place = self._table.grid.place(self._table.header.row, column.position)
        policy = self._table.policy
        named = (name for each in policy.categories.values() for name in each.items or ())
        if fold(column.name) not in map(fold, (*policy.ignore, *named)):
            self._table.warnings.append(Problem(place, f"'{column.name}' {verdict}.", fix))

    def _claim(self, at: int) -> _Claim:
        column, words = self.columns[at], self._words[at]
        name = " ".join(["", *words])
        is_final = " final " in name and name.replace(" final ", " current ") in self._names
        if name.endswith(_LMS_TOTALS) or is_final:
            return "course"
        core = [word for word in words if word not in _MEASURES]
        if core in (["final"], ["cumulative"], ["cumulative", "final"]) and core != words:
            return self._claim_of_final(at)
        if is_course_total(column.name):
            if not core and column.points not in (None, 1, 100):
                return "course or exam" if words == ["grade"] else "none"
            return "course"
        stem = _stem(words)
        is_sum = stem and (core[-1] in _SUMS or (core[0] in _SUMS and len(stem) == 1))
        return "category" if is_sum or (stem and words[-1] in _SHARES) else "none"

    def _claim_of_final(self, at: int) -> _Claim:
        """`Final Score` is a total beside `Final Exam`, and an exam beside `Midterm Score`."""
        others = [words for words in self._words if words != self._words[at]]
        if any(words == ["final"] or words[:2] == ["final", "exam"] for words in others):
            return "course"
        measure = self._words[at][-1]
        peers = [words for words in others if words[1:][-1:] == [measure] and "final" not in words]
        peers = [words for words in peers if _SUMS.isdisjoint(words) and _stem(words)]
        is_exam = any("midterm" in words or measure not in {"grade", *_SHARES} for words in peers)
        return "exam" if is_exam else "course or exam"

    def _of_category(self, at: int) -> _Verdict:
        """`Homework Total` is an item after all if the homework itself is kept elsewhere."""
        column, stem = self.columns[at], _stem(self._words[at])
        others, parts = self._others(at), self._parts(at, stem)
        evidence = self._evidence(at, parts)
        if evidence.sums_up_all():
            return "total"
        is_numbered = any(map(str.isdecimal, stem))
        wider = self._evidence(at, others)
        is_shown = self._sums_up_those_before(at) if is_numbered else self._is_shown(wider, others)
        if is_shown and ((wider.variety > 2 and wider.own.size > 3) or column.points is None):
            return "total"
        parts = [each for each in parts if self.columns[each].points != 0]
        series = [each for each in parts if self._is_in_series(each, stem)]
        is_copy = any(self._words[each] == stem for each in parts)
        is_share = self._words[at][-1] in _SHARES
        is_in_range = evidence.share_in_range() >= 0.8
        if is_in_range and (len(series) > 1 or (is_copy and is_share)):
            return "total"
        if column.points is None:
            # It then counts only if the policy gives it points.
            return "total" if len(parts) > 1 else "item"
        # One column beside `Project Total`, such as its proposal, is not what it is made of.
        run = [] if is_work(" ".join(series_of(" ".join(stem)))) else self._run_before(at)
        if (
            (len(parts) > 1 and is_in_range)
            or (run and self._evidence(at, run).share_in_range() >= 0.8)
            or (is_shown and column.points >= 100)
            or (not is_numbered and self._evidence(at, self._series_before(at)).follows_closely())
            or not self._are_all
        ):
            return "likely total"
        before = [] if is_numbered else self._series_before(at)
        if series or is_copy or (before and self._evidence(at, before).share_in_range() == 1):
            return "likely item"
        if not is_share and not is_numbered:
            self._warn(at, "sums up no other columns, so it counts", "If it should not, ignore it.")
        return "item"

    def _of_unclaimed(self, at: int) -> _Verdict:
        """Go by the numbers, and by a name such as `Quizzes` beside `Quiz 1` and `Quiz 2`."""
        column, words = self.columns[at], self._words[at]
        stem, series = _stem(words), self._series[at]
        if words[-1:] == ["grade"] and self._sums_up_those_before(at):
            return "total" if self._evidence(at, []).variety > 3 else "likely total"
        if self._is_working(at):
            return "total" if column.points is None else "likely total"
        if stem and not any(map(str.isdecimal, stem)):
            parts = [each for each in self._parts(at, stem) if self._is_in_series(each, stem)]
            if len(parts) > 1 and (evidence := self._evidence(at, parts)).own.any():
                if evidence.sums_up_all() and evidence.variety:
                    return "total"
                if evidence.share_in_range() == 1:
                    return "likely total"
        run = self._run_before(at)
        if not run or not (evidence := self._evidence(at, run)).is_sum() or evidence.variety < 2:
            return "item"
        # Of an exam and its questions, either may be what the policy counts.
        is_sure = evidence.variety > 3 and not is_work(" ".join(series))
        return "total" if is_sure else "likely total"

    def _is_working(self, at: int) -> bool:
        """Say whether a heading is like `Lowest Quiz`, or `Exam 1 Curved` beside `Exam 1`."""
        words = self._words[at]
        if not _PICKS.isdisjoint(words):
            rest = set(self._series[at]) - _PICKS - _FILLERS
            return not rest or is_work(" ".join(rest))
        if _VERSIONS.isdisjoint(words) or self.columns[at].points is None:
            return False
        plain = [[word for word in _stem(each) if word not in _VERSIONS] for each in self._words]
        return plain.count(plain[at]) > 1

    def _sums_up_those_before(self, at: int) -> bool:
        before = [each for each in reversed(self._others(at)) if each < at]
        return self._evidence(at, before).sums_up_the_first_few()

    def _is_shown(self, evidence: Evidence, parts: list[int]) -> bool:
        kinds = [self._series[each] for each in parts]
        return evidence.sums_up_a_run() or evidence.is_weighted_mean(kinds)

    def _others(self, at: int) -> list[int]:
        """Return the columns that this one could be made of."""
        return [
            each
            for each in range(max(at - _MOST_PARTS, 0), min(at + _MOST_PARTS, len(self.columns)))
            if self.columns[each].role is not Role.SUMMARY
            and (each < at or (each > at and self._claims[each] in ("none", "exam")))
            and (self.columns[each].points is not None or self.columns[at].points is None)
        ]

    def _parts(self, at: int, stem: list[str]) -> list[int]:
        """Return the columns that belong under a name, as `HW 2` does under `Homework`."""
        return [
            each
            for each in self._others(at)
            if self._words[each][: len(stem)] == stem
            or self._is_in_series(each, stem)
            or (len(stem) == 1 and self._series[each] == (stem[0][0],))
        ]

    def _is_in_series(self, at: int, stem: list[str]) -> bool:
        words = self._words[at]
        if self._groups[at] == stem:
            return True
        number = next((k for k, word in enumerate(words) if word.isdecimal()), 0)
        if not number or any(map(str.isdecimal, stem)):
            return False
        if len(stem) > 1 and number == 1:
            return words[0] == "".join(word[0] for word in stem)
        return number == len(stem) and all(map(_are_alike, words, stem))

    def _series_before(self, at: int) -> list[int]:
        """Return the columns of the series that ends just to the left, if one does."""
        alike = [each for each in range(at) if self._series[each] == self._series[at - 1]]
        return alike if len(alike) > 2 else []

    def _run_before(self, at: int) -> list[int]:
        """Return the items just to the left whose points add up to this one's, if some do."""
        run, left = [], self.columns[at].points or 0.0
        for each in range(at - 1, -1, -1):
            if left < 1e-6:
                break
            if self.columns[each].role is Role.ASSIGNMENT:
                run.append(each)
                left -= self.columns[each].points or 0
        return run if len(run) > 1 and abs(left) < 1e-6 else []

    def _evidence(self, at: int, parts: list[int]) -> Evidence:
        scores = np.array([self._scores(each) for each in (at, *parts)]).T
        scores = scores[~np.isnan(scores[:, 0])]
        points = np.array([self.columns[each].points or 0.0 for each in (at, *parts)])
        return Evidence(scores[:, 0], float(points[0]), scores[:, 1:], points[1:])

    def _scores(self, at: int) -> Floats:
        if at not in self._read:
            column = self.columns[at]
            texts = self._table.texts(column.position, _ROWS_SAMPLED)
            share = (column.points or 100) / 100
            entries = map(self._table.notation.read, texts)
            self._read[at] = np.array(
                [
                    each.amount * (share if each.is_percent else 1)
                    if each.state is State.SCORED
                    else np.nan
                    for each in entries
                ]
            )
        return self._read[at]
