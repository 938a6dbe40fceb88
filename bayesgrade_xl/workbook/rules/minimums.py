"""Minimums: a score under the minimum on an item or a category caps the letter."""

from collections.abc import Iterator, Sequence

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules.minimums import Minimum, Minimums
from bayesgrade_xl.rules.replace import Replacements
from bayesgrade_xl.workbook.formulas import number
from bayesgrade_xl.workbook.rules import USE_GRADE, replace
from bayesgrade_xl.workbook.rules.average import Mark, Row, Totals
from bayesgrade_xl.workbook.rules.caps import capped
from bayesgrade_xl.workbook.rules.letters import as_shown
from bayesgrade_xl.workbook.working import Working

RULE = Minimums


def best_letter_allowed(
    working: Working, row: Row, marks: dict[int, Mark], totals: Sequence[Totals]
) -> str:
    """Return how many letters the student is barred from by the minimums that they are under.

    A minimum waits until some of its work is settled, and while a stand-in could yet meet it.
    """
    plan, settings, steps, _ = working
    if not (rule := plan.rule(Minimums)):
        return "0"
    replacements = plan.rule(Replacements)
    replaceable = set(replacements.items if replacements else ()) & set(rule.items)
    hoped = (
        replace.at_best(working, replacements, row, marks) if replacements and replaceable else {}
    )

    def fractions(cap: Minimum) -> Iterator[str]:
        """Yield the share that is judged, and what stand-ins to come could make of it."""
        has_hope = not replaceable.isdisjoint(cap.items)
        at = plan.items[cap.items[0]].category or 0
        if cap.category is None:
            [item] = cap.items
            for each in (marks, hoped)[: 1 + has_hope]:
                yield f"({each[item].earned}/{settings.points[item]})"
            return
        yield totals[at].fraction
        if has_hope:
            yield capped(working, at, row.tallies[at], row.tallies[at].totals(hoped)).fraction

    def barred(cap: Minimum) -> str:
        if not cap.items:
            return "0"
        members = [at for at in cap.items if cap.category is None or plan.possible[at]]
        flags = steps.steps("Settled", ["0", *(row.settled[at] for at in members)])
        category = plan.items[cap.items[0]].category or 0
        points = "1" if cap.category is None else totals[category].possible
        percent = as_shown(f"MAX({','.join(fractions(cap))})", plan.policy.round)
        return f"IF({points}*MAX({flags})>0,{cap.letter}*({percent}<{number(cap.score)}),0)"

    return f"MAX({steps.steps('Letters barred', [barred(cap) for cap in rule.minimums])})"


def refusals(plan: Plan) -> Iterator[Problem]:
    for at, stated in enumerate(plan.policy.minimums):
        if stated.count:
            place = plan.policy.place(RULE.key, at, "count")
            yield Problem(place, "Formulas cannot follow 'count'.", USE_GRADE)
