"""An invented class: its students, work and scores, and its grades by plain arithmetic."""

import itertools
from dataclasses import dataclass, field, replace

# For each kind of work: how many pieces there may be, and what one may be out of.
KINDS = {
    "oral": ((1,), (5, 10, 20)),
    "homework": ((2, 3, 4, 5, 6), (10, 10, 20, 25, 100)),
    "quiz": ((2, 3, 4, 5), (5, 10, 10, 15, 20, 25)),
    "lab": ((2, 3, 4), (10, 20, 25, 30, 50)),
    "test": ((1, 2, 2, 3), (30, 40, 45, 50, 60, 100, 100)),
    "project": ((1, 1, 2), (20, 25, 40, 50, 100)),
    "exam": ((1,), (50, 60, 75, 80, 100, 100, 100, 120, 200)),
}


@dataclass(eq=False)
class Item:
    name: str
    points: int
    scores: list
    """One for each student; None is a blank."""
    retake: "Item | None" = None

    def earned(self, student):
        return max(self.scores[student] or 0, self.retake.earned(student) if self.retake else 0)


@dataclass(eq=False)
class Category:
    name: str
    items: list
    weight: int | None = None
    drops_lowest: bool = False
    """Only where the items have the same points."""
    cancelled: list = field(default_factory=list)

    @property
    def possible(self):
        return sum(item.points for item in self.items[self.drops_lowest :])

    def earned(self, student):
        return sum(sorted(item.earned(student) for item in self.items)[self.drops_lowest :])


@dataclass
class Course:
    names: list
    """The given and the family name of each student."""
    categories: list
    extra_credit: Item | None = None
    leaver: int | None = None

    @property
    def items(self):
        return [item for category in self.categories for item in category.items]

    @property
    def possible(self):
        return sum(category.possible for category in self.categories)

    def grade(self, student):
        """Out of 100. A bonus adds to the points earned, or with weights to the grade itself."""
        bonus = self.extra_credit.earned(student) if self.extra_credit else 0
        if self.categories[0].weight is None:
            earned = sum(category.earned(student) for category in self.categories)
            return 100 * (earned + bonus) / self.possible
        weighted = sum(c.weight * c.earned(student) / c.possible for c in self.categories)
        return 100 * weighted / sum(category.weight for category in self.categories) + bonus

    def grades(self):
        return [self.grade(student) for student in range(len(self.names))]

    def rivals(self):
        """Yield the courses that a careful reader could take this one for."""
        categories = self.categories
        yield replace(self, categories=[replace(c, weight=None) for c in categories])
        yield replace(self, categories=[replace(c, drops_lowest=False) for c in categories])
        if categories[0].weight is not None:
            for giver, taker in itertools.permutations(categories, 2):
                moved = {giver: giver.weight - 5, taker: taker.weight + 5}
                changed = [replace(c, weight=moved.get(c, c.weight)) for c in categories]
                yield replace(self, categories=changed)


