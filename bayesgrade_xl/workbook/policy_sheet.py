"""The Policy sheet: the Plan's numbers as cells, which the formulas read."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import openpyxl
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.properties import PageSetupProperties

from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.errors import NOWHERE
from bayesgrade_xl.output.live_sheets import PROBLEM
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.policy.model import Quantile
from bayesgrade_xl.rules import RULES
from bayesgrade_xl.rules.missing import Missing
from bayesgrade_xl.rules.within import Within
from bayesgrade_xl.spreadsheet.addresses import Area, on_sheet
from bayesgrade_xl.spreadsheet.editing.book import Book, lay_out
from bayesgrade_xl.spreadsheet.editing.cells import Formula, Value, number_text
from bayesgrade_xl.spreadsheet.editing.styles import HEADING, Look
from bayesgrade_xl.workbook.formulas import number

STATUS_LOOK = Look(bold=True, colour="1E5C2E", fill="E3F1E0", align="left")
ONLY_ON_THE_SHEET = _ADDED_COLUMNS, SMALL_NUMBERS = "Added columns without scores", "Small numbers"
"""The settings that have no key in the policy file."""

_LABEL = Look(align="left")
_FIXED = Look(align="center")
_INPUT = Look(align="center", fill="FFF6D6")
_NOTE = Look(colour="595959", align="left")
_WIDTHS = (30, 15, 13, 13, 13, 13, 13, 13, 13)
_LINE_HEIGHT, _ROW_HEIGHT = 16, 18


class Numbers(NamedTuple):
    low: float
    high: float
    is_whole: bool = False
    number_format: str = "General"

    def allows(self, cell: str) -> str:
        """Return the formula that tests a cell."""
        tests = [f"{cell}>={number(self.low)}", f"{cell}<={number(self.high)}"]
        tests += [f"{cell}=INT({cell})"] * self.is_whole
        return f"IF(ISNUMBER({cell}),AND({','.join(tests)}),FALSE)"

    def validation(self) -> DataValidation:
        """Return the rule that refuses anything else as it is typed."""
        low, high = number_text(self.low), number_text(self.high)
        return DataValidation("whole" if self.is_whole else "decimal", low, high)

    def __str__(self) -> str:
        ends = (f"{end:.0%}" if "%" in self.number_format else f"{end:,.10g}" for end in self[:2])
        return "a {}number from {} to {}".format("whole " * self.is_whole, *ends)


class Choices(NamedTuple):
    words: Sequence[str]

    def allows(self, cell: str) -> str:
        return "OR({})".format(",".join(f'{cell}="{word}"' for word in self.words))

    def validation(self) -> DataValidation:
        return DataValidation("list", f'"{",".join(self.words)}"')

    def __str__(self) -> str:
        return f"one of {', '.join(self.words)}"


Allowed = Numbers | Choices
"""What a cell allows."""


class Input(NamedTuple):
    """A cell that the instructor may change."""

    value: Value
    allowed: Allowed


class Form:
    """The rows of the sheet, added from top to bottom."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._rows: list[list[tuple[Value, Look]]] = []
        self._heights: dict[int, float] = {}
        self._merges: list[Area] = []
        self.inputs: dict[Area, Allowed] = {}
        self.fixed: dict[Area, Value] = {}
        """The settings that are only shown: typing over one changes no grade."""

    def row(self, *fields: Input | Value, note: str | None = None) -> list[str]:
        """Add a row, and return its cells as any sheet refers to them."""
        cells: list[tuple[Value, Look]] = []
        areas = [Area.cell(len(self._rows), column) for column in range(len(fields))]
        for area, field in zip(areas, fields, strict=True):
            if isinstance(field, Input):
                self.inputs[area] = field.allowed
                number_format = getattr(field.allowed, "number_format", "General")
                cells.append((field.value, _INPUT._replace(number_format=number_format)))
            else:
                cells.append((field, _FIXED if area.left else _LABEL))
                self.fixed |= {area: field} if area.left else {}
        self._rows.append(cells if note is None else [*cells, (note, _NOTE)])
        return [on_sheet(self.name, area.fixed) for area in areas]

    def heading(self, first: str, *others: str) -> None:
        """Start a table, after an empty row."""
        label = first, HEADING._replace(align="left")
        self._rows += [[], [label, *((text, HEADING) for text in others)]]

    def paragraph(self, value: Value, look: Look = _NOTE, lines: float = 1) -> Area:
        """Add a row that is one wide cell, and return that."""
        at = len(self._rows)
        self._rows.append([(value, look._replace(wrap=True))])
        self._heights[at] = _ROW_HEIGHT + _LINE_HEIGHT * (lines - 1)
        self._merges.append(Area(at, 0, at, len(_WIDTHS) - 1))
        return Area.cell(at, 0)

    @property
    def all_settings(self) -> str:
        tops, lefts, bottoms, rights = zip(*self.inputs, *self.fixed, strict=True)
        return on_sheet(self.name, Area(min(tops), min(lefts), max(bottoms), max(rights)).fixed)

    def texts(self) -> list[list[str]]:
        return [[_text_of(value) for value, _ in row] for row in self._rows]

    def add_to(self, book: Book, status: Area, verdict: Formula) -> None:
        """Store the sheet, with the verdict in its status cell."""
        [(_, look)] = self._rows[status.top]
        self._rows[status.top] = [(verdict, look)]
        workbook = openpyxl.Workbook()
        lay_out(layout := workbook.worksheets[0], _WIDTHS, self._merges)
        layout.sheet_view.showGridLines = False
        layout.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        layout.page_setup.orientation, layout.page_setup.fitToHeight = "portrait", 0
        for allowed in dict.fromkeys(self.inputs.values()):
            rule = allowed.validation()
            rule.showErrorMessage, rule.error = True, f"Use {allowed}."
            rule.sqref = " ".join(str(area) for area, own in self.inputs.items() if own == allowed)
            layout.add_data_validation(rule)
        frame, rows = book.frame_of(workbook), []
        book.styles.highlight(frame, str(status), str(status), PROBLEM)
        for at, row in enumerate(self._rows):
            cells = [(value, book.styles.of(look)) for value, look in row]
            rows.append(book.styled_row(at, cells, self._heights.get(at, _ROW_HEIGHT)))
        book.put_sheet(self.name, frame, (len(rows), max(map(len, self._rows))), lambda: rows)


