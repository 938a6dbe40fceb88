"""Adds up each category as Canvas does, and shares the grade out among the categories."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bayesgrade_xl.plan import Plan
from bayesgrade_xl.workbook.drops import Drops
from bayesgrade_xl.workbook.formulas import Steps, Tables, ratio, total
from bayesgrade_xl.workbook.policy_sheet import Settings


class Mark(NamedTuple):
    """A student's points on one item, and 1 if it counts or else 0."""

    earned: str
    counted: str


class Totals(NamedTuple):
    """A student's cells for one category."""

    earned: str
    possible: str
    n: str
    fraction: str


class Shares(NamedTuple):
    """How one weighting turns a student's categories into a grade, on the 0-1 scale."""

    of_categories: list[str]
    bonus: str

    def weigh(self, figures: Sequence[str]) -> str:
        """Return the weighted sum of a figure for each category."""
        pairs = zip(self.of_categories, figures, strict=True)
        return total([*(f"{share}*{figure}" for share, figure in pairs), self.bonus])


class Tally:
    """Adds up one category."""

    def __init__(
        self, steps: Steps, tables: Tables, plan: Plan, settings: Settings, number: int
    ) -> None:
        category, self._steps = plan.categories[number], steps
        self._name = name = category.name
        scales = _scales(tables, plan, settings, number)
        self.on_offer = total(f"{settings.points[at]}*{scale}" for at, scale in scales.items())
        """The points of all its items, which a category that is added on top is a share of."""
        self._scales = {
            index: scale for index, scale in scales.items() if plan.items[index].column is not None
        }
        items = [plan.items[index] for index in self._scales]
        self.has_points = any(item.possible for item in items)
        self.drops = None
        self._own_points = None
        if not items:
            return
        self._possible = tables.formulas(
            f"{name}: points possible",
            (
                f"{settings.points[index]}*{scale}" if plan.items[index].possible else "0"
                for index, scale in self._scales.items()
            ),
        )
        if plan.keeps_own_points(number):
            points = (
                settings.points[at] if plan.items[at].possible else "0" for at in self._scales
            )
            self._own_points = tables.formulas(f"{name}: own points", points)
        if any(counts := settings.categories[number].drops):
            droppable = [not item.never_drop for item in items]
            pointless = any(not item.never_drop and not item.possible for item in items)
            self.drops = Drops(
                steps, tables, name, counts, self._possible, droppable, has_pointless=pointless
            )

    def totals(self, marks: Mapping[int, Mark]) -> Totals:
        """Add the steps that total these marks, after any drops."""
        if not self._scales:
            return Totals("0", "0", "0", "0")
        steps, name = self._steps, self._name
        counted = steps.steps(f"{name}: counts", (marks[at].counted for at in self._scales))
        earned = steps.steps(
            f"{name}: earned", (f"{marks[at].earned}*{scale}" for at, scale in self._scales.items())
        )
        kept = self.drops.kept(earned, counted) if self.drops else counted
        top = steps.step(f"{name}: earned in all", f"SUMPRODUCT({earned}*{kept})")
        bottom = steps.step(f"{name}: possible in all", f"SUMPRODUCT({self._possible}*{kept})")
        count = f"SUMPRODUCT({counted}*({self._possible}>0))-SUM({counted})+SUM({kept})"
        n = steps.step(f"{name}: n", f"IF({bottom}>0,MAX(1,{count}),0)")
        fraction = steps.step(f"{name}: fraction", ratio(top, bottom))
        if self._own_points:
            bottom = steps.step(f"{name}: own points", f"SUMPRODUCT({self._own_points}*{kept})")
        return Totals(top, bottom, n, fraction)


def shares_under_each_weighting(
    steps: Steps, plan: Plan, settings: Settings, tallies: Sequence[Tally], totals: Sequence[Totals]
) -> Iterator[Shares]:
    """Yield the shares for each of the Plan's weightings, or once for a total-points course."""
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
        bonus = total(
            f"{weights[at]}*{ratio(totals[at].earned, tallies[at].on_offer)}"
            for at, category in enumerate(plan.categories)
            if category.on_top
        )
        yield Shares(shares.each, steps.step(f"{weighting.name}: bonus", bonus))


def _scales(tables: Tables, plan: Plan, settings: Settings, number: int) -> dict[int, str]:
    """Return what one point of each graded item is worth, under `within`."""
    category, members = plan.categories[number], plan.counting_order[number]
    if category.within == "points" or not members:
        return dict.fromkeys(members, "1")
    required = [
        at for at in members if plan.items[at].column is not None and plan.items[at].possible
    ] or members
    points, shares = settings.points, settings.shares
    unit = f"{total(points[at] for at in required)}/{total(shares[at] for at in required)}"
    unit = tables.formula(f"{category.name}: points to a share", unit)
    worths = (f"{unit}*{shares[at]}/{points[at]}" for at in members)
    scales = tables.formulas(f"{category.name}: worth of a point", worths)
    return dict(zip(members, scales.each, strict=True))
