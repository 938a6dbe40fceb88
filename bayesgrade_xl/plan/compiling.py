"""Compiles a policy and a gradebook's columns into a Plan, or says all that is wrong."""

import datetime
import math
import re
from collections.abc import Sequence

from bayesgrade_xl.errors import PlanError, Problem, listed
from bayesgrade_xl.gradebook import Column
from bayesgrade_xl.names import fold, matches, natural
from bayesgrade_xl.plan.expected import is_extra_credit
from bayesgrade_xl.plan.finding import Finder
from bayesgrade_xl.plan.membership import Membership
from bayesgrade_xl.plan.model import (
    Category,
    Item,
    LatePenalty,
    LetterCap,
    Plan,
    Replacement,
    Weighting,
)
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.contradictions import contradictions
from bayesgrade_xl.policy.model import CategoryPolicy
from bayesgrade_xl.policy.rules import Curve

MOST_ITEMS = 2000


def compile_plan(policy: Policy, columns: Sequence[Column], course: str = "Course") -> Plan:
    """Bind the policy to the columns. `course` is the title if the policy gives none."""
    if problems := contradictions(policy):
        raise PlanError(problems)
    if sum(category.expected or 0 for category in policy.categories.values()) > MOST_ITEMS:
        raise PlanError.at(
            policy.place("categories"), f"More than {MOST_ITEMS:,} items are expected."
        )
    return _Compiler(policy, columns).plan(policy.course or course)