def invent_course(rng, habits):
    language = habits.language
    size = rng.choice((rng.randint(5, 12), rng.randint(13, 30), rng.randint(20, 40)))
    names = rng.sample(list(itertools.product(language.given_names, language.family_names)), size)
    if rng.random() < 0.7:
        names.sort(key=lambda name: name[::-1])
    level = rng.uniform(0.62, 0.85)
    abilities = [min(0.97, max(0.25, rng.gauss(level, 0.13))) for _ in names]
    if rng.random() < 0.05:
        abilities[rng.randrange(size)] = 2  # full marks on everything, like a row of points
    course = Course(names, _categories(rng, habits, abilities))
    if habits.weighs == "items":
        course.categories = [Category(item.name, [item]) for item in course.items]
    if habits.weighs != "points":
        _weigh(rng, habits, course.categories)
    if habits.has_blanks:
        _leave_blanks(rng, course)
    if habits.has_retake:
        _add_retake(rng, habits, course)
    if habits.has_extra_credit:
        points = min(rng.choice((3, 5, 5, 10)), max(2, course.possible // 10))
        takers = rng.sample(range(size), rng.randint(2, max(2, size * 2 // 3)))
        nothing = rng.choice((None, None, 0))
        scores = [rng.randint(1, points) if each in takers else nothing for each in range(size)]
        course.extra_credit = Item(language.words["extra"], points, scores)
    if habits.hidden == "leaver":
        course.leaver = rng.randrange(size)
        for category in course.categories[1:]:
            for item in category.items:
                item.scores[course.leaver] = 0 if category.drops_lowest else None
    return course


def _categories(rng, habits, abilities):
    kinds = set(rng.sample(list(KINDS), rng.choice((2, 2, 3, 3, 4))))
    kinds |= {"quiz"} if habits.drops_a_quiz else set()
    categories = [_category(rng, habits, kind, abilities) for kind in KINDS if kind in kinds]
    if habits.hidden == "cancelled_item":
        category = rng.choice(categories)
        points, name = category.items[0].points, f"{category.name} {len(category.items) + 1}"
        category.cancelled.append(Item(name, points, _scores(rng, points, 1, abilities)))
    return categories


def _category(rng, habits, kind, abilities):
    counts, usual_points = KINDS[kind]
    drops = habits.drops_a_quiz and kind == "quiz"
    count = rng.randint(3, 6) if drops else rng.choice(counts)
    if habits.weighs == "items":
        count = min(count, rng.choice((1, 2)))
    # Unlike items could count equally inside a weighted category. Only a total shows they do not.
    may_vary = not drops and (habits.weighs != "categories" or habits.has_total)
    varies, points = may_vary and rng.random() < 0.3, rng.choice(usual_points)
    word = habits.language.words[kind]
    gap = "" if len(word) < 3 else rng.choice((" ", " ", " ", ""))
    step = 1 if habits.points_in == "percentages" else rng.choice((1, 1, 1, 0.5, 0.5, 0.1))
    items = []
    for number in range(1, count + 1):
        out_of = habits.scale or (rng.choice(usual_points) if varies else points)
        scores = _scores(rng, out_of, step, abilities)
        if kind == "oral" and rng.random() < 0.15:
            scores = [out_of] * len(abilities)
        items.append(Item(word if count == 1 else f"{word}{gap}{number}", out_of, scores))
    return Category(word, items, drops_lowest=drops)


def _scores(rng, points, step, abilities):
    ease = rng.gauss(0, 0.07)
    shares = [min(1, max(0, rng.gauss(ability + ease, 0.11))) for ability in abilities]
    return [round(round(share * points / step) * step, 1) for share in shares]


def _weigh(rng, habits, categories):
    if habits.has_coefficients:
        weights = [rng.choice((1, 1, 2, 3)) for _ in categories[1:]] + [rng.choice((2, 3, 4))]
    else:
        step = 10 if len(categories) < 5 and rng.random() < 0.6 else 5
        cuts = [0, *sorted(rng.sample(range(step, 100, step), len(categories) - 1)), 100]
        weights = [high - low for low, high in itertools.pairwise(cuts)]
        weights.sort(key=lambda weight: weight + rng.gauss(0, 10))  # later work counts for more
    for category, weight in zip(categories, weights, strict=True):
        category.weight = weight


def _leave_blanks(rng, course):
    # A spreadsheet's MIN passes over a blank, so a teacher who drops a quiz types the 0.
    items = [item for c in course.categories if not c.drops_lowest for item in c.items]
    size = len(course.names)
    for _ in range(rng.randint(1, 1 + size * len(items) // 40)):
        rng.choice(items).scores[rng.randrange(size)] = None


def _add_retake(rng, habits, course):
    """The weakest sit the last item again. One may do worse only where a total shows the rule."""
    item = [c for c in course.categories if not c.drops_lowest][-1].items[-1]
    size = len(course.names)
    scores = [None] * size
    for student in sorted(range(size), key=item.earned)[: rng.randint(2, max(2, size // 4))]:
        first = item.earned(student)
        score = min(item.points, max(0, round(first + rng.gauss(0.15, 0.15) * item.points)))
        scores[student] = score if habits.has_total else max(score, first)
    item.retake = Item(f"{item.name} {habits.language.words['retake']}", item.points, scores)
