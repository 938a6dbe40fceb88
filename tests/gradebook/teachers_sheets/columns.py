"""A sheet's columns: who each student is, the scores, and what the teacher works out from them."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from tests.gradebook.teachers_sheets.cells import Cell, rounded
from tests.gradebook.teachers_sheets.course import Category, Item
from tests.gradebook.teachers_sheets.habits import pick

LETTERS = (("A", 0.9), ("B", 0.8), ("C", 0.7), ("D", 0.6))


@dataclass(eq=False)
class Column:
    name: str
    kind: str
    """`item`, `retake`, `extra_credit`, or the kind of column that is no work."""
    cells: list
    """One for each student."""
    out_of: float | None = None
    """In the cells' unit, so 1 for percentages."""
    item: Item | None = None
    category: Category | None = None
    formula: Callable | None = None
    """Gives the formula for one row, from that row's `Addresses`."""
    typed_over: int | None = None
    """The student whose formula was replaced by a number."""


def identity_columns(rng, habits, course):
    language, size = habits.language, len(course.names)

    def column(kind, values):
        return Column(language.words[kind], kind, [Cell(value) for value in values])

    style = pick(rng, whole=48, family_first=17, two_columns=25, given_only=4, none=6)
    given, family = zip(*course.names, strict=True)
    if style == "none":
        names = []
    elif language.code == "zh":
        names = [column("name", [last + first for first, last in course.names])]
    elif style == "two_columns":
        names = [column("family", family), column("given", given)][:: rng.choice((1, 1, -1))]
    elif style == "given_only" and len(set(given)) == size:
        names = [column("name", given)]
    else:
        pattern = rng.choice(("{1}, {0}", "{1} {0}")) if style == "family_first" else "{0} {1}"
        names = [column("name", [pattern.format(*name) for name in course.names])]
    if len(names) == 1 and rng.random() < 0.06:
        names[0].name = ""
    columns = names
    if not names or rng.random() < 0.4:
        first = rng.choice((1000, 52000, 20260000, 202600000))
        ids = [first + each for each in rng.sample(range(1, rng.choice((60, 9000))), size)]
        prefix = rng.choice(("", "", "", "S"))
        ids = column("id", [f"{prefix}{each}" if prefix else each for each in ids])
        columns = [ids, *names] if rng.random() < 0.65 else [*names, ids]
    if rng.random() < 0.25:
        columns.append(column("email", [_email(n, *name) for n, name in enumerate(course.names)]))
    if rng.random() < 0.25:
        columns.insert(0, column("number", range(1, size + 1)))
    return columns


def _email(number, given, family):
    letters = unicodedata.normalize("NFKD", given[0] + family).lower()
    login = "".join(each for each in letters if each.isascii() and each.isalpha())
    return f"{login or 'st'}{number + 11}@example.edu"


def code_columns(rng, habits, course):
    """Numbers that are no scores."""
    choices = {
        "class": rng.choice(((3101, 3102), (7, 8), (91, 92, 93), (9,), (3.1, 3.2, 3.4))),
        "room": rng.choice(((201, 202, 204), (12, 14, 17))),
        "born": (2009, 2010, 2010, 2011),
        "team": range(1, rng.randint(3, 8)),
    }
    kinds = rng.sample(list(choices), rng.choices((0, 1, 2), (70, 24, 6))[0])
    words = habits.language.words
    return [
        Column(words[kind], "code", [Cell(rng.choice(choices[kind])) for _ in course.names])
        for kind in kinds
    ]


def remarks_column(rng, habits, course):
    words = habits.language.words
    cells = [Cell(words["remark"] if rng.random() < 0.2 else None) for _ in course.names]
    return Column(words["remarks"], "remarks", cells)


