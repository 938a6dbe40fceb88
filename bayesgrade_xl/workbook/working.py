"""What formulas are written from, and the sheets that they are written on."""

from typing import NamedTuple

from bayesgrade_xl.plan import Plan
from bayesgrade_xl.spreadsheet.addresses import Area
from bayesgrade_xl.workbook.hidden_sheets import Steps, Tables


class DropCounts(NamedTuple):
    """The cells that hold a category's rules for dropping; None for a rule that it lacks."""

    drop_lowest: str | None = None
    drop_highest: str | None = None
    keep_best: str | None = None


class CategorySettings(NamedTuple):
    """One category's cells."""

    weights: list[str]
    """One for each of the Plan's weightings."""
    sigma: str
    prior: tuple[str, str]
    drops: DropCounts


class Settings(NamedTuple):
    """The Policy sheet's cells. Lists of items are in the Plan's order."""

    status: Area
    prior: tuple[str, str]
    quantile: str
    score_range: tuple[str, str]
    other_columns: str
    small_numbers: str
    categories: list[CategorySettings]
    letters: str
    cutoffs: str
    points: list[str]
    shares: list[str]
    blanks: list[str]


class Working(NamedTuple):
    """The plan, its cells on the Policy sheet, and the hidden sheets that take new formulas."""

    plan: Plan
    settings: Settings
    steps: Steps
    tables: Tables
