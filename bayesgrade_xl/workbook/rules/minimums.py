"""Minimums: a score under the minimum on an item or a category caps the letter."""

from collections.abc import Iterator

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules.minimums import Minimum, Minimums
from bayesgrade_xl.rules.replace import Replacements
from bayesgrade_xl.workbook.formulas import number
from bayesgrade_xl.workbook.rules import USE_GRADE, replace
from bayesgrade_xl.workbook.rules.average import Mark, Row
from bayesgrade_xl.workbook.rules.caps import capped
from bayesgrade_xl.workbook.rules.letters import as_shown
from bayesgrade_xl.workbook.rules.nesting import Tree
from bayesgrade_xl.workbook.rules.weightings import percentage_in

RULE = Minimums


def best_letter_allowed(tree: Tree, row: Row, marks: dict[int, Mark]) -> str:
    """Return how many letters the student is barred from by the minimums that they are under.

    A minimum waits until some of its work is settled, and while a stand-in could yet meet it.
    """
    plan, settings, steps, _ = working = tree.working
    if not (rule := plan.rule(Minimums)):
        return "0"
    replacements = plan.rule(Replacements)
    replaceable = set(replacements.items if replacements else ()) & set(rule.items)
    hoped = (
        replace.at_best(working, replacements, row, marks) if replacements and replaceable else {}
    )

    def at_best(cap: Minimum) -> Tree:
        """Return the totals with what the stand-ins to come could make of them."""
        totals = list(tree.totals)
        for at in sorted({plan.items[item].category or 0 for item in replaceable & {*cap.items}}):
            totals[at] = capped(working, at, row.tallies[at], row.tallies[at].totals(hoped))
        return Tree(working, row.tallies, totals)

    def barred(cap: Minimum) -> str:
        if not cap.items:
            return "0"
        has_hope = not replaceable.isdisjoint(cap.items)
        if cap.category is None:
            members = [item] = list(cap.items)
            tried = (marks, hoped)[: 1 + has_hope]
            exists = "1"
            fractions = [f"({each[item].earned}/{settings.points[item]})" for each in tried]
        else:
            members = [at for at in cap.items if plan.possible[at]]
            now, exists = percentage_in(tree, cap.category)
            fractions = [now]
            fractions += [percentage_in(at_best(cap), cap.category).value] if has_hope else []
        flags = steps.steps("Settled", ["0", *(row.settled[at] for at in members)])
        percent = as_shown(f"MAX({','.join(fractions)})", plan.policy.round)
        return f"IF({exists}*MAX({flags})>0,{cap.letter}*({percent}<{number(cap.score)}),0)"

    return f"MAX({steps.steps('Letters barred', [barred(cap) for cap in rule.minimums])})"


def refusals(plan: Plan) -> Iterator[Problem]:
    for at, stated in enumerate(plan.policy.minimums):
        if stated.count:
            place = plan.policy.place(RULE.key, at, "count")
            yield Problem(place, "Formulas cannot follow 'count'.", USE_GRADE)