_MEAN, _SD, _SIGMA = Numbers(0, 1), Numbers(0.001, 100), Numbers(0.001, 1)
_PERCENTAGE, _COUNT = Numbers(0, 1000), Numbers(0, 2000, is_whole=True)
_POSITIVE, _QUANTILE = Numbers(1e-6, 1e9), Numbers(0.001, 0.999)
_LIMIT = Numbers(-1000, 1000, number_format="0%")
_BLANKS = Choices(("auto", "zero", "skip"))
_INSTRUCTIONS = (
    "Change a yellow cell, and the grades follow. Make the same change in the policy file "
    "before you grade or export again: the two must agree. A yellow cell that holds a formula "
    "follows the course's setting, or the gradebook's points, until you type over it."
)
_CHARACTERS_ON_A_LINE = 130
_SHOWN_IN_CELLS = (Missing, Within)


class _Inherited(NamedTuple):
    """A course setting that categories and items follow, unless they have their own."""

    cell: str
    value: float | str
    allowed: Allowed

    def unless(self, has_own: bool, own: float | str) -> Input:
        follows = Formula(self.cell.rpartition("!")[2], self.value)
        return Input(own if has_own else follows, self.allowed)


class DropCounts(NamedTuple):
    """The cells that hold a category's rules for dropping; None for a rule that it lacks."""

    drop_lowest: str | None = None
    drop_highest: str | None = None
    keep_best: str | None = None


class CategorySettings(NamedTuple):
    weights: list[str]
    """One for each of the Plan's weightings."""
    sigma: str
    prior: tuple[str, str]
    drops: DropCounts