class _Compiler:
    def __init__(self, policy: Policy, columns: Sequence[Column]) -> None:
        self.policy, self.columns = policy, columns
        self.categories = policy.categories or {"All": CategoryPolicy(items=("*",))}
        self.problems: list[Problem] = []
        self.doubts: list[Problem] = []
        self.items = Membership(
            policy, self.categories, columns, self.problems, self.doubts
        ).items()
        self.finder = Finder(self.items, self.problems, self._may_come_later, self.doubts)

    def _may_come_later(self, name: str) -> bool:
        """Say whether a name that fits nothing could be that of an item which is still to come."""
        with_room = {item.category for item in self.items if item.column is None}
        patterns = [
            fold(pattern)
            for number, (title, category) in enumerate(self.categories.items())
            if number in with_room
            for pattern in category.patterns(title)
        ]
        is_optional = any(name == rule.by for rule in self.policy.replace) or any(
            is_extra_credit(category, name) for category in self.categories.values()
        )
        return bool(with_room) and (
            is_optional or "*" in name or any(matches(each, fold(name)) for each in patterns)
        )

    def plan(self, course: str) -> Plan:
        if self.policy.source.path and not self.policy.model_fields_set:
            self.doubts.append(Problem(self.policy.place(), "Is empty, so the defaults apply."))
        weightings = self._weightings()
        categories = tuple(
            self._category(number, name, weightings[0].weights[number] if weightings else None)
            for number, name in enumerate(self.categories)
        )
        self._item_rules()
        late, replacements, caps = self._late(), self._replacements(), self._letter_caps()
        if self.problems:
            raise PlanError(self.problems)
        warnings = tuple(map(str, dict.fromkeys(self.doubts)))
        return Plan(
            self.policy,
            course,
            tuple(self.items),
            categories,
            weightings,
            late,
            replacements,
            caps,
            warnings,
        )

    def _weightings(self) -> tuple[Weighting, ...]:
        own = {
            name: each.weight for name, each in self.categories.items() if each.weight is not None
        }
        if not own:
            return ()
        on_top = [category.extra_credit is True for category in self.categories.values()]
        weightings = []
        for title, by_name in [("Standard", own), *self.policy.weightings.items()]:
            folded = {fold(name): weight for name, weight in by_name.items()}
            weights = [
                folded.get(fold(name), own[name] if extra else 0.0)
                for name, extra in zip(own, on_top, strict=True)
            ]
            total = math.fsum(
                weight for weight, extra in zip(weights, on_top, strict=True) if not extra
            )
            if math.isclose(total, 1):
                weights = [
                    weight if extra and weight >= 1 else round(100 * weight, 10)
                    for weight, extra in zip(weights, on_top, strict=True)
                ]
            weightings.append(Weighting(title, tuple(weights)))
        return tuple(weightings)

    def _category(self, number: int, name: str, weight: float | None) -> Category:
        policy, category = self.policy, self.categories[name]
        members = [index for index, item in enumerate(self.items) if item.category == number]
        finder = self.finder.among([self.items[index] for index in members])

        def among(key: str, patterns: Sequence[str]) -> list[int]:
            return [
                members[at] for at in finder.find(patterns, policy.place("categories", name, key))
            ]

        for index in among("never_drop", category.never_drop):
            self.items[index] = self.items[index]._replace(never_drop=True)
        if category.keep_best:
            # A zero-point bonus must not take the place of one of the scores that are kept.
            for index in members:
                if not self.items[index].points:
                    self.items[index] = self.items[index]._replace(never_drop=True)
        extra = category.extra_credit
        for index in members if extra is True else among("extra_credit", extra or ()):
            self.items[index] = self.items[index]._replace(extra_credit=True, never_drop=True)
        if category.within != "points":
            self._weigh_within(name, members, finder)
        self._check_drops(name, members, weight)
        items = [self.items[index] for index in members]
        if weight and items and extra is not True and not any(item.possible for item in items):
            problem = f"'{name}' has no points possible, so it adds nothing, as in Canvas."
            fix = "For a bonus, give its items 'points' and set 'extra_credit: true'."
            self.doubts.append(Problem(policy.place("categories", name), problem, fix))
        if category.prior and policy.combine == "pooled":
            problem = f"Under pooled, this prior shapes only the column 'Bayes {name}'."
            self.doubts.append(Problem(policy.place("categories", name, "prior"), problem))
        overrides = category.prior.model_dump(exclude_unset=True) if category.prior else {}
        return Category(
            name=name,
            items=tuple(members),
            weight=weight,
            prior=policy.prior.model_copy(update=overrides),
            sigma=category.sigma or policy.sigma,
            drop_lowest=category.drop_lowest,
            drop_highest=category.drop_highest,
            keep_best=category.keep_best,
            within=category.within if isinstance(category.within, str) else "map",
            on_top=extra is True,
            kind=category.kind,
            expected=category.expected,
        )

    def _weigh_within(self, name: str, members: list[int], finder: Finder) -> None:
        within, place = (
            self.categories[name].within,
            self.policy.place("categories", name, "within"),
        )
        items = [self.items[index] for index in members]
        weights = finder.values(within, place, self.problems) if isinstance(within, dict) else {}
        unweighed = [
            item.name
            for at, item in enumerate(items)
            if at not in weights and item.column is not None
        ]
        if isinstance(within, dict) and unweighed:
            problem = f"'within' gives no weight for: {listed(unweighed)}."
            self.problems.append(Problem(place, problem, "Add each; 0 is allowed."))
        usual = math.fsum(weights.values()) / len(weights) if weights else 1.0
        weights = {at: weights.get(at, usual) for at in range(len(items))}
        if pointless := [
            item.name for at, item in enumerate(items) if weights[at] and not item.points
        ]:
            problem = f"These items have no points to take a share of: {listed(pointless)}."
            self.problems.append(Problem(place, problem, "Give them 'points' in the policy."))
            return
        # The category keeps its total points, so that extra credit keeps its size.
        weighed = [at for at in weights if weights[at]]
        required = [
            at for at in weighed if items[at].column is not None and not items[at].extra_credit
        ] or weighed
        unit = math.fsum(items[at].points for at in required) / (
            math.fsum(weights[at] for at in required) or 1
        )
        for at, index in enumerate(members):
            scale = unit * weights[at] / items[at].points if weights[at] else 0.0
            self.items[index] = items[at]._replace(scale=scale)

    def _check_drops(self, name: str, members: list[int], weight: float | None) -> None:
        category, place = self.categories[name], self.policy.place("categories", name)
        droppable = [
            item
            for index in members
            if (item := self.items[index]).is_graded and not item.never_drop
        ]
        drops = category.drop_lowest + category.drop_highest
        if drops and drops >= len(droppable):
            problem = f"'{name}' drops {drops} of {len(droppable)} droppable items."
            if category.expected is None:
                self.doubts.append(Problem(place, problem, "As in Canvas, one is always kept."))
            else:
                self.problems.append(Problem(place, problem, "Drop fewer, or expect more."))
        if category.drop_highest:
            problem = (
                f"With drop_highest, a higher score in '{name}' can lower the grade, as in Canvas."
            )
            self.doubts.append(Problem(place, problem))
        elif (
            (drops or category.keep_best)
            and weight is None
            and len(self.categories) > 1
            and len({(item.points, round(item.possible, 9)) for item in droppable}) > 1
        ):
            problem = (
                f"'{name}' drops among unequal items in a total-points course, so a higher score "
                "can lower the grade, as in Canvas."
            )
            self.doubts.append(Problem(place, problem))

    def _item_rules(self) -> None:
        policy, finder = self.policy, self.finder
        still_open = set(finder.find(policy.open, policy.place("open")))
        closed = set(finder.find(policy.closed, policy.place("closed")))
        if both := [self.items[index].name for index in sorted(still_open & closed)]:
            problem = f"These items are both open and closed: {listed(both)}."
            self.problems.append(Problem(policy.place("closed"), problem, "List each once."))
        curves = finder.values(policy.curves, policy.place("curves"), self.problems)
        self._check_curves(curves)
        due = self._lenient(self.items).values(policy.due, policy.place("due"), self.problems)
        self._lenient([*self.columns, *self.items]).find(policy.points, policy.place("points"))
        for index, item in enumerate(self.items):
            blanks = "zero" if index in closed else policy.missing
            self.items[index] = item._replace(
                blanks="skip" if index in still_open or item.column is None else blanks,
                is_closed=index in closed,
                curve=curves.get(index),
                due=due.get(index, item.due),
            )

    def _lenient(self, things: Sequence[Column | Item]) -> Finder:
        """Return a finder for names that may be absent from this week's export."""
        return Finder(things, self.problems, lambda _: True, self.doubts)

    def _check_curves(self, curves: dict[int, Curve]) -> None:
        """Refuse the amounts that can only have been meant in another unit."""
        for index, curve in curves.items():
            name, points = self.items[index].name, self.items[index].points
            added = curve.add.points(points)
            limit = curve.up_to.points(points) if curve.up_to else points
            if not points:
                continue
            if added > points:
                problem = f"The curve adds {added:g} points to '{name}', which has {points:g}."
            elif not points / 10 < limit <= points * max(self.policy.score_range[1], 2):
                problem = f"The curve's 'up_to' is {limit:g} points, and '{name}' has {points:g}."
            elif points * curve.multiply + added < points / 2:
                problem = f"The curve takes full marks on '{name}' to under half."
            else:
                continue
            fix = "A percentage needs its sign, like 5%. To lift by a tenth, multiply by 1.1."
            self.problems.append(Problem(self.policy.place("curves"), problem, fix))

    def _late(self) -> tuple[LatePenalty, ...]:
        penalties: list[LatePenalty] = []
        for number, rule in enumerate(self.policy.late):
            place = self.policy.place("late", number)
            found = self.finder.find(rule.items, place)
            columns = [at for index in found if (at := self.items[index].column) is not None]
            if columns and not any(self.columns[at].has_lateness for at in columns):
                problem = "The gradebook does not say how late this work was."
                self.problems.append(
                    Problem(place, problem, "Add a Gradescope export, or remove the rule.")
                )
            if twice := [
                self.items[index].name
                for index in found
                if any(index in other.items for other in penalties)
            ]:
                problem = f"These items have two late rules: {listed(twice)}."
                self.problems.append(Problem(place, problem, "Narrow their 'items'."))
            penalties.append(LatePenalty(rule, *self._by_deadline(found)))
        return tuple(penalties)

    def _by_deadline(self, found: list[int]) -> tuple[tuple[int, ...], frozenset[int]]:
        """Return the items from the earliest to the latest, and those whose place is a guess."""
        deadlines: dict[int, tuple[datetime.date, datetime.time]] = {}
        for index in found:
            item = self.items[index]
            exported = None if item.column is None else self.columns[item.column].deadline
            if day := item.due or (exported and exported.date()):
                deadlines[index] = day, exported.time() if exported else datetime.time.max
        names = {index: fold(self.items[index].name) for index in found}
        by_name = sorted(found, key=lambda at: (natural(names[at]), self.items[at].heading))
        # The dated items are put in order among themselves, and the others keep their places.
        dated = iter(sorted((at for at in by_name if at in deadlines), key=deadlines.__getitem__))
        order = tuple(next(dated) if at in deadlines else at for at in by_name)
        is_one_series = len({re.split(r"\s*\d", name)[0] for name in names.values()}) == 1
        return order, frozenset(() if is_one_series else set(found) - deadlines.keys())

    def _replacements(self) -> tuple[Replacement, ...]:
        replacements = []
        for number, rule in enumerate(self.policy.replace):
            place = self.policy.place("replace", number)
            sources = self.finder.find([rule.by], place)
            found = [index for index in self.finder.find(rule.items, place) if index not in sources]
            targets = [index for index in found if self.items[index].possible]
            targets.sort(
                key=lambda index: (natural(self.items[index].name), self.items[index].heading)
            )
            if len(sources) > 1 or any(not self.items[index].points for index in sources):
                self.problems.append(Problem(place, f"'{rule.by}' must be one item, with points."))
            elif rule.which == "one" and len({self.items[index].category for index in targets}) > 1:
                problem = "To replace one score, the items must share a category."
                self.problems.append(Problem(place, problem, "Write a rule for each category."))
            elif sources and targets:
                replacements.append(Replacement(tuple(targets), sources[0], rule.which))
            elif sources:
                is_early = any(item.column is None for item in self.items)
                problem = f"'{rule.by}' has no graded item to replace."
                (self.doubts if is_early else self.problems).append(Problem(place, problem))
        return tuple(replacements)

    def _letter_caps(self) -> tuple[LetterCap, ...]:
        caps = []
        for number, minimum in enumerate(self.policy.minimums):
            letter = list(self.policy.letters).index(minimum.cap)
            if minimum.category:
                category = [fold(name) for name in self.categories].index(fold(minimum.category))
                caps.append(LetterCap(None, category, minimum.score, letter))
            if minimum.item:
                found = self.finder.find([minimum.item], self.policy.place("minimums", number))
                if pointless := [self.items[at].name for at in found if not self.items[at].points]:
                    problem = (
                        f"A minimum is a share of points, and there are none: {listed(pointless)}."
                    )
                    place = self.policy.place("minimums", number)
                    self.problems.append(Problem(place, problem, "Give the item 'points'."))
                caps += [LetterCap(index, None, minimum.score, letter) for index in found]
        return tuple(caps)
