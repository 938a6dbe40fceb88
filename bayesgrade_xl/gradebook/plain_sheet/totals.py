"""Tells a sheet's own totals, averages and letters from the work that they sum up.

A column with points possible is an item, unless its numbers show it to be a total, or its heading
does and its numbers agree. Where the two leave doubt, the policy must say which it is.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook.model import Column, Entry, Role, State
from bayesgrade_xl.gradebook.plain_sheet.labels import is_kind_of_work
from bayesgrade_xl.gradebook.plain_sheet.possible_total import PossibleTotal
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.names import fold

_SUM_WORDS = {"total", "totals", "subtotal", "sum", "average", "avg", "mean", "gesamt", "summe"}
_SUM_WORDS |= {"durchschnitt", "moyenne", "promedio"}
_COURSE_WORDS = _SUM_WORDS | {"overall", "letter", "rank", "gpa", "weighted"}
_PERCENT_WORDS = {"percent", "percentage", "pct", "%"}
_SCORE_WORDS = _PERCENT_WORDS | {"grade", "score", "points", "pts", "mark", "marks"}
_PERIOD_WORDS = {"final", "current", "course", "term", "semester", "cumulative"}
_PERIOD_WORDS |= {"unposted", "override"}
_FILLERS = {"grand", "class", "running", "earned", "possible", "of", "out", "in", "to", "date"}
_ABBREVIATIONS = {"hw": "homework", "hwk": "homework", "cw": "classwork", "qz": "quiz"}
_DROP_WORDS = {"lowest", "highest", "best", "dropped", "drop"}
_CURVE_WORDS = {"raw", "curved", "adjusted", "scaled"}
# A sheet that began as an export may still have totals such as `Quizzes Current Score`.
_COPIED_TOTAL = re.compile(r" (?:current|unposted final) (?:score|points|grade)$")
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
    if not words <= _COURSE_WORDS | _SCORE_WORDS | _PERIOD_WORDS | _FILLERS:
        return False
    is_bare = words and (words <= _PERCENT_WORDS | {"grade"} or words & {"earned", "possible"})
    is_of_period = words & _PERIOD_WORDS and words & _SCORE_WORDS
    return bool(words & _COURSE_WORDS or is_of_period or is_bare)


def series_of(name: str) -> tuple[str, ...]:
    """Return what `Quiz 1` and `Quiz 2 Score` have in common."""
    return tuple(word for word in _words(name) if not word.isdecimal() and word not in _SCORE_WORDS)


def with_totals_marked(
    table: Table, columns: Sequence[Column], is_whole_sheet: bool = True
) -> list[Column]:
    """Return the columns, with the role SUMMARY for each total and a doubt for each that may be.

    If the columns are not the whole sheet, a total's parts may be among the other columns.
    """
    finder = _TotalFinder(table, columns, is_whole_sheet)
    for at, column in enumerate(columns):
        verdict = "item" if column.role is Role.SUMMARY else finder.verdict(at)
        if verdict == "total":
            finder.columns[at] = column._replace(role=Role.SUMMARY)
        elif verdict != "item" and column.points is not None:
            role = Role.ASSIGNMENT if verdict == "likely item" else Role.OPTIONAL
            finder.columns[at] = column._replace(role=role, doubt="may be an item or a total")
    return finder.columns


def _stem(words: list[str]) -> list[str]:
    """Return the `homework` of `Homework Total Points`."""
    return [word for word in words if word not in _SCORE_WORDS and word not in _SUM_WORDS]


def _are_alike(one: str, other: str) -> bool:
    """Say whether two words name one kind of work, as `Quiz` and `Quizzes` do."""
    short, long = sorted((_ABBREVIATIONS.get(one, one), _ABBREVIATIONS.get(other, other)), key=len)
    return long.startswith(short) and (len(short) > 2 or short == long)


class _TotalFinder:
    """Weighs each column's heading against its numbers, from left to right."""

    def __init__(self, table: Table, columns: Sequence[Column], is_whole_sheet: bool) -> None:
        self._table, self.columns, self._is_whole_sheet = table, list(columns), is_whole_sheet
        self._words = [_words(column.name) for column in columns]
        self._groups = [_words(column.group or "") for column in columns]
        self._series = [series_of(column.name) for column in columns]
        self._names = {" ".join(["", *words]) for words in self._words}
        self._claims = [self._claim(at) for at in range(len(columns))]
        self._scores = cache(self._read_scores)

    def verdict(self, at: int) -> _Verdict:
        """Say what a column is. The totals to its left must have been marked already."""
        claim = self._claims[at]
        if claim == "none":
            return self._verdict_on_other_heading(at)
        states = {entry.state for entry in self._entries(at)}
        if self._words[at] == ["letter"] and self.columns[at].points and State.SCORED in states:
            return "item"  # a `Letter` with scores is a writing assignment, not the letter grade
        if claim == "category":
            return self._verdict_on_category_total(at)
        others, measure = self._others(at), self._words[at][-1:]
        peers = (self.columns[each] for each in others if self._words[each][-1:] == measure)
        numbers = self._beside(at, others)
        if claim == "exam" and any(not each.doubt for each in peers):
            is_total = numbers.distinct_scores > 2 and numbers.follows_from_parts()
            return "total" if is_total else "item"
        is_no_score = not {"possible", "rank", "gpa"}.isdisjoint(self._words[at])
        is_text = states - {State.BLANK} == {State.UNREADABLE}
        if is_no_score or is_text or self.columns[at].points is None:
            return "total"
        is_in_range = numbers.share_in_range() >= 0.5
        if (claim == "course" and is_in_range) or numbers.follows_from_parts():
            return "total"
        # The numbers do not fit the heading. A `Total` with enough points is still a total, but
        # `Mean` out of 10 may be a quiz about means.
        is_largest = numbers.points >= min(numbers.part_points.sum(), 100)
        if claim == "course" and is_largest:
            fix = "If it is an item, name it in a category."
            self._warn(at, "does not follow from the scores, but was taken for a total", fix)
            return "total"
        return "likely total" if claim == "course" or is_in_range else "likely item"

    def _warn(self, at: int, verdict: str, fix: str) -> None:
        column, policy = self.columns[at], self._table.policy
        place = self._table.grid.place(self._table.header.row, column.position)
        named = (name for each in policy.categories.values() for name in each.items or ())
        if fold(column.name) not in map(fold, (*policy.ignore, *named)):
            self._table.warnings.append(Problem(place, f"'{column.name}' {verdict}.", fix))

    def _claim(self, at: int) -> _Claim:
        column, words = self.columns[at], self._words[at]
        name = " ".join(["", *words])
        is_final = " final " in name and name.replace(" final ", " current ") in self._names
        if _COPIED_TOTAL.search(name) or is_final:
            return "course"
        core = [word for word in words if word not in _SCORE_WORDS]
        if core in (["final"], ["cumulative"], ["cumulative", "final"]) and core != words:
            return self._claim_of_final(at)
        if is_course_total(column.name):
            if not core and column.points not in (None, 1, 100):
                return "course or exam" if words == ["grade"] else "none"
            return "course"
        stem = _stem(words)
        is_sum = stem and (core[-1] in _SUM_WORDS or (core[0] in _SUM_WORDS and len(stem) == 1))
        return "category" if is_sum or (stem and words[-1] in _PERCENT_WORDS) else "none"

    def _claim_of_final(self, at: int) -> _Claim:
        """Take `Final Score` for a total beside `Final Exam`, or an exam beside `Midterm Score`."""
        others = [words for words in self._words if words != self._words[at]]
        if any(words == ["final"] or words[:2] == ["final", "exam"] for words in others):
            return "course"
        measure = self._words[at][-1]
        peers = [words for words in others if words[1:][-1:] == [measure] and "final" not in words]
        peers = [words for words in peers if _SUM_WORDS.isdisjoint(words) and _stem(words)]
        is_in_points = measure not in {"grade", *_PERCENT_WORDS}
        is_exam = any(is_in_points or "midterm" in words for words in peers)
        return "exam" if is_exam else "course or exam"

    def _verdict_on_category_total(self, at: int) -> _Verdict:
        """Judge a heading like `Homework Total`. It is an item if its parts are kept elsewhere."""
        column, stem = self.columns[at], _stem(self._words[at])
        parts = self._parts(at, stem)
        numbers = self._beside(at, parts)
        if numbers.sums_up_all():
            return "total"
        is_numbered = any(map(str.isdecimal, stem))
        wider = self._beside(at, self._others(at))
        follows = self._sums_up_those_before(at) if is_numbered else wider.follows_from_parts()
        is_telling = wider.distinct_scores > 2 and wider.own.size > 3
        if follows and (is_telling or column.points is None):
            return "total"
        parts = [each for each in parts if self.columns[each].points != 0]
        series = [each for each in parts if self._is_in_series(each, stem)]
        is_copy = any(self._words[each] == stem for each in parts)
        is_share = self._words[at][-1] in _PERCENT_WORDS
        is_in_range = numbers.share_in_range() >= 0.8
        if is_in_range and (len(series) > 1 or (is_copy and is_share)):
            return "total"
        if column.points is None:
            # An item without points is harmless, as it counts only if the policy gives it some.
            return "total" if len(parts) > 1 else "item"
        # It takes two parts to suggest a total: `Project Proposal` may be separate work.
        run = [] if is_kind_of_work(" ".join(series_of(" ".join(stem)))) else self._run_before(at)
        just_left = [each for each in range(at) if self._series[each] == self._series[at - 1]]
        series_before = just_left if len(just_left) > 2 and not is_numbered else []
        if (
            (len(parts) > 1 and is_in_range)
            or (run and self._beside(at, run).share_in_range() >= 0.8)
            or (follows and column.points >= 100)
            or self._beside(at, series_before).follows_closely()
            or not self._is_whole_sheet
        ):
            return "likely total"
        is_within_series = series_before and self._beside(at, series_before).share_in_range() == 1
        if series or is_copy or is_within_series:
            return "likely item"
        if not is_share and not is_numbered:
            self._warn(at, "sums up no other columns, so it counts", "If it should not, ignore it.")
        return "item"

    def _verdict_on_other_heading(self, at: int) -> _Verdict:
        """Go by the numbers, and by a name such as `Quizzes` beside `Quiz 1` and `Quiz 2`."""
        column, words = self.columns[at], self._words[at]
        stem, series = _stem(words), self._series[at]
        if words[-1:] == ["grade"] and self._sums_up_those_before(at):
            return "total" if self._beside(at, []).distinct_scores > 3 else "likely total"
        if self._is_intermediate_step(at):
            return "total" if column.points is None else "likely total"
        if stem and not any(map(str.isdecimal, stem)):
            parts = [each for each in self._parts(at, stem) if self._is_in_series(each, stem)]
            if len(parts) > 1 and (numbers := self._beside(at, parts)).own.any():
                if numbers.sums_up_all() and numbers.distinct_scores:
                    return "total"
                if numbers.share_in_range() == 1:
                    return "likely total"
        if not (run := self._run_before(at)):
            return "item"
        numbers = self._beside(at, run)
        if not numbers.is_sum() or numbers.distinct_scores < 2:
            return "item"
        # If an exam is the sum of its questions, the policy may count either it or them.
        is_sure = numbers.distinct_scores > 3 and not is_kind_of_work(" ".join(series))
        return "total" if is_sure else "likely total"

    def _is_intermediate_step(self, at: int) -> bool:
        """Say whether a heading is like `Lowest Quiz`, or `Exam 1 Curved` beside `Exam 1`."""
        words = self._words[at]
        if not _DROP_WORDS.isdisjoint(words):
            rest = set(self._series[at]) - _DROP_WORDS - _FILLERS
            return not rest or is_kind_of_work(" ".join(rest))
        if _CURVE_WORDS.isdisjoint(words) or self.columns[at].points is None:
            return False
        plain = [[word for word in _stem(each) if word not in _CURVE_WORDS] for each in self._words]
        return plain.count(plain[at]) > 1

    def _sums_up_those_before(self, at: int) -> bool:
        before = [each for each in reversed(self._others(at)) if each < at]
        return self._beside(at, before).sums_up_from(0)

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

    def _run_before(self, at: int) -> list[int]:
        """Return the items just to the left whose points add up to this one's, if some do."""
        run, left = [], self.columns[at].points or 0.0
        for each in reversed(range(at)):
            if left >= 1e-6 and self.columns[each].role is Role.ASSIGNMENT:
                run.append(each)
                left -= self.columns[each].points or 0
        return run if len(run) > 1 and abs(left) < 1e-6 else []

    def _beside(self, at: int, parts: list[int]) -> PossibleTotal:
        """Set a column's numbers beside those of the columns that it may be made of."""
        scores = np.array([self._scores(each) for each in (at, *parts)]).T
        scores = scores[~np.isnan(scores[:, 0])]
        points = np.array([self.columns[each].points or 0.0 for each in (at, *parts)])
        kinds = [self._series[each] for each in parts]
        return PossibleTotal(scores[:, 0], float(points[0]), scores[:, 1:], points[1:], kinds)

    def _read_scores(self, at: int) -> Floats:
        entries, share = self._entries(at), (self.columns[at].points or 100) / 100
        amounts = [each.amount * (share if each.is_percent else 1) for each in entries]
        return np.where([each.state is State.SCORED for each in entries], amounts, np.nan)

    def _entries(self, at: int) -> list[Entry]:
        texts = self._table.texts(self.columns[at].position, _ROWS_SAMPLED)
        return list(map(self._table.notation.read, texts))
