"""Replacement: a retake, or the final, stands in for a lower score."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.course import Change, Course, Work
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.course.phrases import named
from bayesgrade_xl.course.reasons import from_to
from bayesgrade_xl.course.rule import ScoreRule
from bayesgrade_xl.errors import listed
from bayesgrade_xl.names import fold, natural
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.rules.average import tally_category

REPLACED = "replaced"
SECOND_CHANCE = r"(?<![a-z])(?:re-?(?:take|sit|do|test)s?|make[- ]?ups?)(?![a-z])"


class Replacement(NamedTuple):
    """The item `by` stands in for a lower score on one, or each, of `items`."""

    items: tuple[int, ...]
    by: int
    which: Literal["one", "all"]

    def apply(self, course: Course, work: Work, earned: Floats) -> tuple[Floats, Change]:
        """Return the new scores, and what changed."""
        by = course.items[self.by]
        offered = earned[:, self.by, None] / by.points * course.points
        is_eligible = work.counted & ~work.to_come & (offered > earned + 1e-9)
        where = np.zeros_like(is_eligible)
        where[:, self.items] = is_eligible[:, self.items] & work.scored[:, self.by, None]
        if self.which == "one" and len(self.items) > 1:
            where &= self._most_helpful(course, work, earned, offered, where)

        def wording(*cell: int) -> str:
            change = from_to(earned.item(cell), offered.item(cell))
            return f"Raised {change} by your result on {by.name}."

        return np.where(where, offered, earned), Change(REPLACED, where, wording, earned, offered)

    def _most_helpful(
        self, course: Course, work: Work, earned: Floats, offered: Floats, where: Flags
    ) -> Flags:
        """The lowest score may be dropped anyway, so each choice is tried through the drops."""
        every_item, counted, outcomes = np.arange(len(course.items)), work.counted, []
        for target in self.items:
            tried = np.where(where & (every_item == target), offered, earned)
            _, totals = tally_category(course, course.items[target].category or 0, tried, counted)
            outcomes.append(np.where(where[:, target], totals.fraction.round(12), -np.inf))
        best = np.array(self.items)[np.column_stack(outcomes).argmax(axis=1)]
        is_best: Flags = every_item == best[:, None]
        return is_best


@dataclass(frozen=True)
class Replacements(ScoreRule):
    """Each is applied in turn. None stands in for work that is still to come."""

    key = "replace"
    order = 70
    label = "Replaced"

    replacements: tuple[Replacement, ...]

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        items, replacements = binding.items, []
        for number, rule in enumerate(binding.policy.replace):
            place = binding.policy.place(cls.key, number)
            sources = binding.find([rule.by], place)
            found = binding.find(rule.items, place)
            targets = [at for at in found if at not in sources and items[at].possible]
            targets.sort(key=lambda at: (natural(items[at].name), items[at].heading))
            if len(sources) > 1 or any(not items[at].points for at in sources):
                binding.refuse(place, f"'{rule.by}' must be one item, with points.")
            elif rule.which == "one" and len({items[at].category for at in targets}) > 1:
                problem = "To replace one score, the items must share a category."
                binding.refuse(place, problem, "Write a rule for each category.")
            elif sources and targets:
                replacements.append(Replacement(tuple(targets), sources[0], rule.which))
                binding.mark(sources, stands_in=True)
            elif sources:
                report = binding.note if binding.may_come_later(rule.by) else binding.refuse
                report(place, f"'{rule.by}' has no graded item to replace.")
        replaced = sorted({index for each in replacements for index in each.items})
        return cls(tuple(replaced), tuple(replacements)) if replacements else None

    def apply(self, course: Course, work: Work, earned: Floats) -> tuple[Floats, list[Change]]:
        changes = []
        for replacement in self.replacements:
            earned, change = replacement.apply(course, work, earned)
            changes.append(change)
        return earned, changes

    def notes(self, course: Course, work: Work) -> Iterator[str]:
        for targets, by, _ in self.replacements:
            is_waiting = work.waiting[:, targets].all(axis=1) & work.scored[:, by]
            if course.items[by].category is None and is_waiting.any():
                names = listed([course.items[at].name for at in targets])
                yield (
                    f"{course.items[by].name} fills a blank only once that blank counts as 0. "
                    f"To use it now, list under 'closed': {names}."
                )

    def remark(self, course: Course, item: int) -> str:
        is_retake = course.items[item].category is None
        return "Counts only by replacing a lower score." if is_retake else ""

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        for rule in policy.replace:
            which = "one score, where that helps you most," if rule.which == "one" else "each score"
            if len(rule.items) == 1 and "*" not in rule.items[0]:
                which = "your score"
            items = named(rule.items)
            yield f"If it is higher, your percentage on {rule.by} replaces {which} on {items}."
        if policy.replace:
            yield "Nothing stands in for work that is still to come."

    @classmethod
    def named_items(cls, policy: Policy) -> Iterator[str]:
        return (name for rule in policy.replace for name in rule.items)

    @classmethod
    def promised_items(cls, policy: Policy) -> Iterator[str]:
        for rule in policy.replace:
            yield from rule.items
            if not _is_named_like_a_retake(rule.by, rule.items):
                yield rule.by


def stand_ins(policy: Policy, columns: Finder) -> set[int]:
    """Return the columns that replace other scores, and so are items even in no category."""
    return {at for rule in policy.replace for at in columns.matching(rule.by)}


def retakes_among(
    policy: Policy, columns: Finder, members: set[int], patterns: Sequence[str]
) -> set[int]:
    """Return the retakes that a category's pattern, such as `Quiz *`, would make everyone owe."""
    found: set[int] = set()
    for rule in policy.replace:
        sources = set(columns.matching(rule.by))
        targets = {at for pattern in rule.items for at in columns.matching(pattern)}
        if replaced := [columns.names[at] for at in (targets & members) - sources]:
            found |= {at for at in sources if _is_named_like_a_retake(columns.names[at], replaced)}
    return found - {at for pattern in patterns for at in columns.named(pattern)}


def _is_named_like_a_retake(name: str, replaced: Iterable[str]) -> bool:
    """Say whether a stand-in's name calls it a second chance, or repeats the item's own name."""
    repeats = (rf"(?<!\w){re.escape(fold(each))}(?!\d)" for each in replaced if each[-1].isdigit())
    return any(re.search(pattern, fold(name)) for pattern in (SECOND_CHANCE, *repeats))
