"""Works out which students each file should have a row for, and reports those that it lacks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from bayesgrade_xl.arrays import Flags
from bayesgrade_xl.errors import Problem, counted, listed
from bayesgrade_xl.gradebook.matching import MOST_NAMED, described
from bayesgrade_xl.gradebook.model import ABSENT, Gradebook
from bayesgrade_xl.gradebook.name_fit import name_words
from bayesgrade_xl.gradebook.same_item import is_item, item_key
from bayesgrade_xl.policy import Policy


class Coverage:
    """Who is in which file, for a gradebook that has the columns of several side by side."""

    def __init__(self, gradebook: Gradebook, has_scores: Sequence[bool], policy: Policy) -> None:
        self._students, self._sheets = gradebook.students, gradebook.sheets
        self._has_scores, self._policy = np.array(has_scores), policy
        self.has_row = np.array([sheet.rows for sheet in self._sheets]) >= 0
        """Files by students."""
        self._names = [name_words(student.name) for student in self._students]
        self._items: list[set[tuple[str, ...]]] = [set() for _ in self._sheets]
        for column in gradebook.columns:
            if is_item(column, policy):
                self._items[column.sheet].add(item_key(column.name))
        self.are_sections = np.zeros((len(self._sheets), len(self._sheets)), dtype=bool)
        """Files by files: whether the two hold the scores of different parts of the class."""
        for one, other in combinations(np.flatnonzero(self._has_scores).tolist(), 2):
            self.are_sections[[one, other], [other, one]] = self._are_sections(one, other)

    def _are_sections(self, one: int, other: int) -> bool:
        """Allow for a few students who changed section, and so are in both files."""
        ours, theirs = self.has_row[one], self.has_row[other]
        shared = np.count_nonzero(ours & theirs)
        if not shared:
            return True
        if 2 * shared > min(ours.sum(), theirs.sum()):
            return False
        # If most of the other students have namesakes, it is one class with two kinds of id.
        fewer, more = sorted(
            (self._names_of(ours & ~theirs), self._names_of(theirs & ~ours)), key=len
        )
        few_namesakes = 2 * len(fewer & more) <= min(len(fewer) + 1, len(more))
        return few_namesakes and not self._items[one].isdisjoint(self._items[other])

    def _names_of(self, chosen: Flags) -> set[frozenset[str]]:
        return {self._names[at] for at in np.flatnonzero(chosen) if self._names[at]}

    def split_students(self) -> Iterator[Problem]:
        """Find a student who has another id in each file, and so would become two."""
        # Of the namesakes who are in just the same files, one stands for all.
        bearers: dict[frozenset[str], dict[bytes, int]] = defaultdict(dict)
        for at, name in enumerate(self._names):
            if len(name) > 1:
                bearers[name].setdefault(self.has_row[:, at].tobytes(), at)
        for namesakes in bearers.values():
            for one, other in combinations(namesakes.values(), 2):
                if not self._are_two(one, other):
                    yield self._split(one, other)

    def _are_two(self, one: int, other: int) -> bool:
        """Say whether two namesakes have a row each in one file, or are in different sections."""
        files = product(
            np.flatnonzero(self.has_row[:, one]), np.flatnonzero(self.has_row[:, other])
        )
        return any(ours == theirs or self.are_sections[ours, theirs] for ours, theirs in files)

    def _split(self, one: int, other: int) -> Problem:
        sheet = self._sheets[int(np.argmax(self.has_row[:, other] & self._has_scores))]
        first, second = described(self._students[one]), described(self._students[other])
        return Problem(
            sheet.grid.place(sheet.rows[other]),
            f"{second} matches nobody, and {first} has no row in this file.",
            "If they are one student, give them one id. If they are two, give each a row in this "
            "file, or add a roster that lists both.",
        )

    def absences(self, merged: Gradebook) -> Iterator[Problem]:
        """Name the students whom each file lacks. `merged` has each item once."""
        fix = "Check their ids and emails, or withdraw them in an adjustments file."
        for number, sheet in enumerate(self._sheets):
            items = [
                at
                for at, column in enumerate(merged.columns)
                if number in column.sheets and is_item(column, self._policy)
            ]
            is_absent = ~self.has_row[number]
            is_pending = is_absent & (merged.cells[:, items] == ABSENT).any(axis=1)
            is_in_another_section = self.has_row[self.are_sections[number]].any(axis=0)
            for group, effect in (
                (is_pending, "Their scores there are pending, not 0. "),
                (is_absent & ~is_pending & ~is_in_another_section, ""),
            ):
                if absent := [described(self._students[at]) for at in np.flatnonzero(group)]:
                    names = listed(absent, MOST_NAMED)
                    problem = f"Has no row for {counted(len(absent), 'student')}: {names}."
                    yield Problem(sheet.grid.whole, problem, effect + fix)
