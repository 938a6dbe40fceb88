"""Minimums: a percentage that a student must reach to earn more than a certain letter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints, ratio
from bayesgrade_xl.course import Course, Reason, Totals, Work
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.course.phrases import named
from bayesgrade_xl.course.rule import Rule
from bayesgrade_xl.errors import Place, counted, listed
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.policy.rules import Minimum as Stated
from bayesgrade_xl.rules.letters import as_shown
from bayesgrade_xl.rules.weightings import figure_in


@dataclass(frozen=True)
class Minimum:
    """A percentage under `score` caps the letter, as do fewer than `count` items that reach it."""

    subject: str
    """The name of the item or the category, or with a `count` the items' pattern in words."""
    items: tuple[int, ...]
    """The item, the items to be counted, or the category's graded items."""
    category: str | None
    """The policy's name for a category or a parent, which is judged over all the terms."""
    score: float
    letter: int
    """An index into the course's letters."""
    count: int | None = None

    @property
    def demand(self) -> str:
        """`40% on Final`, `50% in Labs`, or `4 items at 100% or above in Targets`."""
        if self.count:
            where = f"{'among' if self.category is None else 'in'} {self.subject}"
            return f"{counted(self.count, 'item')} at {self.score:g}% or above {where}"
        return f"{self.score:g}% {'on' if self.category is None else 'in'} {self.subject}"

    def judge(
        self, course: Course, work: Work, earned: Floats, totals: Totals
    ) -> tuple[Flags, Floats]:
        """Return who is under it, and each student's percentage as shown, or else their count."""
        items = list(self.items)
        is_judged = work.counted[:, items] & ~work.to_come[:, items]

        def shown(top: Floats, bottom: Floats) -> Floats:
            percent = np.where(bottom > 0, 100 * ratio(top, bottom), np.nan)
            return as_shown(percent, course.policy.round)

        if self.category is not None and not self.count:
            has_begun = (is_judged & (course.possible[items] > 0)).any(axis=1)
            percent = shown(
                figure_in(course, self.category, totals, totals.fraction), has_begun.astype(float)
            )
            return percent < self.score, percent
        percents = shown(earned[:, items], course.points[items] * is_judged)
        if not self.count:
            return percents[:, 0] < self.score, percents[:, 0]
        met = (percents >= self.score).sum(axis=1)
        is_out_of_reach = met + work.to_come[:, items].sum(axis=1) < self.count
        # If the course has too few items so far, more must be on their way.
        is_known = work.final or (len(items) >= self.count and not course.empty_terms)
        return is_out_of_reach & work.counted.any(axis=1) & is_known, met.astype(float)

    def is_open(self, to_come: Flags, figure: Floats, is_under: Flags) -> Flags:
        """Say for whom the work to come still bears on it. A count may be decided already."""
        is_open = np.asarray(to_come[:, self.items].any(axis=1))
        return is_open & ~is_under & (figure < self.count) if self.count else is_open

    def reason(self, cap: str, figure: float) -> Reason:
        """Tell a student that they are under it."""
        text = f"{self.subject} is at {round(figure, 2):g}%, under the minimum of {self.score:g}%"
        if self.count:
            text = f"The minimum is {self.demand}. You have {figure:g} and cannot reach it"
        text += f", so the letter can be {cap} at best."
        return Reason("letter_capped", text, before=figure)

    def warning(self, cap: str) -> str:
        """Tell a student what the work that is still to come must reach."""
        return (
            f"With {'fewer than' if self.count else 'under'} {self.demand}, "
            f"your letter is {cap} at best."
        )


