"""Says which of a sheet's columns are work, which are not and why, and which are in doubt.

A formula decides first, then arithmetic that holds for the class, then a few plain headings. Any
other word of a heading only raises a question.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.errors import listed
from bayesgrade_xl.gradebook.model import About, Column, Doubt, OwnTotal, Role
from bayesgrade_xl.gradebook.plain_sheet import heading_words as words
from bayesgrade_xl.gradebook.plain_sheet.computed import find_derivations, in_series
from bayesgrade_xl.gradebook.plain_sheet.identity import is_detail
from bayesgrade_xl.gradebook.plain_sheet.labels import is_kind_of_work
from bayesgrade_xl.gradebook.plain_sheet.optional_work import optional_work
from bayesgrade_xl.gradebook.plain_sheet.scores import SheetScores
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.gradebook.recipes import Derivation, Recipe, is_whole, sources_of, spelt_out
from bayesgrade_xl.policy.roles import COUNT, EXTRA_CREDIT, FRACTIONS, IGNORE, original_of

_SMALLEST_CODE = 1000
_LARGEST_CURVE = 0.05
_AS_CLOSE_AS_A_TOTAL = "it keeps as close to the other scores as a total would"


class Findings(NamedTuple):
    """A sheet's columns with their roles, and how it computes some of them."""

    columns: list[Column]
    derivations: dict[int, Derivation]
    total: OwnTotal | None


def find_roles(table: Table, columns: Sequence[Column], is_whole_sheet: bool = True) -> Findings:
    """Judge each column. If they are not the whole sheet, a total's parts may be elsewhere."""
    if not columns:
        return Findings([], {}, None)
    return _Judge(table, columns, is_whole_sheet).findings()


