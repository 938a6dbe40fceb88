"""The Plan: a course, and the rules that are bound to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from bayesgrade_xl.course import Course
from bayesgrade_xl.course.rule import Rule, ScoreRule

_Rule = TypeVar("_Rule", bound=Rule)


@dataclass(frozen=True, eq=False)
class Plan(Course):
    """Everything that decides a grade, apart from the scores."""

    rules: tuple[Rule, ...]
    """The rules that the policy uses, in their order."""
    warnings: tuple[str, ...]

    def rule(self, kind: type[_Rule]) -> _Rule | None:
        """Return the rule of one kind, if the policy uses it."""
        return next((each for each in self.rules if isinstance(each, kind)), None)

    def rules_before(self, rule: type[Rule]) -> tuple[Rule, ...]:
        """Return the rules that apply before one of them."""
        return tuple(each for each in self.rules if each.order < rule.order)

    def remark(self, item: int) -> str:
        """Return what the rules mean for an item, whoever the student is."""
        if not self.bears_on_grade[item]:
            return "Not part of the grade."
        return " ".join(filter(None, (rule.remark(self, item) for rule in self.rules)))

    def for_term(self, term: int) -> "Plan":
        """Return the plan whose grade is that of one of `terms`."""
        return replace(self, term=term)

    @cached_property
    def whole(self) -> "Plan":
        """The plan whose grade is that of the whole course."""
        return self if self.term is None else replace(self, term=None)

    def without_drops(self) -> "Plan":
        """Return the plan with every score kept."""
        kept = (c._replace(drop_lowest=0, drop_highest=0, keep_best=None) for c in self.categories)
        return replace(self, categories=tuple(kept), tree=self.tree.without_drops())

    def counting_only(self) -> "Plan":
        """Return the plan without the rules that change a score, as an LMS would count."""
        return replace(self, rules=tuple(r for r in self.rules if not isinstance(r, ScoreRule)))
