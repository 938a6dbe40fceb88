"""Replacement: a retake, or the final, stands in for a lower score."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.course import Change, Course, Item, Work
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.finding import Finder, misspells
from bayesgrade_xl.course.phrases import named, percent
from bayesgrade_xl.course.reasons import from_to
from bayesgrade_xl.course.rule import ScoreRule
from bayesgrade_xl.errors import NOWHERE, listed
from bayesgrade_xl.names import fold, natural
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.policy.rules import Replace
from bayesgrade_xl.rules import standing
from bayesgrade_xl.rules.best_replacement import most_helpful

REPLACED = "replaced"
SECOND_CHANCE = r"(?<![a-z])(?:re-?(?:take|sit|do|test)s?|make[- ]?ups?)(?![a-z])"


class Replacement(NamedTuple):
    """The item `by` stands in for a lower score on one, or each, of `items`."""

    items: tuple[int, ...]
    by: int
    terms: Replace

    def apply(self, course: Course, work: Work, earned: Floats) -> tuple[Floats, Change]:
        """Return the new scores, and what changed."""
        terms, items = self.terms, list(self.items)
        stand_ins = self._stand_ins(course, work, earned)
        limits = [self.limit_on(course.items[at]) for at in items]
        capped = np.minimum(stand_ins, limits * course.points[items])
        offered = earned.copy()
        offered[:, items] = terms.share * capped + (1 - terms.share) * earned[:, items]
        gain = np.abs(offered - earned) if terms.even_if_lower else offered - earned
        is_eligible = work.changeable & ~work.to_come & (gain > 1e-9)
        where = is_eligible & work.scored[:, self.by, None]
        if terms.if_attempted:
            where &= work.scored
        if terms.which == "one" and len(items) > 1:
            best = most_helpful(course, work, earned, offered, items, where)
            where &= np.arange(len(course.items)) == best[:, None]

        def wording(student: int, item: int) -> str:
            change = from_to(earned.item(student, item), offered.item(student, item))
            whole, limited = (each.item(student, items.index(item)) for each in (stand_ins, capped))
            basis = "standing" if terms.by_standing else "result"
            verb = "Raised" if offered[student, item] > earned[student, item] else "Lowered"
            text = f"{verb} {change} by your {basis} on {course.items[self.by].name}."
            if terms.by_standing:
                text += f" {standing.for_student(course, work, self.by, item, whole)}"
            if limited < whole:
                text += f" That counts as {percent(limits[items.index(item)])} at most."
            if terms.share < 1:
                text += f" It makes up {percent(terms.share)} of the gap to {round(limited, 2):g}."
            return text

        return np.where(where, offered, earned), Change(REPLACED, where, wording, earned, offered)

    def limit_on(self, item: Item) -> float:
        """Return the most that the stand-in counts as on an item, which may be infinite."""
        return min(self.terms.up_to or np.inf, item.ceiling or np.inf)

    def chooses_a_category(self, items: Sequence[Item]) -> bool:
        """Say whether it replaces one score among several categories or terms."""
        return self.terms.which == "one" and len({items[at].category for at in self.items}) > 1

    def _stand_ins(self, course: Course, work: Work, earned: Floats) -> Floats:
        """Return what `by` is worth on each item, in its points; NaN if that is unknown."""
        if self.terms.by_standing:
            return standing.same_standing(work, earned, self.by, self.items)
        share: Floats = earned[:, self.by, None] / course.points[self.by]
        return share * course.points[list(self.items)]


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
            found = binding.find(rule.items, place)
            if rule.even_if_lower:
                binding.note(place, f"With 'even_if_lower', sitting '{rule.by}' can lower a grade.")
            if is_unneeded_retake(binding, rule.by):
                binding.note(place, f"'{rule.by}' has no column, so it replaces nothing.")
                continue
            sources = binding.find([rule.by], place)
            targets = [at for at in found if at not in sources and items[at].possible]
            targets.sort(key=lambda at: (natural(items[at].name), items[at].heading))
            if len(sources) > 1 or any(not items[at].points for at in sources):
                binding.refuse(place, f"'{rule.by}' must be one item, with points.")
            elif sources and targets:
                replacements.append(Replacement(tuple(targets), sources[0], rule))
                binding.mark(sources, stands_in=True)
                if replacements[-1].chooses_a_category(items):
                    problem = (
                        f"'{rule.by}' replaces the score that lifts the traditional grade most, so "
                        "a higher score can move it to another category and lower the estimate."
                    )
                    binding.note(place, problem)
            elif sources:
                report = binding.note if binding.may_come_later(rule.by) else binding.refuse
                report(place, f"'{rule.by}' has no graded item to replace.")
        replaced = sorted({index for each in replacements for index in each.items})
        return cls(tuple(replaced), tuple(replacements)) if replacements else None

    @property
    def compared(self) -> list[int]:
        """The items on which a student's standing in the class matters."""
        by_standing = (each for each in self.replacements if each.terms.by_standing)
        return [at for each in by_standing for at in (each.by, *each.items)]

    def apply(self, course: Course, work: Work, earned: Floats) -> tuple[Floats, list[Change]]:
        changes = []
        for replacement in self.replacements:
            earned, change = replacement.apply(course, work, earned)
            changes.append(change)
        return earned, changes

    def at_best(self, course: Course, work: Work, earned: Floats) -> Floats:
        """Return the scores as they would be raised by full marks on the stand-ins to come."""
        for each in self.replacements:
            if (is_awaited := work.to_come[:, each.by]).any():
                hoped, scored = earned.copy(), work.scored.copy()
                hoped[:, each.by], scored[:, each.by] = course.points[each.by], is_awaited
                plain = each._replace(terms=each.terms.model_copy(update={"by_standing": False}))
                raised, change = plain.apply(course, work._replace(scored=scored), hoped)
                earned = np.where(change.where, raised, earned)
        return earned

    def notes(self, course: Course, work: Work) -> Iterator[str]:
        for targets, by, terms in self.replacements:
            if terms.by_standing:
                yield standing.for_instructor(course, work, by, targets)
            is_later = not course.is_due_by_end[by] and work.to_come[:, by].any()
            if is_later and course.is_reported[list(targets)].any():
                yield (
                    f"The grades of {course.term_name} can still change, as "
                    f"{course.items[by].name} is to come and can replace a score there."
                )
            is_waiting = work.waiting[:, targets].all(axis=1) & work.scored[:, by]
            if course.items[by].category is None and is_waiting.any() and not terms.if_attempted:
                names = listed([course.items[at].name for at in targets])
                yield (
                    f"{course.items[by].name} fills a blank only once that blank counts as 0. "
                    f"To use it now, list under 'closed': {names}."
                )

    def remark(self, course: Course, item: int) -> str:
        is_retake = course.items[item].category is None
        may_lower = any(each.by == item and each.terms.even_if_lower for each in self.replacements)
        score = "another score" if may_lower else "a lower score"
        return f"Counts only by replacing {score}." if is_retake else ""

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        for rule in policy.replace:
            which = "one score, where that helps you most," if rule.which == "one" else "each score"
            if rule.names_one_item:
                which = "your score"
            items = named(rule.items)
            stand_in = f"your percentage on {rule.by}"
            if rule.by_standing:
                stand_in = f"the score that matches your standing on {rule.by}"
            if rule.up_to:
                stand_in += f", counted as {percent(rule.up_to)} at most,"
            when = "Even if it is lower" if rule.even_if_lower else "If it is higher"
            text = f"{when}, {stand_in} replaces {which} on {items}."
            if rule.share < 1:
                text += f" It makes up only {percent(rule.share)} of the difference."
            if rule.by_standing:
                text += (
                    " That score lies as many standard deviations from the class's mean as you "
                    f"do on {rule.by}, so here your classmates' scores affect your grade."
                )
            yield text + " Work that you missed is not replaced." * rule.if_attempted
        if policy.replace:
            yield "Nothing stands in for work that is still to come."

    @classmethod
    def named_items(cls, policy: Policy) -> Iterator[str]:
        return (name for rule in policy.replace for name in rule.items)

    @classmethod
    def promised_items(cls, policy: Policy) -> Iterator[str]:
        for rule in policy.replace:
            yield from rule.items
            if not is_named_like_a_retake(rule.by, rule.items):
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
            found |= {at for at in sources if is_named_like_a_retake(columns.names[at], replaced)}
    return found - {at for pattern in patterns for at in columns.named(pattern)}