class Settings:
    """Fills the sheet in, and names its cells. Lists of items are in the Plan's order."""

    def __init__(self, name: str, plan: Plan, points_cells: Mapping[int, str]) -> None:
        """`points_cells` are the gradebook's own, for the items that have one."""
        self.form = form = Form(name)
        policy = plan.policy
        form.paragraph(f"{plan.title}: grading policy", Look(bold=True, size=16, align="left"), 2)
        self.status = form.paragraph(None, STATUS_LOOK, 2)
        form.paragraph(_INSTRUCTIONS, lines=3)

        def setting(label: str, value: float | str, allowed: Allowed, note: str) -> _Inherited:
            return _Inherited(form.row(label, Input(value, allowed), note=note)[1], value, allowed)

        form.heading("Course", "Setting")
        prior, (lowest, highest) = policy.prior, policy.score_range
        mean = setting("Prior mean", prior.mean, _MEAN, "The ability expected before any score.")
        sd = setting("Prior sd", prior.sd, _SD, "How far abilities are expected to spread.")
        sigma = setting("Sigma", policy.sigma, _SIGMA, "How far one score strays from the ability.")
        note = "Count as 0 once marked (auto), always (zero) or never (skip)."
        missing = setting("Blanks", policy.missing, _BLANKS, note)
        low = setting("Lowest possible score", lowest, _LIMIT, "A score under this is a typo.")
        high = setting("Highest possible score", highest, _LIMIT, "A score over this is a typo.")
        self.prior, self.score_range = (mean.cell, sd.cell), (low.cell, high.cell)
        note = "Such as notes. The status then allows them."
        self.other_columns = setting(_ADDED_COLUMNS, 0, _COUNT, note).cell
        note = "If this program cannot tell 80% from 0.8: query them (ask), or count them (points)."
        self.small_numbers = setting(SMALL_NUMBERS, "ask", Choices(("ask", "points")), note).cell
        self.quantile = "0.5"
        if isinstance(policy.estimator, Quantile):
            note = "The point of each posterior that is reported."
            self.quantile = setting("Quantile", policy.estimator.quantile, _QUANTILE, note).cell
        else:
            note = "The number reported from each posterior."
            form.row("Estimator", policy.estimator, note=note)
        note = "A posterior for each category (weighted), or one (pooled)."
        form.row("Combine", policy.combine, note=note)
        form.row("Official grade", policy.official, note="Which figure is the student's grade.")
        form.row("Decimals", policy.round, note="The letter comes from the grade as it is shown.")

        self.categories = list(_categories(form, plan, sigma, mean, sd))
        form.heading("Letter", "Lowest score")
        scale = [form.row(each, Input(cut, _PERCENTAGE)) for each, cut in policy.letters.items()]
        ends = zip(scale[0], scale[-1], strict=True)
        self.letters, self.cutoffs = (f"{top}:{bottom.rpartition('!')[2]}" for top, bottom in ends)
        items = _items(form, plan, points_cells, missing)
        self.points, self.shares, self.blanks = map(list[str], zip(*items, strict=True))
        form.heading("Other rules")
        for rule in _other_rules(plan):
            form.paragraph(rule, Look(align="left"), math.ceil(len(rule) / _CHARACTERS_ON_A_LINE))


def _categories(
    form: Form, plan: Plan, sigma: _Inherited, mean: _Inherited, sd: _Inherited
) -> Iterator[CategorySettings]:
    titles = ["Weight (%)", *(f"{each.name} (%)" for each in plan.weightings[1:])]
    rules = ("Drop lowest", "Drop highest", "Keep best")
    form.heading("Category", *titles, "Sigma", "Prior mean", "Prior sd", *rules, "Items weigh")
    for at, category in enumerate(plan.categories):
        typed = plan.policy.categories.get(category.name)
        own_prior = typed.prior.model_fields_set if typed and typed.prior else set()
        weights = [Input(each.weights[at], _PERCENTAGE) for each in plan.weightings]
        counts = (category.drop_lowest, category.drop_highest, category.keep_best)
        limits = (_COUNT, _COUNT, _COUNT._replace(low=1))
        cells = form.row(
            category.name,
            *(weights if plan.weightings else ("by points",)),
            sigma.unless(bool(typed and typed.sigma), category.sigma),
            mean.unless("mean" in own_prior, category.prior.mean),
            sd.unless("sd" in own_prior, category.prior.sd),
            *(Input(n, limit) if n else "–" for n, limit in zip(counts, limits, strict=True)),
            {"points": "by points", "equal": "equally", "map": "by share"}[category.within],
        )
        *_, own_sigma, own_mean, own_sd = cells[:-4]
        in_use = zip(cells[-4:-1], counts, strict=True)
        drops = DropCounts(*(cell if n else None for cell, n in in_use))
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
            note=plan.remark(at),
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


def _text_of(value: Value) -> str:
    shown = value.stored if isinstance(value, Formula) else value
    return number_text(shown) if isinstance(shown, int | float) else shown or ""
