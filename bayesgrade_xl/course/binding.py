"""A course while the policy's rules are being bound to its items."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.course.model import Item, Weighting
from bayesgrade_xl.errors import Place, Problem
from bayesgrade_xl.gradebook.model import Column
from bayesgrade_xl.policy.model import CategoryPolicy, Policy


class Binding:
    """Each rule finds its items here, marks them, and reports what does not fit."""

    def __init__(self, policy: Policy, columns: Sequence[Column], is_example: bool) -> None:
        self.policy, self.columns = policy, columns
        self.is_example = is_example
        """The columns and their points are invented, so a rule need not fit them."""
        self.categories: Mapping[str, CategoryPolicy] = policy.categories_or_all
        self.items: list[Item] = []
        self.weightings: tuple[Weighting, ...] = ()
        self.problems: list[Problem] = []
        self.notes: list[Problem] = []
        """What the instructor should know, although the course can be graded."""
        self.may_come_later: Callable[[str], bool] = lambda _: is_example
        """Says whether a name that fits nothing could be that of an item still to come."""

    def finder(self, among: Sequence[int] | None = None) -> Finder:
        """Return a finder of the items, or of some of them, whose positions in `among` it gives."""
        items = self.items if among is None else [self.items[index] for index in among]
        return Finder(items, self.problems, self.may_come_later, self.notes, self.policy)

    def lenient_finder(self, things: Sequence[Column | Item]) -> Finder:
        """Return a finder for names that may well be absent from this week's export."""
        return Finder(things, self.problems, lambda _: True, self.notes)

    def find(self, patterns: Iterable[str], place: Place, category: int | None = None) -> list[int]:
        """Return the items that the patterns fit, in the whole course or in one category."""
        among = range(len(self.items)) if category is None else self.members(category)
        return [among[at] for at in self.finder(among).find(patterns, place)]

    def members(self, category: int) -> list[int]:
        """Return a category's items."""
        return [index for index, item in enumerate(self.items) if item.category == category]

    def names(self, indexes: Iterable[int]) -> list[str]:
        """Return the names of some items."""
        return [self.items[index].name for index in indexes]

    def mark(self, indexes: Iterable[int], **fields: Any) -> None:
        """Set fields of some items."""
        for index in indexes:
            self.items[index] = self.items[index]._replace(**fields)

    def refuse(self, place: Place, problem: str, fix: str = "") -> None:
        """Report something that stops the run, once every rule has had its say."""
        self.problems.append(Problem(place, problem, fix))

    def note(self, place: Place, problem: str, fix: str = "") -> None:
        """Report something that does not stop the run."""
        self.notes.append(Problem(place, problem, fix))
