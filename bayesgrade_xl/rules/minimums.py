"""Minimums: a percentage that a student must reach to earn more than a certain letter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints, ratio
from bayesgrade_xl.course import Course, Reason, Totals, Work
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.phrases import named
from bayesgrade_xl.course.rule import Rule
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.rules.letters import as_shown


class Minimum(NamedTuple):
    """A percentage under `score`, on one item or in a category, caps the letter."""

    subject: str
    """The name of the item or the category."""
    items: tuple[int, ...]
    """The item, or the category's graded items."""
    category: int | None
    score: float
    letter: int
    """An index into the course's letters."""

    @property
    def where(self) -> str:
        """`on Final`, or `in Labs`."""
        return f"{'on' if self.category is None else 'in'} {self.subject}"

    def percent(self, course: Course, earned: Floats, is_judged: Flags, totals: Totals) -> Floats:
        """Return each student's percentage, or NaN while none of the work `is_judged`."""
        if self.category is None:
            [item] = self.items
            top, bottom = earned[:, item], course.points[item] * is_judged[:, item]
        else:
            has_begun = (is_judged & (course.possible > 0))[:, self.items].any(axis=1)
            top = totals.earned[:, self.category]
            bottom = totals.possible[:, self.category] * has_begun
        return np.where(bottom > 0, 100 * ratio(top, bottom), np.nan)

    def reason(self, course: Course, percent: float) -> Reason:
        """Tell a student that they are under it."""
        return Reason(
            "letter_capped",
            f"{self.subject} is at {round(percent, 2):g}%, under the minimum of {self.score:g}%, "
            f"so the letter can be {course.letters[self.letter]} at best.",
            before=percent,
        )

    def warning(self, course: Course) -> str:
        """Tell a student what the work that is still to come must reach."""
        return (
            f"With under {self.score:g}% {self.where}, "
            f"your letter is {course.letters[self.letter]} at best."
        )


class Standing(NamedTuple):
    """Students by minimums: who is under each, and with what percentage as shown."""

    minimums: tuple[Minimum, ...]
    is_under: Flags
    percent: Floats

    @property
    def best_letter_allowed(self) -> Ints:
        """Each student's best possible letter, as an index into the course's letters."""
        letters = np.array([each.letter for each in self.minimums], dtype=np.intp)
        best: Ints = (self.is_under * letters).max(axis=1, initial=0)
        return best

    def reasons(self, course: Course, student: int, below: int = -1) -> list[Reason]:
        """Return the minimums that a student is under, and that cap them below a letter."""
        return [
            minimum.reason(course, float(self.percent[student, number]))
            for number, minimum in enumerate(self.minimums)
            if self.is_under[student, number] and minimum.letter > below
        ]


@dataclass(frozen=True)
class Minimums(Rule):
    """A minimum is judged after the other rules, and waits for work that is still to come."""

    key = "minimums"
    order = 90
    topic = "letters"

    minimums: tuple[Minimum, ...]

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        policy, minimums = binding.policy, []
        for number, stated in enumerate(policy.minimums):
            place, letter = policy.place(cls.key, number), list(policy.letters).index(stated.cap)
            for at, name in enumerate(binding.categories):
                if fold(name) == fold(stated.category or ""):
                    graded = (each for each in binding.members(at) if binding.items[each].is_graded)
                    minimums.append(Minimum(name, tuple(graded), at, stated.score, letter))
            for index in binding.find([stated.item] if stated.item else [], place):
                item = binding.items[index]
                minimums.append(Minimum(item.name, (index,), None, stated.score, letter))
                if not item.points:
                    problem = f"A minimum is a share of points, and there are none: {item.name}."
                    binding.refuse(place, problem, "Give the item 'points'.")
        judged = tuple(sorted({index for each in minimums for index in each.items}))
        binding.mark(judged, has_minimum=True)
        return cls(judged, tuple(minimums)) if minimums else None

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        for each in policy.minimums:
            yield (
                f"If you are under {each.score:g}% {'on' if each.item else 'in'} "
                f"{named([each.item or each.category or ''])}, your letter is {each.cap} at best."
            )

    @classmethod
    def named_items(cls, policy: Policy) -> Iterator[str]:
        return (each.item for each in policy.minimums if each.item)

    promised_items = named_items


def judge(
    rule: Minimums | None, course: Course, work: Work, earned: Floats, totals: Totals
) -> Standing:
    """Compare each student's scores, after the other rules, with the course's minimums."""
    minimums = rule.minimums if rule else ()
    percent = np.empty((len(earned), len(minimums)))
    for number, minimum in enumerate(minimums):
        percent[:, number] = minimum.percent(course, earned, work.counted & ~work.to_come, totals)
    percent = as_shown(percent, course.policy.round)
    return Standing(minimums, percent < [each.score for each in minimums], percent)


def capped_chances(chances: Floats, best_allowed: Ints) -> Floats:
    """Move the chances of the letters above each student's cap onto the cap."""
    position = np.arange(chances.shape[1]) - best_allowed[:, None]
    return np.where(position > 0, chances, np.cumsum(chances, axis=1) * (position == 0))
