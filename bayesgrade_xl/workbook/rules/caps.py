"""Caps on a category's percentage: `full_credit` and `at_most`."""

from math import inf

from bayesgrade_xl.rules.caps import Caps, ceiling
from bayesgrade_xl.workbook.formulas import number
from bayesgrade_xl.workbook.rules.average import Tally, Totals
from bayesgrade_xl.workbook.working import Working

RULE = Caps


def capped(working: Working, at: int, tally: Tally, totals: Totals) -> Totals:
    """Return one category's totals as they count under its caps."""
    category, steps = working.plan.categories[at], working.steps
    if ceiling(category) == inf:
        return totals
    full, most = number(category.full_credit or 1), number(ceiling(category))
    if category.on_top:
        limited = f"MIN({totals.earned}/{full},{most}*{tally.on_offer})"
        earned = f"IF({tally.on_offer}>0,{limited},{totals.earned})"
        return totals._replace(earned=steps.step(f"{category.name}: earned, capped", earned))
    fraction = f"MIN({totals.fraction}/{full},{most})"
    return totals._replace(fraction=steps.step(f"{category.name}: fraction, capped", fraction))
