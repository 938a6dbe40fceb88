"""How one teacher grades and keeps a sheet. Habits that would hide the truth never meet."""

from dataclasses import dataclass

from tests.gradebook.teachers_sheets.languages import Language, pick_language


def pick(rng, **rates):
    return rng.choices(list(rates), list(rates.values()))[0]


@dataclass(frozen=True)
class Habits:
    language: Language
    is_workbook: bool
    has_formulas: bool
    points_in: str
    """`headings`, `row`, `fractions`, `percentages` or `nowhere`."""
    scale: int | None
    """What every item is out of, if they are all alike."""
    weighs: str
    """`points`, `categories` or `items`."""
    weights_in: str | None
    """`headings`, `row`, `groups` or `total`."""
    has_coefficients: bool
    has_groups: bool
    has_subtotals: bool
    has_total: bool
    has_slip: bool
    """The total is wrong for one student."""
    drops_a_quiz: bool
    has_extra_credit: bool
    has_retake: bool
    has_blanks: bool
    hidden: str | None
    """`item`, `cancelled_item`, `student` or `leaver`."""

    def __str__(self):
        said = [self.language.code, f"points in {self.points_in}"]
        said += [f"weights of {self.weighs} in {self.weights_in}"] * bool(self.weights_in)
        said += [f"hidden {self.hidden}"] * bool(self.hidden)
        flags = [name for name, value in vars(self).items() if value is True]
        return ", ".join(said + [name.removeprefix("has_").removeprefix("is_") for name in flags])


def pick_habits(rng):
    def chance(rate):
        return rng.random() < rate

    language = pick_language(rng)
    is_workbook = chance(0.45)
    points_in = pick(rng, headings=33, row=28, fractions=5, percentages=10, nowhere=24)
    is_alike = chance(0.7 if points_in == "nowhere" else 0.25)
    scale = rng.choice(language.scales) if is_alike else None
    weighs = pick(rng, points=55, categories=27, items=18)
    weights_in = None
    if weighs == "categories":
        weights_in = pick(rng, groups=40, headings=15, total=45)
    elif weighs == "items":
        weights_in = pick(rng, headings=40, row=40, total=20)
    has_total = weights_in == "total" or chance(0.62)
    needs_subtotals = (weighs, weights_in) == ("categories", "headings")
    # A bonus on a weighted grade is worth what the total shows, and nothing else would tell.
    can_add = points_in != "percentages" and (has_total or weighs == "points")
    hidden = None
    if is_workbook and chance(0.14):
        may_cancel = has_total and weighs != "items"
        hidden = pick(rng, item=3, cancelled_item=3 * may_cancel, student=1, leaver=4)
    return Habits(
        language=language,
        is_workbook=is_workbook,
        has_formulas=is_workbook and points_in != "fractions" and chance(0.8),
        points_in=points_in,
        scale=100 if points_in == "percentages" else scale,
        weighs=weighs,
        weights_in=weights_in,
        has_coefficients=weights_in == "row" and language.has_meaning and chance(0.35),
        has_groups=weights_in == "groups" or (weighs != "items" and chance(0.08)),
        has_subtotals=needs_subtotals or (weighs != "items" and chance(0.35 if has_total else 0.1)),
        has_total=has_total,
        has_slip=has_total and chance(0.08),
        drops_a_quiz=has_total and weighs != "items" and chance(0.12),
        has_extra_credit=language.has_meaning and can_add and chance(0.1),
        has_retake=language.has_meaning and chance(0.07),
        has_blanks=chance(0.4),
        hidden=hidden,
    )
