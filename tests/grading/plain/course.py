"""A course as plain data, and what its policy says about each item."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from functools import cached_property

EXCUSED = "EX"
CANVAS_LETTERS = {"A": 94, "A-": 90, "B+": 87, "B": 84, "B-": 80, "C+": 77, "C": 74, "C-": 70}
CANVAS_LETTERS |= {"D+": 67, "D": 64, "D-": 61, "F": 0}


@dataclass(frozen=True)
class Cell:
    score: float | str | None = None
    handed_in: datetime | None = None
    lateness: timedelta = timedelta(0)

    @property
    def is_marked(self):
        return self.score not in (None, EXCUSED)

    @property
    def is_pending(self):
        return self.score is None and self.handed_in is not None

    @property
    def is_blank(self):
        return self.score is None and self.handed_in is None


@dataclass(frozen=True)
class Student:
    id: str
    cells: dict
    section: str = ""
    decided: dict = field(default_factory=dict)
    """Their entry in the adjustments file."""


@dataclass(frozen=True)
class Course:
    policy: dict
    points: dict
    students: list
    final: bool = False
    term: str | None = None

    @cached_property
    def tree(self):
        return self.policy.get("categories") or {"All": {"items": "*"}}

    @cached_property
    def categories(self):
        return dict(walk(self.tree))

    @cached_property
    def leaves(self):
        return {name: each for name, each in self.categories.items() if "categories" not in each}

    @cached_property
    def leaf_of(self):
        """Each item's category. A retake has none."""
        return {
            item: name
            for name, leaf in self.leaves.items()
            for item in self.named(leaf.get("items", f"{name}*"))
        }

    @cached_property
    def extra_credit(self):
        return {
            item
            for item, name in self.leaf_of.items()
            if (names := self.leaves[name].get("extra_credit"))
            and (names is True or item in self.named(names))
        }

    @cached_property
    def terms(self):
        """The weight and the items of each term. A course with no terms is one long term."""
        terms = self.policy.get("terms") or {"": {"items": "*", "weight": 100}}
        return {name: (term["weight"], self.items_in_term(term)) for name, term in terms.items()}

    @property
    def weighs_by_points(self):
        """Whether points decide the weights anywhere in the tree."""
        return any("weight" not in each for each in self.categories.values())

    def has_column(self, item):
        """Work that is not set yet is known only from the policy's `points`."""
        is_untouched = (each.cells[item] == Cell() for each in self.students)
        return item not in self.policy.get("points", {}) or not all(is_untouched)

    def items_in_term(self, term):
        if "items" in term:
            return self.named(term["items"])
        first, last = term["due"]
        return [item for item in self.points if first <= self.policy["due"][item] <= last]

    def named(self, patterns):
        patterns = listed(patterns)
        return [item for item in self.points if any(fnmatchcase(item, each) for each in patterns)]

    def items_under(self, name):
        family = dict(walk({name: self.categories[name]}))
        return [item for item, leaf in self.leaf_of.items() if leaf in family]

    def is_final(self, item):
        """Final grades for one term close that term and the earlier ones."""
        for name, (_, items) in self.terms.items():
            if item in items:
                return self.final
            if name == self.term:
                break
        return False

    def items_of_minimum(self, minimum):
        return (
            self.named(minimum["item"])
            if "item" in minimum
            else self.items_under(minimum["category"])
        )

    def setting(self, leaf, key, default):
        """The value in the nearest category that has the key, or else the course's."""
        lineage = [
            each for name, each in self.categories.items() if leaf in dict(walk({name: each}))
        ]
        return [default, *(each[key] for each in [self.policy, *lineage] if key in each)][-1]

    def rules(self, key):
        return listed(self.policy.get(key))

    def track(self, student):
        tracks = self.policy.get("tracks", {})
        if "track" in student.decided:
            return tracks.get(student.decided["track"], {})
        by_section = (
            each for each in tracks.values() if student.section in each.get("sections", ())
        )
        return next(by_section, {})

    def letters(self, student):
        return self.track(student).get("letters") or self.policy.get("letters", CANVAS_LETTERS)

    def weightings(self, student):
        """The sets of top-level weights of which a student gets the best."""
        if "weights" in self.track(student):
            return [self.track(student)["weights"]]
        return [weights_of(self.tree), *self.policy.get("weightings", {}).values()]


def walk(categories):
    for name, category in categories.items():
        yield name, category
        yield from walk(category.get("categories", {}))


def weights_of(categories):
    """Return the weights by name. There are none where points decide."""
    return {name: each["weight"] for name, each in categories.items() if "weight" in each}


def listed(value):
    return [] if value is None else value if isinstance(value, list) else [value]


def fraction(value):
    return float(value[:-1]) / 100 if isinstance(value, str) else value


def percentage(value):
    return float(str(value).removesuffix("%"))


def in_points(value, points):
    return fraction(value) * points if isinstance(value, str) else value


def duration(text):
    number, unit = text.split()
    return timedelta(**{unit.removesuffix("s") + "s": float(number)})
