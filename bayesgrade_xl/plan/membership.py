"""Decides which columns are items, what they are out of, and which category each is in."""

from bayesgrade_xl.course import Item
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.errors import NOWHERE, Problem, listed
from bayesgrade_xl.gradebook import Role
from bayesgrade_xl.plan.expected import expected_items
from bayesgrade_xl.policy.model import CategoryPolicy
from bayesgrade_xl.rules.extra_credit import is_extra_credit
from bayesgrade_xl.rules.replace import retakes_among, stand_ins


class Membership:
    """Sorts a gradebook's columns into the policy's categories."""

    def __init__(self, binding: Binding) -> None:
        policy, columns = binding.policy, binding.columns
        self._binding, self._policy, self._columns = binding, policy, columns
        self._categories = binding.categories
        self._problems, self._doubts = binding.problems, binding.notes
        self._finder = binding.lenient_finder(columns)
        self._ignored = set(self._finder.find(policy.ignore, policy.place("ignore")))
        self._given = Finder(columns).values(policy.points, policy.place("points"), self._problems)
        self._stand_ins = stand_ins(policy, self._finder)
        self._named_in_points = {at for name in policy.points for at in self._finder.named(name)}
        self._settled = set(self._ignored)
        """The columns that the policy singles out, so that no doubt about them remains."""

    def items(self) -> list[Item]:
        """Return the items that have a column, in file order, and then the expected ones."""
        homes: dict[int, list[int]] = {}
        absent: list[list[str]] = []
        for number, (name, category) in enumerate(self._categories.items()):
            members, unmatched = self._members(name, category)
            absent.append(unmatched)
            for at in members:
                homes.setdefault(at, []).append(number)
        retakes = self._stand_ins
        doubtful = self._check_doubts(retakes)
        self._check_homes(homes, retakes | doubtful)
        items = [
            self._item(at, homes[at][0] if at in homes else None)
            for at in sorted(homes.keys() | retakes)
        ]
        self._check_points([item for item in items if item.column not in doubtful])
        expected = [
            item
            for number, names in enumerate(absent)
            for item in self._to_come(number, names, items)
        ]
        return items + expected

    def _members(self, name: str, category: CategoryPolicy) -> tuple[set[int], list[str]]:
        members: set[int] = set()
        unmatched = []
        for pattern in category.patterns(name):
            named = self._finder.named(pattern)
            found = {at for at in self._finder.matching(pattern) if at in named or self._fits(at)}
            members |= found - self._ignored
            self._settled |= found if len(found) == 1 and pattern != "*" else set(named)
            if not found and pattern != "*":
                unmatched.append(pattern)
        members -= retakes_among(self._policy, self._finder, members, category.patterns(name))
        if not self._policy.categories:
            members = {at for at in members - self._stand_ins if self._is_graded(at)}
        return members, unmatched

    def _fits(self, at: int) -> bool:
        """Say whether a pattern may pick this column up; notes and totals are passed over."""
        column = self._columns[at]
        if column.role is Role.SUMMARY:
            return False
        if column.role is Role.ASSIGNMENT or column.points is not None:
            return True
        return at in self._given or column.holds in ("numbers", "percentages")

    def _is_graded(self, at: int) -> bool:
        column = self._columns[at]
        return column.role is Role.ASSIGNMENT or self._points(at) is not None

    def _points(self, at: int) -> float | None:
        column = self._columns[at]
        if column.points is None and column.holds == "percentages":
            return self._given.get(at, 100.0)
        return self._given.get(at, column.points)

    def _item(self, at: int, category: int | None) -> Item:
        column = self._columns[at]
        return Item(
            column.name, column.heading, self._points(at) or 0.0, at, category, due=column.due
        )

    def _check_doubts(self, retakes: set[int]) -> set[int]:
        """Refuse to guess at the columns that the gradebook leaves in doubt, and return them."""
        settled = self._settled | retakes | self._named_in_points
        doubtful = [at for at, each in enumerate(self._columns) if each.doubt and at not in settled]
        for column in (self._columns[at] for at in doubtful):
            points = " and give it 'points'" if column.points is None else ""
            fix = (
                f"If it counts, name it in full in a category's 'items'{points}. "
                f'If not, put in the policy: ignore: ["{column.name}"].'
            )
            problem = f"The column '{column.name}' {column.doubt}."
            self._problems.append(Problem(self._policy.place("categories"), problem, fix))
        return set(doubtful)

    def _check_homes(self, homes: dict[int, list[int]], exempt: set[int]) -> None:
        names, place = list(self._categories), self._policy.place("categories")
        for at, numbers in homes.items():
            if len(numbers) > 1:
                both = " and ".join(names[number] for number in numbers)
                problem = f"'{self._columns[at].name}' is in more than one category: {both}."
                self._problems.append(Problem(place, problem, "Narrow their 'items'."))
        homeless, unread = [], []
        for at, column in enumerate(self._columns):
            if at in homes or at in exempt or at in self._ignored:
                continue
            is_optional = column.role is Role.OPTIONAL
            if (
                column.role is Role.ASSIGNMENT
                or at in self._named_in_points
                or (is_optional and at in self._given)
            ):
                homeless.append(column.name)
            elif is_optional and column.holds in ("numbers", "percentages"):
                unread.append(column.name)
        if homeless:
            problem = f"These columns are in no category: {listed(homeless, 100)}."
            fix = "Add each to a category's 'items', or to 'ignore'."
            self._problems.append(Problem(place, problem, fix))
        if unread:
            problem = f"These columns have no points possible, so do not count: {listed(unread)}."
            fix = "Give them 'points' and a category, or list them under 'ignore'."
            (self._doubts if homes else self._problems).append(Problem(NOWHERE, problem, fix))

    def _check_points(self, items: list[Item]) -> None:
        unknown = [
            item.name
            for item in items
            if item.column is not None and self._points(item.column) is None
        ]
        if unknown:
            problem = f"The gradebook gives no points possible for: {listed(unknown, 100)}."
            fix = f'Add them to the policy, like points: {{"{unknown[0]}": 10}}, or ignore them.'
            self._problems.append(Problem(self._policy.place("points"), problem, fix))

    def _to_come(self, number: int, unmatched: list[str], items: list[Item]) -> list[Item]:
        name, category = list(self._categories.items())[number]
        place = self._policy.place("categories", name, "items")
        members = [item for item in items if item.category == number]
        # A bonus is on top of the work that is expected.
        members = [item for item in members if item.points] or members
        members = [item for item in members if not is_extra_credit(category, item.name)]
        if category.expected is not None:
            unmatched = [each for each in unmatched if not is_extra_credit(category, each)]
        room = max((category.expected or 0) - len(members), 0)
        if category.expected is not None and category.expected < len(members):
            problem = (
                f"'{name}' has {len(members)} items, but only {category.expected} were expected."
            )
            self._doubts.append(
                Problem(self._policy.place("categories", name, "expected"), problem)
            )
        for pattern in unmatched[room:]:
            place, problem, fix = self._finder.no_match(pattern, place)
            if passed := [self._columns[at].name for at in self._finder.matching(pattern)]:
                problem = (
                    f"'{pattern}' fits only totals, or columns that have no points possible yet: "
                    f"{listed(passed)}."
                )
                fix = "To count one, name it in full, and see that it has points."
            fix += f" If it is still to come, give '{name}' its 'expected' number of items."
            self._problems.append(Problem(place, problem, fix))
        return expected_items(self._binding, number, members, unmatched, items)
