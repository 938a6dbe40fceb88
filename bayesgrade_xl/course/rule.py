"""What every rule of a syllabus provides: its binding, its arithmetic and its wording."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.model import Course
from bayesgrade_xl.course.reasons import Change
from bayesgrade_xl.course.work import Work
from bayesgrade_xl.errors import Problem
from bayesgrade_xl.policy.categories import CategoryPolicy
from bayesgrade_xl.policy.model import Policy

Topic = Literal["average", "blanks", "scores", "letters", "tracks"]
"""The part of a syllabus in which a rule is stated."""


@dataclass(frozen=True)
class Rule(ABC):
    """One kind of rule, with all that a policy says of it, bound to a course's items."""

    key: ClassVar[str]
    """Its key in the policy."""
    order: ClassVar[int]
    """Rules are bound, described and applied from the lowest number to the highest."""
    topic: ClassVar[Topic] = "average"

    items: tuple[int, ...]
    """The items that it applies to."""

    @classmethod
    @abstractmethod
    def bind(cls, binding: Binding) -> Self | None:
        """Find the rule's items and report what does not fit. Return None if it is not used."""

    @classmethod
    def describe(cls, policy: Policy) -> Iterable[str]:
        """Return the rule in sentences for students."""
        return ()

    @classmethod
    def describe_category(cls, category: CategoryPolicy) -> Iterable[str]:
        """Return what the rule does in one category, in sentences for students."""
        return ()

    @classmethod
    def named_items(cls, policy: Policy) -> Iterable[str]:
        """Return the names and patterns of the items that the policy gives this rule."""
        return ()

    @classmethod
    def promised_items(cls, policy: Policy) -> Iterable[str]:
        """Return those of them that the rule cannot do without, even if they have no column yet."""
        return ()

    def remark(self, course: Course, item: int) -> str:
        """Return what the rule means for an item, whoever the student is."""
        return ""

    def problems(self, course: Course, work: Work) -> Iterable[Problem]:
        """Return whatever keeps the rule from grading this class's work."""
        return ()

    def notes(self, course: Course, work: Work) -> Iterable[str]:
        """Return what the instructor should know about the rule and this class's work."""
        return ()


class ScoreRule(Rule):
    """A rule that changes scores before they are added up."""

    topic: ClassVar[Topic] = "scores"
    label: ClassVar[str]
    """What it does to a score, in a word or two for the instructor, such as `Curved`."""

    @abstractmethod
    def apply(self, course: Course, work: Work, earned: Floats) -> tuple[Floats, Sequence[Change]]:
        """Return the new scores, and what changed. `earned` is what the earlier rules left."""