class _Judge:
    def __init__(self, table: Table, columns: Sequence[Column], is_whole_sheet: bool) -> None:
        self._table, self._is_whole_sheet = table, is_whole_sheet
        self._columns = {each.position: each for each in columns}
        self._scores = SheetScores(table.grid, table.sample, columns, table.notation)
        self._has_points = not is_whole_sheet or any(each.points for each in columns)
        self._retakes: set[int] = set()
        for at in list(self._columns):
            self._by_own_numbers(at)
        open_ones = [each for each in self._columns.values() if each.role is not Role.SUMMARY]
        self._retakes |= set(self._take_in_retakes(open_ones))
        self._derivations = find_derivations(table, open_ones, self._scores, self._retakes)

    def _take_in_retakes(self, columns: list[Column]) -> Iterator[int]:
        """Yield the retakes, once their scores stand in for the originals'."""
        by_name = {each.name: each for each in columns}
        for at, doubt in optional_work(self._table, columns).items():
            if original := by_name.get(original_of(doubt.role)):
                in_proportion = bool(original.points and self._columns[at].points)
                self._scores.replace_by_retake(original.position, at, in_proportion)
                yield at

    def findings(self) -> Findings:
        for at in self._derivations:
            self._confirm_hints(at)
        for at in sorted(self._derivations):
            self._by_derivation(at)
        for at in self._open():
            self._by_heading(at)
        parts = {at for each in self._derivations.values() for at in each.parts}
        for at in (at for at in self._open() if at not in parts and self._numbers(at)):
            if self._columns[at].points is None and (evidence := self._unlike_scores(at)):
                self._ask(at, IGNORE, evidence, "unused")
        self._by_closeness()
        total = self._course_total() if self._is_whole_sheet else None
        for at in self._open():
            self._by_what_is_left(at, total)
        own = None if total is None else OwnTotal(total, self._rounding(total))
        return Findings(list(self._columns.values()), self._derivations, own)

    def _rounding(self, at: int, most_steps: int = 4) -> float:
        """Add up the rounding of a column, and of the subtotals that it is made of."""
        recipe = self._derivations[at].recipe if at in self._derivations and most_steps else None
        parts = [
            (k, x) for k, x in (recipe.factors if recipe else {}).items() if k in self._derivations
        ]
        is_sum = recipe is not None and all(x == 1 for x in recipe.factors.values())
        own = 0.0005 if is_sum and self._is_exact(at) else self._scores.rounding[at]
        return own + sum(abs(x) * self._rounding(k, most_steps - 1) for k, x in parts)

    def _is_exact(self, at: int) -> bool:
        recipe = self._derivations[at].recipe or Recipe({})
        return bool(np.nanmedian(np.abs(self._scores.under(recipe) - self._scores.of[at])) < 1e-6)

    def _confirm_hints(self, at: int) -> None:
        """Take the numbers in brackets for points, if full marks then give the total's own."""
        column, recipe = self._columns[at], spelt_out(at, self._derivations)
        if not recipe or not recipe.only_weighs or not self._derivations[at].is_sure:
            return
        parts = [self._columns[each] for each in recipe.factors]
        points = {x.position: x.points or x.hinted_points or 0 for x in parts}
        if not all(points.values()):
            return
        full, own = recipe.full_marks(points), column.points or column.hinted_points
        is_sum = all(each == 1 for each in recipe.factors.values())
        fits = all(max(self._numbers(k), default=0) <= 1.1 * x for k, x in points.items())
        if fits and (np.isclose(full, own, rtol=0.002) if own else is_whole(full) and not is_sum):
            for each in (each for each in parts if each.points is None):
                self._columns[each.position] = each._replace(
                    points=each.hinted_points, role=Role.ASSIGNMENT
                )
            self._has_points = True

    def _leave_out(self, at: int, evidence: str) -> None:
        self._columns[at] = self._columns[at]._replace(role=Role.SUMMARY, evidence=evidence)

    def _ask(self, at: int, role: str, evidence: str, about: About = "total") -> None:
        column = self._columns[at]
        guess = Role.OPTIONAL if role == IGNORE else column.role
        self._columns[at] = column._replace(role=guess, doubt=Doubt(role, evidence, about))

    def _open(self) -> list[int]:
        pairs = self._columns.items()
        return [at for at, each in pairs if each.role is not Role.SUMMARY and not each.doubt]

    def _work(self) -> list[int]:
        """Return the columns with scores that so far seem to be work."""
        return [
            at
            for at, each in self._columns.items()
            if each.role is not Role.SUMMARY and self._scores.has_numbers(at)
            if not (each.doubt and each.doubt.role == IGNORE) and at not in self._retakes
        ]

    def _names(self, positions: Sequence[int]) -> str:
        return listed([self._columns[at].name for at in positions], 4)

    def _numbers(self, at: int) -> list[float]:
        return [each for each in self._scores.of[at].tolist() if not np.isnan(each)]

    def _by_own_numbers(self, at: int) -> None:
        """Leave out a column without points that numbers the rows, or holds codes or a maximum."""
        column, numbers = self._columns[at], self._numbers(at)
        if column.role is Role.SUMMARY or not numbers:
            return
        before, size = self._columns.get(at - 1), len(self._table.rows.students)
        is_level = len(set(numbers) - {0}) == 1
        if words.is_a_maximum(column.name) and is_level and before:
            if before.points is None and max(self._numbers(at - 1), default=0) <= 1.5 * max(
                numbers
            ):
                self._columns[at - 1] = before._replace(points=max(numbers), role=Role.ASSIGNMENT)
                self._scores.points[at - 1] = max(numbers)
            self._leave_out(at, f"it gives the points possible of {before.name}")
        elif column.points is None and column.hinted_points is None:
            are_whole = all(each.is_integer() for each in numbers)
            is_running = len(set(numbers)) == len(numbers) > 4 and are_whole
            if is_running and min(numbers) >= 0 and max(numbers) <= size and self._is_in_front(at):
                self._leave_out(at, "it numbers the students")
            elif are_whole and min(numbers) >= _SMALLEST_CODE and self._is_in_front(at):
                self._leave_out(at, "it holds codes, far above any score")
            elif is_detail(column.name) and (self._has_points or self._is_roster):
                self._leave_out(at, "it is about the student, and has no points")

    @cached_property
    def _is_roster(self) -> bool:
        return all(is_detail(x.name) for at, x in self._columns.items() if self._numbers(at))

    def _is_in_front(self, at: int) -> bool:
        """Say whether a column is not within a series of items."""
        own = words.series_of(self._columns[at].name)
        others = (each for each in self._columns.values() if each.position != at)
        return not own or own not in (words.series_of(each.name) for each in others)

    def _by_derivation(self, at: int) -> None:
        column, (parts, _, is_sure, is_formula, _) = self._columns[at], self._derivations[at]
        verb = "its formula works it out" if is_formula else "it follows, for the class,"
        evidence = f"{verb} from {self._names(parts)}"
        own = [self._columns[each] for each in parts if each not in self._derivations]
        is_named = words.may_sum_up(column.name) or words.may_be_course_total(column.name)
        is_named |= words.is_plainly_a_total(column.name)
        lacks_points = self._has_points and column.points is None
        is_only_points = bool(column.points) and len(own) == len(parts) < len(self._work()) - 1
        is_only_points &= not any(each.points is not None for each in own)
        if is_only_points and any(self._columns[k].points for k in self._work() if k != at):
            del self._derivations[at]  # It is the item, and its parts are the marker's working.
            for each in own:
                self._ask(each.position, IGNORE, f"it is a part of {column.name}, with no points")
        elif self._is_adjusted_work(at):
            self._ask(at, COUNT, f"{evidence}, in a way that weights cannot give")
            for each in own:
                self._ask(each.position, IGNORE, f"{column.name} takes its place")
        elif is_sure or is_named or lacks_points:
            self._leave_out(at, evidence)
        else:
            self._ask(at, IGNORE, evidence)

    def _is_adjusted_work(self, at: int) -> bool:
        """Say whether a column is an item after a curve or a penalty, which is what must count."""
        column, (parts, recipe, *_) = self._columns[at], self._derivations[at]
        sources = sources_of(at, self._derivations) - self._derivations.keys()
        others = set(self._work()) - self._derivations.keys() - sources
        is_used = any(
            at in each.parts and len(each.parts) > 1 for each in self._derivations.values()
        )
        if (
            not others
            or len(sources) > 2 * len(others) + 2
            or not self._scores.has_numbers(at)
            or not (is_used or column.points)
        ):
            return False
        if set(parts) & self._derivations.keys() or "lowest" in words.words_of(column.name):
            return False
        if recipe is None or not recipe.only_weighs:
            users = [each.recipe for each in self._derivations.values() if at in each.parts]
            return not any(each and each.factors.get(at, 0) < 0 for each in users)
        full = recipe.full_marks(self._scores.points)
        is_stated = len(parts) == 1 and column.points and self._columns[parts[0]].points
        return bool(is_stated) and abs(full / (column.points or 1) - 1) > 0.02

    def _by_heading(self, at: int) -> None:
        column, name = self._columns[at], self._columns[at].name
        others = [each for each in self._work() if each != at]
        has_numbers = self._scores.has_numbers(at)
        if not has_numbers and column.points is None:
            if words.may_be_course_total(name):
                self._leave_out(at, "its heading says that it is a total")
            return
        if words.is_plainly_a_total(name) and (others or not self._is_whole_sheet):
            most = min(sum(self._scores.points[each] for each in others), 100)
            is_small = bool(column.points) and (column.points or 0) < most
            if words.words_of(name) == ["letter"] and column.points and has_numbers:
                return  # A `Letter` with scores is a writing assignment.
            if is_small and not self._is_within(at, others):
                self._ask(at, COUNT, "it is named like a total, but its numbers are unlike one")
            else:
                self._leave_out(at, "its heading says that it is a total")
            return
        if words.words_of(name) in (["percent"], ["percentage"]) and column.points not in (
            None,
            1,
            100,
        ):
            return  # It is the topic of a piece of work.
        if words.may_be_course_total(name):
            if any(
                at in x.parts and len(x.parts) > 1 and x.is_sure for x in self._derivations.values()
            ):
                return
            parts = [] if self._has_peers(at) else others
        elif words.may_sum_up(name) or is_kind_of_work(name):
            parts = [] if self._has_peers(at) else self._parts_by_name(at, others)
        else:
            return
        is_elsewhere = not self._is_whole_sheet and not is_kind_of_work(name)
        if is_elsewhere or (words.is_a_step(name) and parts):
            self._ask(at, IGNORE, "it is named like a total, or a step towards one")
        elif parts and self._is_within(at, parts) and self._goes_with(at, parts):
            self._ask(at, IGNORE, f"it is named like a total, and goes with {self._names(parts)}")
        elif parts and (words.may_sum_up(name) or words.may_be_course_total(name)):
            if column.points is None and self._has_points:
                self._ask(at, IGNORE, "it is named like a total, and has no points")
            else:
                self._ask(at, COUNT, "it is named like a total, but no sum of the scores gives it")

    def _has_peers(self, at: int) -> bool:
        """Say whether most items end as this one does, like `Test 1 %` beside `Final %`."""
        others = [each for each in self._work() if each != at]
        own = words.words_of(self._columns[at].name)
        peers = [x for x in others if words.words_of(self._columns[x].name)[-1:] == own[-1:]]
        is_alike = len(own) > 1 and 2 * len(peers) >= len(others) > 0
        return is_alike and not (self._is_within(at, others) and self._goes_with(at, others))

    def _parts_by_name(self, at: int, others: list[int]) -> list[int]:
        """Return the columns that belong under a name, as `HW 2` does under `Homework Total`."""
        column = self._columns[at]
        stem = words.stem_of(column.name)

        def belongs(other: Column) -> bool:
            own = words.words_of(other.name)
            if words.is_a_step(column.name):
                return own[: len(stem)] == stem
            if any(map(str.isdecimal, stem)):  # It is the same item again, or one of its questions.
                return own == stem or (own[: len(stem)] == stem and own[-1].isdecimal())
            initial = len(stem) == 1 and words.series_of(other.name) and own[0][0] == stem[0][0]
            is_short_for = initial and all(each in "".join(stem) for each in own[0])
            return bool(is_short_for) or own == stem or words.words_of(other.group or "") == stem

        parts = [each for each in others if belongs(self._columns[each])]
        if len(parts) > 1 or words.may_sum_up(column.name):
            # Under another name, a subtotal follows the series that it sums up.
            series = in_series([self._columns[each] for each in others])
            before = [each for each in series if each[-1] == at - 1 and len(each) > 1]
            is_named = words.may_sum_up(column.name) and len(stem) < 2 and self._scores.size > 2
            return parts or [
                k for each in before if is_named and self._goes_with(at, each) for k in each
            ]
        return []

    def _is_within(self, at: int, parts: Sequence[int]) -> bool:
        """Say whether nearly every student's figure lies between their worst and best part."""
        own, shares = self._scores.of[at], np.nan_to_num(self._scores.shares(parts))
        has_number = ~np.isnan(own)
        if not has_number.any() or not parts:
            return True
        low, high = shares.min(axis=1) - _LARGEST_CURVE, shares.max(axis=1) + _LARGEST_CURVE
        own = own / self._scores.points[at]
        return bool(((low < own) & (own < high))[has_number].mean() >= 0.8)

    def _goes_with(self, at: int, parts: Sequence[int]) -> bool:
        """Say whether a column is as close to the mean of its parts as a weighted mean would be."""
        own, shares = self._scores.of[at], np.nan_to_num(self._scores.shares(parts))
        has_number = ~np.isnan(own)
        if not has_number.any():
            return True
        gaps = np.abs(own / self._scores.points[at] - shares.mean(axis=1))[has_number]
        scatter = np.abs(shares - shares.mean(axis=1, keepdims=True))[has_number]
        return bool(gaps.mean() <= 0.75 * scatter.mean() + 0.005)

    def _by_closeness(self) -> None:
        """Ask about a last column that keeps far closer to the other scores than any of them do."""
        *others, at = self._work() or [0]
        if len(others) < 2 or at not in self._open() or not self._is_in_front(at):
            return
        column = self._columns[at]
        is_part = any(
            at in each.parts and len(each.parts) > 1 for each in self._derivations.values()
        )
        has_own_group = column.group and column.group != self._columns[others[-1]].group
        if is_part or has_own_group or column.stated_weight not in (None, 100):
            return
        if (is_kind_of_work(column.name) and column.points) or not self._is_within(at, others):
            return
        shares = np.nan_to_num(self._scores.shares([*others, at])[~np.isnan(self._scores.of[at])])
        *theirs, own = (
            _scatter_around_mean(shares[:, :-1], shares[:, k], k) for k in range(len(others) + 1)
        )
        if len(shares) >= len(others) + 6:  # With so many, any weights would have been found.
            fitted = shares[:, :-1] @ np.linalg.lstsq(shares[:, :-1], shares[:, -1], rcond=None)[0]
            spare = len(shares) / (len(shares) - len(others))
            own = 2 * float((shares[:, -1] - fitted).std() * np.sqrt(spare))
        is_finer = self._scores.rounding[at] < min(self._scores.rounding[each] for each in others)
        is_telling = len(set(self._numbers(at))) > 4 and own < 0.5 * np.median(theirs)
        if (is_finer and own < np.median(theirs)) or (is_telling and own < 0.8 * min(theirs)):
            self._ask(at, IGNORE, _AS_CLOSE_AS_A_TOTAL)

    @cached_property
    def _series(self) -> list[list[int]]:
        return in_series([self._columns[at] for at in self._work()])

    def _course_total(self) -> int | None:
        """Choose the column that takes in the most work, and of those the most exact."""
        work = set(self._work())
        ranks = {}
        for at in (at for at in self._columns if at not in work and self._scores.has_numbers(at)):
            column, recipe = self._columns[at], spelt_out(at, self._derivations)
            covered = sources_of(at, self._derivations) & work
            is_named = words.may_be_course_total(column.name) and not words.is_a_maximum(
                column.name
            )
            is_close = column.doubt is not None and column.doubt.evidence == _AS_CLOSE_AS_A_TOTAL
            if at not in self._derivations:
                if (is_named or is_close) and not words.is_no_score(column.name):
                    ranks[at] = (len(work) - 0.5, False, False, 0.0, at)
                continue
            spans = sum(not covered.isdisjoint(each) for each in self._series)
            rest = (
                k for k in work - covered if self._columns[k].points or not self._is_in_front(k)
            )
            is_last = at > max({*covered, *rest}, default=0) and (spans > 1 or is_named)
            if covered == work or (2 * len(covered) > len(work) and is_last):
                blur = self._scores.rounding[at] / (max(self._numbers(at)) or 1)
                is_curved = bool(recipe and abs(recipe.constant) > 1e-9)
                ranks[at] = (len(covered), bool(recipe), is_curved, -round(blur, 3), at)
        return max(ranks, key=ranks.__getitem__, default=None) if work else None

    def _by_what_is_left(self, at: int, total: int | None) -> None:
        column, numbers = self._columns[at], self._numbers(at)
        if not numbers or at in self._retakes:
            return
        sources = sources_of(total, self._derivations) if total is not None else set()
        is_part = any(at in each.parts for each in self._derivations.values())
        if sources and at not in sources and len(set(numbers)) > 1 and total is not None:
            if not words.says_optional(column.name):
                is_next = any(at in each and not sources.isdisjoint(each) for each in self._series)
                left_out = f"your {self._columns[total].name} leaves it out"
                is_narrow = sum(not sources.isdisjoint(each) for each in self._series) < 2
                is_work = (is_next and words.series_of(column.name)) or (
                    is_narrow and column.points
                )
                role = COUNT if is_work else IGNORE
                self._ask(
                    at,
                    role,
                    left_out if role == IGNORE else f"it seems to be work, though {left_out}",
                    "unused",
                )
        elif total is not None and self._is_on_top(at, total):
            evidence = f"your {self._columns[total].name} reaches full marks without it"
            self._ask(at, EXTRA_CREDIT, evidence, "optional")
        elif (column.points or 0) >= 10 and self._are_fractions(at):
            self._ask(
                at, FRACTIONS, f"no score is over 1, though it is out of {column.points:g}", "scale"
            )
        elif column.points is None and (self._has_points or self._is_amid_percentages(at)):
            if is_part or not self._is_in_front(at) or self._is_among_items(at):
                self._columns[at] = column._replace(role=Role.ASSIGNMENT)
            else:
                self._ask(
                    at,
                    IGNORE,
                    "it has no points possible, and stands apart from the items",
                    "unused",
                )

    def _is_amid_percentages(self, at: int) -> bool:
        others = [self._scores.unit[each] != 1 for each in self._work() if each != at]
        return self._scores.unit[at] == 1 and 2 * sum(others) > len(others)

    def _is_on_top(self, at: int, total: int) -> bool:
        """Say whether an item is all that lifts a total's full marks past its scale."""
        recipe, own = spelt_out(total, self._derivations), self._columns[total].points
        if not recipe or at not in recipe.factors or not self._is_in_front(at):
            return False
        points = {k: self._columns[k].points or 0 for k in recipe.factors}
        if not all(points.values()) or (not own and set(recipe.factors.values()) == {1}):
            return False
        full, rest = recipe.full_marks(points), recipe.full_marks(points | {at: 0})
        is_top = (lambda x: bool(np.isclose(x, own, rtol=0.002))) if own else is_whole
        return is_top(rest) and not is_top(full) and full < 1.25 * rest

    def _are_fractions(self, at: int) -> bool:
        numbers = self._numbers(at)
        return max(numbers) <= 1.1 and any(each % 1 for each in numbers) and len(numbers) > 1

    def _is_among_items(self, at: int) -> bool:
        items = [k for k in self._work() if self._columns[k].points or self._scores.unit[k] != 1]
        column = self._columns[at]
        is_named = is_kind_of_work(column.name) or words.says_optional(column.name)
        is_marked = column.hinted_points or column.stated_weight
        return bool(is_named or is_marked or (items and items[0] < at < items[-1]))

    def _unlike_scores(self, at: int) -> str:
        """Say what makes a column without points look like a fact about the student."""
        column, numbers = self._columns[at], self._numbers(at)
        if column.hinted_points or column.stated_weight or not self._is_in_front(at):
            return ""
        if is_detail(column.name) or at < max(self._table.identity.values()) < max(self._columns):
            return "it stands with the facts about the student, and has no points"
        if is_kind_of_work(column.name) or self._scores.unit[at] != 1:
            return ""
        is_first = not any(each < at for each in self._work() if each not in self._derivations)
        if min(numbers) > 100 and min(numbers) > 0.5 * max(numbers) and len(set(numbers)) < 9:
            return "its numbers are like those of rooms or classes, and not like scores"
        if is_first and len(set(numbers)) <= min(len(numbers) / 2, 4) and min(numbers) > 0:
            return "it has only a few values, like a group's number"
        if len(set(numbers)) == 1 < len(numbers) and at - 1 in self._work():
            return f"it is the same for everyone, so may be the points of {self._names([at - 1])}"
        return ""


def _scatter_around_mean(shares: Floats, own: Floats, number: int) -> float:
    """Return how far one column strays from the mean of the others, beyond a steady gap."""
    others = shares[:, np.arange(shares.shape[1]) != number]
    return float((own - others.mean(axis=1)).std())
