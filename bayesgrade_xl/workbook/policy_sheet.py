"""The Policy sheet: the Plan's numbers as cells, which the formulas read."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.errors import NOWHERE
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.policy.model import Quantile
from bayesgrade_xl.rules import RULES
from bayesgrade_xl.rules.missing import Missing
from bayesgrade_xl.rules.within import Within
from bayesgrade_xl.spreadsheet.editing.cells import Formula
from bayesgrade_xl.spreadsheet.editing.styles import Look
from bayesgrade_xl.workbook.form import Choices, Field, Form, Input, Note, Numbers
from bayesgrade_xl.workbook.formulas import number
from bayesgrade_xl.workbook.working import CategorySettings, DropCounts, Settings

WIDTHS = (30, 15, 13, 13, 13, 13, 13, 13, 13)
STATUS_LOOK = Look(bold=True, colour="1E5C2E", fill="E3F1E0", align="left")
ONLY_ON_THE_SHEET = _ADDED_COLUMNS, SMALL_NUMBERS = "Added columns without scores", "Small numbers"
"""The settings that have no key in the policy file."""

_MEAN, _SD, _SIGMA = Numbers(0, 1), Numbers(0.001, 100), Numbers(0.001, 1)
_PERCENTAGE, _COUNT = Numbers(0, 1000), Numbers(0, 2000, is_whole=True)
_POSITIVE = Numbers(1e-6, 1e9)
_SCORE_LIMIT = Numbers(-1000, 1000, number_format="0%")
_BLANKS = Choices(("auto", "zero", "skip"))
_CHARACTERS_ON_A_LINE = 130
_SHOWN_IN_CELLS = (Missing, Within)


class _Inherited(NamedTuple):
    """A course setting that categories and items follow, unless they have their own."""

    cell: str
    value: float | str
    allowed: Numbers | Choices

    def unless(self, has_own: bool, own: float | str) -> Input:
        follows = Formula(self.cell.rpartition("!")[2], self.value)
        return Input(own if has_own else follows, self.allowed)


def write_policy(form: Form, plan: Plan, points_cells: Mapping[int, str]) -> Settings:
    """Fill the sheet in. `points_cells` are the gradebook's own, for the items that have one."""
    policy = plan.policy
    form.paragraph(f"{plan.course}: grading policy", Look(bold=True, size=16, align="left"), 2)
    status = form.paragraph(None, STATUS_LOOK, 2)
    form.paragraph(
        "Change a yellow cell, and the grades follow. Make the same change in the policy file "
        "before you grade or export again: the two must agree. A yellow cell that holds a formula "
        "follows the course's setting, or the gradebook's points, until you type over it.",
        lines=3,
    )

    def setting(
        label: str, value: float | str, allowed: Numbers | Choices, note: str
    ) -> _Inherited:
        return _Inherited(form.row(label, Input(value, allowed), Note(note))[1], value, allowed)

    form.heading("Course", "Setting")
    mean = setting("Prior mean", policy.prior.mean, _MEAN, "The ability expected before any score.")
    sd = setting("Prior sd", policy.prior.sd, _SD, "How far abilities are expected to spread.")
    sigma = setting("Sigma", policy.sigma, _SIGMA, "How far one score strays from the ability.")
    missing = setting(
        "Blanks",
        policy.missing,
        _BLANKS,
        "Count as 0 once marked (auto), always (zero) or never (skip).",
    )
    low, high = (
        setting(
            f"{end} possible score", limit, _SCORE_LIMIT, f"A score {side} this is a typo."
        ).cell
        for end, side, limit in zip(
            ("Lowest", "Highest"), ("under", "over"), policy.score_range, strict=True
        )
    )
    others = setting(_ADDED_COLUMNS, 0, _COUNT, "Such as notes. The status then allows them.")
    small = setting(
        SMALL_NUMBERS,
        "ask",
        Choices(("ask", "points")),
        "If this program cannot tell 80% from 0.8: query them (ask), or count them (points).",
    )
    quantile = "0.5"
    if isinstance(policy.estimator, Quantile):
        note = "The point of each posterior that is reported."
        quantile = setting("Quantile", policy.estimator.quantile, Numbers(0.001, 0.999), note).cell
    else:
        form.row("Estimator", policy.estimator, Note("The number reported from each posterior."))
    form.row(
        "Combine",
        policy.combine,
        Note("A posterior for each category (weighted), or one (pooled)."),
    )
    form.row("Official grade", policy.official, Note("Which figure is the student's grade."))
    form.row("Decimals", policy.round, Note("The letter comes from the grade as it is shown."))

    categories = list(_categories(form, plan, sigma, mean, sd))
    form.heading("Letter", "Lowest score")
    scale = [
        form.row(letter, Input(cutoff, _PERCENTAGE)) for letter, cutoff in policy.letters.items()
    ]
    letters, cutoffs = (
        f"{top}:{bottom.rpartition('!')[2]}"
        for top, bottom in zip(scale[0], scale[-1], strict=True)
    )
    points, shares, blanks = map(list, zip(*_items(form, plan, points_cells, missing), strict=True))
    form.heading("Other rules")
    for rule in _other_rules(plan):
        form.paragraph(rule, Look(align="left"), math.ceil(len(rule) / _CHARACTERS_ON_A_LINE))
    return Settings(
        status,
        (mean.cell, sd.cell),
        quantile,
        (low, high),
        others.cell,
        small.cell,
        categories,
        letters,
        cutoffs,
        points,
        shares,
        blanks,
    )