class Marks:
    """The scores, and the subtotals, totals, letters and ranks that come of them."""

    def __init__(self, rng, habits, course):
        self.rng, self.habits, self.course = rng, habits, course
        self.words = habits.language.words
        self.students = range(len(course.names))
        self.in_percent = habits.points_in == "percentages"
        self.unit = 0.01 if self.in_percent else 1
        self.of_item, self.subtotals, self.totals = {}, {}, []
        self.columns = self._work()
        extra = course.extra_credit
        self.columns += [self._scores(extra, "extra_credit")] if extra else []
        if habits.has_total:
            self._add_totals()

    def _scores(self, item, kind, category=None):
        def cell(score):
            if score is None:
                return Cell()
            if self.habits.points_in == "fractions":
                return Cell(f"{score:g}/{item.points}")
            return Cell(score * self.unit, is_percent=self.in_percent)

        cells = [cell(score) for score in item.scores]
        self.of_item[item] = Column(item.name, kind, cells, item.points * self.unit, item, category)
        return self.of_item[item]

    def _work(self):
        rng, habits = self.rng, self.habits
        style = "mean" if self.in_percent else pick(rng, sum=4, mean=4, percent=3)
        if habits.weighs == "points" and habits.has_total and not self.in_percent:
            style = pick(rng, sum=8, mean=1, percent=1)
        is_between = habits.has_groups or rng.random() < 0.7
        decimals = rng.choice((1, 2, 2, None))
        blocks, after = [], []
        for category in self.course.categories:
            block = []
            for item in category.items:
                block.append(self._scores(item, "item", category))
                block += [self._scores(item.retake, "retake", category)] if item.retake else []
            block += [self._scores(item, "cancelled", category) for item in category.cancelled]
            if habits.has_subtotals and len(category.items) > 1:
                self.subtotals[category] = self._subtotal(category, style, decimals)
                (block if is_between else after).append(self.subtotals[category])
            blocks.append(block)
        columns = [column for block in blocks for column in block]
        is_loose = not (habits.has_groups or habits.has_retake or (self.subtotals and is_between))
        if is_loose and rng.random() < 0.25:  # in the order in which the work was set
            when = {c: (n + 1) / len(block) for block in blocks for n, c in enumerate(block)}
            columns.sort(key=when.get)
        return columns + after

    def _terms(self, at, items):
        retaken = [item for item in items if item.retake]
        plain = at.cells(*(self.of_item[item] for item in items if not item.retake))
        best = [f"MAX({at.cells(self.of_item[i], self.of_item[i.retake])})" for i in retaken]
        return ",".join(filter(None, [plain, *best]))

    def _earned(self, at, categories):
        """The formula for the points earned, which is safe to multiply."""
        items = [item for category in categories for item in category.items]
        terms = self._terms(at, items)
        drops = "".join(f"-MIN({self._terms(at, c.items)})" for c in categories if c.drops_lowest)
        if drops:
            return f"(SUM({terms}){drops})"
        return terms if len(items) == 1 else f"SUM({terms})"

    def _scaled(self, at, categories, out_of):
        """The formula for the share of the points that was earned, out of `out_of`."""
        items = [item for category in categories for item in category.items]
        earned, possible = self._earned(at, categories), sum(c.possible for c in categories)
        if abs(out_of - possible * self.unit) < 1e-9:
            return earned
        if all(self.of_item[item].out_of == out_of for item in items):
            has_gaps = any(None in item.scores for item in items)  # AVERAGE would skip them
            if has_gaps or any(category.drops_lowest for category in categories):
                return f"{earned}/{possible // items[0].points}"
            return f"AVERAGE({self._terms(at, items)})"
        return f"{earned}/{possible * self.unit:g}" + _times(out_of)

    def _subtotal(self, category, style, decimals):
        is_alike = len({item.points for item in category.items}) == 1
        if style == "sum":
            out_of, word, decimals = category.possible, self.words["sum"], None
        elif style == "mean" and is_alike:
            out_of, word = category.items[0].points * self.unit, self.words["average"]
        else:
            out_of, word = 100, self.words["percent"]
        shares = [category.earned(student) / category.possible for student in self.students]
        column = _worked_out(f"{category.name} {word}", "subtotal", shares, out_of, decimals)
        column.category, column.formula = category, lambda at: self._scaled(at, [category], out_of)
        return column

    def _by_points(self, at, out_of):
        course, extra = self.course, self.of_item.get(self.course.extra_credit)
        sums = {c: each for c, each in self.subtotals.items() if each.out_of == c.possible}
        if not sums and not extra:
            return self._scaled(at, course.categories, out_of)
        terms = [
            at.cells(sums[c]) if c in sums else self._earned(at, [c]) for c in course.categories
        ]
        earned = "+".join(terms + ([at.cells(extra)] if extra else []))
        if out_of == course.possible:
            return earned
        return f"({earned})/{course.possible}" + _times(out_of)

    def _by_weights(self, at, out_of):
        categories, terms = self.course.categories, []
        for category in categories:
            if category in self.subtotals:
                part, most = at.cells(self.subtotals[category]), self.subtotals[category].out_of
            else:
                most = out_of if self.habits.scale else category.possible
                part = self._scaled(at, [category], most)
            if at.weights_add_up_to:
                part += "" if most == out_of else f"/{most:g}" + _times(out_of)
                terms.append(f"{part}*{at.weight(self.of_item[category.items[0]])}")
            elif most == out_of:
                terms.append(f"{category.weight / 100:g}*{part}")
            else:
                terms.append(f"{part}/{most:g}*{category.weight * out_of / 100:g}")
        formula = "+".join(terms)
        if at.weights_add_up_to not in (None, 1):
            formula = f"({formula})/{at.weights_add_up_to}"
        extra = self.of_item.get(self.course.extra_credit)
        return formula + (f"+{at.cells(extra)}" if extra else "")

    def _total_scales(self):
        """What each of the teacher's totals is out of. 1 is a percentage with its sign."""
        rng, habits, course = self.rng, self.habits, self.course
        if self.in_percent:
            return [1]
        if habits.weighs != "points" and course.extra_credit:
            return [100]
        if habits.scale and rng.random() < 0.7:
            return [habits.scale]
        percent = rng.choice((100, 100, 1))
        if habits.weighs != "points":
            return [percent]
        return rng.choice(([course.possible], [percent], *[[course.possible, percent]] * 2))

    def _add_totals(self):
        rng, habits, course = self.rng, self.habits, self.course
        shares = [grade / 100 for grade in course.grades()]
        slipped = rng.choice(self.students) if habits.has_slip else None
        if habits.has_slip:
            slip = round(rng.uniform(0.03, 0.1) * course.possible + 0.5) / course.possible
            shares[slipped] += slip if shares[slipped] < 0.85 else -slip
        for out_of in self._total_scales():
            is_sum = habits.weighs == "points" and out_of == course.possible and not self.totals
            word = "sum" if is_sum else rng.choice(("grade", "grade", "average"))
            word = rng.choice(("percent", "grade")) if self.totals else word
            decimals = None if is_sum else rng.choice((1, 1, 2, 2, None, 0 if out_of > 20 else 1))
            self.totals.append(_worked_out(self.words[word], "total", shares, out_of, decimals))
        first, last = self.totals[0], self.totals[-1]
        combine = self._by_points if habits.weighs == "points" else self._by_weights
        last.formula = lambda at: f"{at.cells(first)}/{first.out_of}" + _times(last.out_of)
        first.formula, first.typed_over = lambda at: combine(at, first.out_of), slipped
        if last.cells[0].decimals is not None and rng.random() < 0.3:
            _round_in_formula(last)
        self.columns += self.totals
        if rng.random() < 0.35:
            self.columns.append(_letters(self.words["letter"], last))
        if rng.random() < 0.15:
            self.columns.append(_ranks(self.words["rank"], last))