def is_unneeded_retake(binding: Binding, name: str) -> bool:
    """Say whether a name is that of a retake which has no column, since nobody has needed one.

    It is taken for a mistake if it is not named like a retake, or another column could be it.
    """
    policy, items = binding.policy, binding.finder()
    patterns = [each for rule in policy.replace if rule.by == name for each in rule.items]
    if not patterns or binding.is_example or items.matching(name):
        return False
    replaced = [*patterns, *(items.names[at] for each in patterns for at in items.matching(each))]
    # `Essay resubmission` is a second go at `Essay`, but `Essay 2` is another essay.
    extends = any(
        re.fullmatch(rf"{re.escape(fold(each))} \D{{4,}}", fold(name)) for each in replaced
    )
    if not (extends or is_named_like_a_retake(name, replaced)):
        return False
    columns = Finder(binding.columns)
    known = stand_ins(policy, columns) | set(columns.find(policy.ignore, NOWHERE))
    others = [each.name for at, each in enumerate(binding.columns) if at not in known]
    return not any(
        re.search(SECOND_CHANCE, fold(each))
        or (misspells(fold(name), fold(each)) and f"re{fold(each)}" != fold(name))
        for each in others
    )


def is_named_like_a_retake(name: str, replaced: Iterable[str]) -> bool:
    """Say whether a stand-in's name calls it a second chance, or repeats the item's own name."""
    repeats = (rf"(?<!\w){re.escape(fold(each))}(?!\d)" for each in replaced if each[-1].isdigit())
    return any(re.search(pattern, fold(name)) for pattern in (SECOND_CHANCE, *repeats))
