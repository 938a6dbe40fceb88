"""Shares the grade out among the categories, and finds the weighting that is best for a student."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bayesgrade_xl.rules.weightings import Weightings
from bayesgrade_xl.workbook.formulas import ratio, total
from bayesgrade_xl.workbook.rules.average import Tally, Totals
from bayesgrade_xl.workbook.rules.extra_credit import bonus_on_top
from bayesgrade_xl.workbook.working import Steps, Working

RULE = Weightings
NO_GRADE = "-1E+9"


class Shares(NamedTuple):
    """How one weighting turns a student's categories into a grade, on the 0-1 scale."""

    of_categories: list[str]
    bonus: str

    def weigh(self, figures: Sequence[str]) -> str:
        pairs = zip(self.of_categories, figures, strict=True)
        return total([*(f"{share}*{figure}" for share, figure in pairs), self.bonus])


def shares_under_each(
    working: Working, tallies: Sequence[Tally], totals: Sequence[Totals]
) -> Iterator[Shares]:
    """Yield the shares for each of the Plan's weightings, or once for a total-points course."""
    plan, settings, steps, _ = working
    if not plan.weightings:
        points = steps.step("Points possible", total(each.possible for each in totals))
        loose = total(f"{each.earned}*({each.possible}=0)" for each in totals)
        shares = steps.steps("Share", (ratio(each.possible, points) for each in totals))
        yield Shares(shares.each, steps.step("Bonus", ratio(loose, points)))
    for number, weighting in enumerate(plan.weightings):
        weights = [f"{category.weights[number]}/100" for category in settings.categories]
        in_use = [
            f"{weight}*({each.possible}>0)" for weight, each in zip(weights, totals, strict=True)
        ]
        whole = steps.step(f"{weighting.name}: weight in use", f"MIN(1,{total(in_use)})")
        shares = steps.steps(f"{weighting.name}: share", (ratio(each, whole) for each in in_use))
        bonus = bonus_on_top(working, weights, tallies, totals)
        yield Shares(shares.each, steps.step(f"{weighting.name}: bonus", bonus))


def best_of(
    steps: Steps, name: str, weightings: Sequence[Shares], grades: Sequence[str]
) -> tuple[str, str]:
    """Return the highest grade, and which weighting gives it, counting from 1."""
    best, *others = (
        steps.step(f"{name} {number}", f"IF({total(shares.of_categories)}>0,{grade},{NO_GRADE})")
        for number, (shares, grade) in enumerate(zip(weightings, grades, strict=True), 1)
    )
    chosen = "1"
    for number, other in enumerate(others, 2):
        is_better = f"{other}>{best}+1E-12"
        chosen = steps.step(f"{name}: weighting", f"IF({is_better},{number},{chosen})")
        best = steps.step(f"{name}: best", f"IF({is_better},{other},{best})")
    return best, chosen