class Standing(NamedTuple):
    """Students by minimums: who is under each, and their percentage as shown, or count."""

    minimums: tuple[Minimum, ...]
    is_under: Flags
    figure: Floats
    caps: Ints
    """The letter that each minimum allows, as an index into the letters of the student's track."""
    tracks: Ints

    @property
    def best_letter_allowed(self) -> Ints:
        """Each student's best possible letter, as an index into the letters of their track."""
        best: Ints = (self.is_under * self.caps).max(axis=1, initial=0)
        return best

    def cap(self, course: Course, student: int, number: int) -> str:
        """Return the letter that one of the minimums allows a student, on their own track."""
        return course.tracks[int(self.tracks[student])].letters[int(self.caps[student, number])]

    def reasons(self, course: Course, student: int, below: int = -1) -> list[Reason]:
        """Return the minimums that a student is under, and that cap them below a letter."""
        return [
            minimum.reason(self.cap(course, student, number), float(self.figure[student, number]))
            for number, minimum in enumerate(self.minimums)
            if self.is_under[student, number] and self.caps[student, number] > below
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
            own = [
                Minimum(subject, tuple(items), category, stated.score, letter, stated.count)
                for subject, items, category in _subjects(binding, stated, place)
            ]
            for each in own:
                _check(binding, each, place)
            minimums += own
        judged = tuple(sorted({index for each in minimums for index in each.items}))
        binding.mark(judged, has_minimum=True)
        return cls(judged, tuple(minimums)) if minimums else None

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        for each in policy.minimums:
            subject = named([each.item or each.category or ""])
            if each.count:
                how = f"have fewer than {counted(each.count, 'item')} at {each.score:g}% or above"
                where = "among" if each.item else "in"
            else:
                how, where = f"are under {each.score:g}%", "on" if each.item else "in"
            yield f"If you {how} {where} {subject}, your letter is {each.cap} at best."

    def notes(self, course: Course, work: Work) -> Iterator[str]:
        for each in self.minimums:
            is_sized = all(course.category_of(at).expected is not None for at in each.items)
            if not each.count or work.final:
                continue
            if each.count > len(each.items):
                yield (
                    f"The minimum of {each.demand} caps no letter until the grades are final, "
                    f"since the course has only {len(each.items)} of them so far."
                )
            elif not is_sized:
                yield (
                    f"The minimum of {each.demand} takes the {len(each.items)} in the gradebook "
                    "to be all. If more will be set, give their category its 'expected' number."
                )

    @classmethod
    def named_items(cls, policy: Policy) -> Iterator[str]:
        return (each.item for each in policy.minimums if each.item)

    promised_items = named_items


def _subjects(
    binding: Binding, stated: Stated, place: Place
) -> Iterator[tuple[str, list[int], str | None]]:
    """Yield the name, the items and the category of each thing that an entry judges."""
    for name in binding.policy.every_category:
        if fold(name) == fold(stated.category or ""):
            leaves = binding.categories_in(name)
            members = (each for each in enumerate(binding.items) if each[1].category in leaves)
            graded = [
                index
                for index, item in members
                if (item.points if stated.count else item.is_graded)
            ]
            yield name, graded, name
    found = binding.find([stated.item] if stated.item else [], place)
    if stated.item and stated.count:
        # A retake that the pattern happens to fit would count its item a second time.
        own = [index for index in found if binding.items[index].category is not None]
        yield named([stated.item]), own, None
    else:
        yield from ((binding.items[index].name, [index], None) for index in found)


def _check(binding: Binding, minimum: Minimum, place: Place) -> None:
    items = [binding.items[index] for index in minimum.items]
    if minimum.category is None and (names := [item.name for item in items if not item.points]):
        problem = f"A minimum is a share of points, and there are none: {listed(names)}."
        binding.refuse(place, problem, "Give the item 'points'.")
    if minimum.category is None or minimum.count:
        for rule in binding.policy.replace:
            targets = Finder(binding.items).find(rule.items, place)
            if rule.which == "one" and len(targets) > 1 and set(targets) & set(minimum.items):
                problem = (
                    f"'{rule.by}' replaces one score by points, whatever this minimum, so a higher "
                    "score can move it and lower the letter."
                )
                binding.note(place, problem)
    if items and all(100 * (item.floor or 0) >= minimum.score for item in items):
        binding.note(place, f"The floor lifts every score to the minimum of {minimum.demand}.")


def judge(
    rule: Minimums | None, course: Course, work: Work, earned: Floats, totals: Totals
) -> Standing:
    """Compare each student's scores, after the other rules, with the course's minimums."""
    minimums = rule.minimums if rule else ()
    figure = np.empty((len(earned), len(minimums)))
    is_under = np.empty(figure.shape, dtype=bool)
    for number, minimum in enumerate(minimums):
        is_under[:, number], figure[:, number] = minimum.judge(course, work, earned, totals)
    caps = np.array([track.caps for track in course.tracks])[:, [each.letter for each in minimums]]
    return Standing(minimums, is_under, figure, caps[work.tracks], work.tracks)


def capped_chances(chances: Floats, best_allowed: Ints) -> Floats:
    """Move the chances of the letters above each student's cap onto the cap."""
    position = np.arange(chances.shape[1]) - best_allowed[:, None]
    return np.where(position > 0, chances, np.cumsum(chances, axis=1) * (position == 0))
