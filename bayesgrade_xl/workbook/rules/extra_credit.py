"""Extra credit. Its items have no points possible in the Plan, so the average needs no more."""

from bayesgrade_xl.rules.extra_credit import ExtraCredit
from bayesgrade_xl.workbook.formulas import ratio
from bayesgrade_xl.workbook.rules.average import Tally, Totals

RULE = ExtraCredit


def above_full_marks(totals: Totals) -> str:
    """Return the part of a category's average that is over 100%."""
    return f"MAX(0,{totals.fraction}-1)"


def share_earned(tally: Tally, totals: Totals) -> str:
    """Return how much of its weight a category that is on top of the 100 adds."""
    return ratio(totals.earned, tally.on_offer)