def _times(number):
    return "" if number == 1 else f"*{number:g}"


def _worked_out(name, kind, shares, out_of, decimals):
    is_percent = out_of == 1
    decimals = 2 if is_percent and decimals is None else decimals
    cells = [Cell(round(share * out_of, 11), decimals, is_percent) for share in shares]
    return Column(name, kind, cells, out_of)


def _round_in_formula(column):
    exact, digits = column.formula, column.cells[0].decimals + 2 * column.cells[0].is_percent
    column.formula = lambda at: f"ROUND({exact(at)},{digits})"
    column.cells = [cell._replace(value=rounded(cell.value, digits)) for cell in column.cells]


def _letters(name, total):
    cuts = [(letter, round(share * total.out_of, 6)) for letter, share in LETTERS]

    def formula(at):
        tests = "".join(f'IF({at.cells(total)}>={cut:g},"{letter}",' for letter, cut in cuts)
        return f'{tests}"F"' + ")" * len(cuts)

    letters = [next((each for each, cut in cuts if c.value >= cut), "F") for c in total.cells]
    return Column(name, "letter", [Cell(letter) for letter in letters], formula=formula)


def _ranks(name, total):
    values = [cell.value for cell in total.cells]
    cells = [Cell(1 + sum(other > value for other in values)) for value in values]
    return Column(
        name, "rank", cells, formula=lambda at: f"RANK({at.cells(total)},{at.all(total)})"
    )
