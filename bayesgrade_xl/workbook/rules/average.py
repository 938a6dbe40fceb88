"""The ordinary average of each category: points earned over points possible, as in Canvas."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayesgrade_xl.workbook.formulas import ratio, total
from bayesgrade_xl.workbook.rules.drops import Dropper, has_zero_point_items
from bayesgrade_xl.workbook.rules.within import worth_of_a_point
from bayesgrade_xl.workbook.working import Working


class Mark(NamedTuple):
    """A student's points on one item, and 1 if it counts or else 0."""

    earned: str
    counted: str


class Row(NamedTuple):
    """What the rules that change scores can look at, for the student of one row."""

    scores: Mapping[int, str]
    """Each item's cell, as a number or a word."""
    settled: Mapping[int, str]
    """1 if the item counts and is no longer to come, or else 0."""
    tallies: "Sequence[Tally]"


class Totals(NamedTuple):
    earned: str
    possible: str
    n: str
    fraction: str


class Tally:
    def __init__(self, working: Working, number: int) -> None:
        plan, settings, steps, tables = working
        self._steps = steps
        self._name = name = plan.categories[number].name
        scales = worth_of_a_point(working, number)
        self.on_offer = total(f"{settings.points[at]}*{scale}" for at, scale in scales.items())
        """The points of all its items, which a category that is added on top is a share of."""
        self._scales = {at: scale for at, scale in scales.items() if plan.has_column[at]}
        items = [plan.items[index] for index in self._scales]
        self.has_points = any(item.possible for item in items)
        self.drops = None
        self._own_points = None
        if not items:
            return
        points = {at: settings.points[at] for at in self._scales if plan.items[at].possible}
        scaled = (f"{points[at]}*{scales[at]}" if at in points else "0" for at in self._scales)
        self._possible = tables.formulas(f"{name}: points possible", scaled)
        if plan.keeps_own_points(number):
            own = (points.get(at, "0") for at in self._scales)
            self._own_points = tables.formulas(f"{name}: own points", own)
        if any(counts := settings.categories[number].drops):
            droppable = [not item.never_drop for item in items]
            needs_anchor = has_zero_point_items(plan, number)
            self.drops = Dropper(
                steps, name, counts, self._possible, droppable, needs_anchor, self._own_points
            )

    def totals(self, marks: Mapping[int, Mark]) -> Totals:
        """Add the steps that total these marks, after any drops."""
        if not self._scales:
            return Totals("0", "0", "0", "0")
        steps, name = self._steps, self._name
        counted = steps.steps(f"{name}: counts", (marks[at].counted for at in self._scales))
        scaled = (f"{marks[at].earned}*{scale}" for at, scale in self._scales.items())
        earned = steps.steps(f"{name}: earned", scaled)
        kept = self.drops.kept(earned, counted) if self.drops else counted
        top = steps.step(f"{name}: earned in all", f"SUMPRODUCT({earned}*{kept})")
        bottom = steps.step(f"{name}: possible in all", f"SUMPRODUCT({self._possible}*{kept})")
        count = f"SUMPRODUCT({counted}*({self._possible}>0))-SUM({counted})+SUM({kept})"
        n = steps.step(f"{name}: n", f"IF({bottom}>0,MAX(1,{count}),0)")
        fraction = steps.step(f"{name}: fraction", ratio(top, bottom))
        if self._own_points:
            bottom = steps.step(f"{name}: own points", f"SUMPRODUCT({self._own_points}*{kept})")
        return Totals(top, bottom, n, fraction)
