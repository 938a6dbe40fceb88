"""Extra credit. Its items have no points possible in the Plan, so the average needs no more."""

from collections.abc import Sequence

from bayesgrade_xl.rules.extra_credit import ExtraCredit
from bayesgrade_xl.workbook.formulas import ratio, total
from bayesgrade_xl.workbook.rules.average import Tally, Totals
from bayesgrade_xl.workbook.working import Working

RULE = ExtraCredit


def above_full_marks(totals: Totals) -> str:
    """Return the part of a category's average that is over 100%."""
    return f"MAX(0,{totals.fraction}-1)"


def bonus_on_top(
    working: Working, weights: Sequence[str], tallies: Sequence[Tally], totals: Sequence[Totals]
) -> str:
    """Return what the categories that are on top of the 100 add to the grade."""
    return total(
        f"{weights[at]}*{ratio(totals[at].earned, tallies[at].on_offer)}"
        for at, category in enumerate(working.plan.categories)
        if category.on_top
    )
