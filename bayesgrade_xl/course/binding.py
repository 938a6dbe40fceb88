"""A course while the policy's rules are being bound to its items."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.course.model import Item
from bayesgrade_xl.course.structure import Group, Track, Weighting
from bayesgrade_xl.errors import Place, Problem
from bayesgrade_xl.gradebook.model import Column
from bayesgrade_xl.policy.categories import CategoryPolicy
from bayesgrade_xl.policy.model import Policy


class Binding:
    """Each rule finds its items here, marks them, and reports what does not fit."""

    def __init__(self, policy: Policy, columns: Sequence[Column], is_example: bool) -> None:
        self.policy, self.columns = policy, columns
        self.is_example = is_example
        """The columns and their points are invented, so a rule need not fit them."""
        self._outline = policy.every_category
        self.categories: Mapping[str, CategoryPolicy] = policy.categories_or_all
        """The categories that hold items. Under `terms`, one for each term: `Q1 Homework`."""
        self.origins: list[tuple[int | None, str]] = [(None, name) for name in self.categories]
        """The term of each, and its name in the policy."""
        self.tree = Group("", None, (), range(0))
        self.items: list[Item] = []
        self.tracks: tuple[Track, ...] = ()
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
        if category is None:
            return self.finder().find(patterns, place)
        among = self.in_every_term(category)
        found = (among[at] for at in self.finder(among).find(patterns, place))
        return [index for index in found if self.items[index].category == category]

    def place(self, category: int, *keys: str) -> Place:
        """Name the place of a category in the policy, or of one of its keys."""
        return self.policy.place(*self._outline[self.origins[category][1]].keys, *keys)

    def path_to(self, category: int) -> tuple[Group, ...]:
        """Return a category's parents, from the top level down, and then the category."""
        return self.tree.path_to(category)[bool(self.policy.terms) :]

    def categories_in(self, name: str) -> list[int]:
        """Return the categories, of every term, that are the policy's `name` or lie beneath it."""
        return [
            number
            for number in range(len(self.categories))
            if any(group.name == name for group in self.path_to(number))
        ]

    def in_every_term(self, category: int) -> list[int]:
        """Return a category's items, together with those that it has in the other terms."""
        name = self.origins[category][1]
        return [
            index
            for index, item in enumerate(self.items)
            if item.category is not None and self.origins[item.category][1] == name
        ]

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