def _categories(
    form: Form, plan: Plan, sigma: _Inherited, mean: _Inherited, sd: _Inherited
) -> Iterator[CategorySettings]:
    titles = ["Weight (%)", *(f"{each.name} (%)" for each in plan.weightings[1:])]
    rules = ("Drop lowest", "Drop highest", "Keep best")
    form.heading("Category", *titles, "Sigma", "Prior mean", "Prior sd", *rules, "Items weigh")
    for at, category in enumerate(plan.categories):
        typed = plan.policy.categories.get(category.name)
        own_prior = typed.prior.model_fields_set if typed and typed.prior else set()
        weights: list[Field] = [Input(each.weights[at], _PERCENTAGE) for each in plan.weightings]
        counts = (category.drop_lowest, category.drop_highest, category.keep_best)
        limits = (_COUNT, _COUNT, _COUNT._replace(low=1))
        cells = form.row(
            category.name,
            *(weights or ["by points"]),
            sigma.unless(bool(typed and typed.sigma), category.sigma),
            mean.unless("mean" in own_prior, category.prior.mean),
            sd.unless("sd" in own_prior, category.prior.sd),
            *(Input(n, limit) if n else "–" for n, limit in zip(counts, limits, strict=True)),
            {"points": "by points", "equal": "equally", "map": "by share"}[category.within],
        )
        *_, own_sigma, own_mean, own_sd = cells[:-4]
        drops = DropCounts(
            *(cell if n else None for cell, n in zip(cells[-4:], counts, strict=False))
        )
        yield CategorySettings(cells[1 : 1 + len(weights)], own_sigma, (own_mean, own_sd), drops)


def _items(
    form: Form, plan: Plan, points_cells: Mapping[int, str], missing: _Inherited
) -> Iterator[tuple[str, str, str]]:
    """Yield each item's points, its share of its category and its rule for blanks."""
    form.heading("Item", "Category", "Points", "Share (%)", "Blanks")
    named = Finder(plan.items).find([*plan.policy.open, *plan.policy.closed], NOWHERE)
    for at, item in enumerate(plan.items):
        category = None if item.category is None else plan.categories[item.category]
        within = category.within if category and item.is_graded else "points"
        whole = sum(plan.possible[list(category.items)]) if category else 0
        share = float(100 * item.points * item.scale / (whole or 100)) if within == "map" else 1
        if item.column is None:
            yield number(item.points), number(share), ""
            continue
        points = Formula(points_cells[at], item.points) if at in points_cells else item.points
        is_owed = category is not None and not item.extra_credit
        cells = form.row(
            item.name,
            category.name if category else "–",
            Input(points, _POSITIVE if item.points else Numbers(0, 0)),
            Input(round(share, 12), _POSITIVE) if within == "map" else "–",
            missing.unless(at in named, item.blanks) if is_owed else "–",
            Note(plan.remark(at)),
        )
        yield cells[2], cells[3] if within == "map" else "1", cells[4]


def _other_rules(plan: Plan) -> Iterator[str]:
    """Yield the rules' own sentences, but none that a change to a yellow cell would make false."""
    yield "Type EX for excused work, and PENDING for work that is handed in but not marked."
    for rule in (each for each in RULES if each not in _SHOWN_IN_CELLS):
        yield from rule.describe(plan.policy)
        for name, category in plan.policy.categories.items():
            without_counts = category.model_copy(update=dict.fromkeys(DropCounts._fields))
            yield from (f"{name}: {text}" for text in rule.describe_category(without_counts))
