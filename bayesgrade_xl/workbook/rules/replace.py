"""Replacement: the percentage on one item stands in for a lower one on others."""

import math
from collections.abc import Iterator

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules.floors import Floors
from bayesgrade_xl.rules.replace import Replacement, Replacements
from bayesgrade_xl.workbook.formulas import number
from bayesgrade_xl.workbook.rules import USE_GRADE, floors
from bayesgrade_xl.workbook.rules.average import Mark, Row, Totals
from bayesgrade_xl.workbook.rules.caps import capped
from bayesgrade_xl.workbook.rules.nesting import Tree
from bayesgrade_xl.workbook.rules.weightings import traditional
from bayesgrade_xl.workbook.working import BLANK, PENDING, Working

RULE = Replacements


def apply(working: Working, rule: Replacements, row: Row, marks: dict[int, Mark]) -> None:
    for each in rule.replacements:
        _settle(working, marks, each.by)
        share = f"{marks[each.by].earned}/{working.settings.points[each.by]}"
        _replace(working, each, row, marks, f"ISNUMBER({row.scores[each.by]})", share)


def at_best(
    working: Working, rule: Replacements, row: Row, marks: dict[int, Mark]
) -> dict[int, Mark]:
    """Return the marks as they would be raised by full marks on the stand-ins to come."""
    hoped = marks.copy()
    for each in rule.replacements:
        score, is_awaited = row.scores[each.by], "FALSE"
        if working.plan.is_required[each.by]:
            is_awaited = f"AND({score}={BLANK},{row.settled[each.by]}=0)"
        label = f"{working.plan.items[each.by].name}: to come"
        is_awaited = working.steps.step(label, f"OR({score}={PENDING},{is_awaited})")
        # The stand-in's own full marks bear on which score is best replaced.
        tried = hoped | {each.by: Mark(working.settings.points[each.by], "1")}
        _replace(working, each, row, tried, is_awaited, "1")
        hoped |= {at: tried[at] for at in each.items}
    return hoped


def refusals(plan: Plan) -> Iterator[Problem]:
    for at, stated in enumerate(plan.policy.replace):
        if stated.by_standing:
            place = plan.policy.place(RULE.key, at)
            yield Problem(place, "Formulas cannot follow 'by_standing'.", USE_GRADE)


def _settle(working: Working, marks: dict[int, Mark], at: int) -> None:
    """Give a mark steps of its own, so that formulas which repeat it stay short."""
    marks[at] = Mark(*working.steps.steps(f"{working.plan.items[at].name}: mark", marks[at]).each)


def _replace(
    working: Working, each: Replacement, row: Row, marks: dict[int, Mark], exists: str, share: str
) -> None:
    """Let the `share` stand in, for a student whose stand-in `exists`."""
    plan, settings, steps, _ = working
    items, terms, name = each.items, each.terms, plan.items[each.by].name

    def offer(at: int) -> str:
        limit = each.limit_on(plan.items[at])
        limited = f"MIN({share},{number(limit)})" if limit < math.inf else share
        whole, own = f"{limited}*{settings.points[at]}", marks[at].earned
        return f"({own}+{number(terms.share)}*({whole}-{own}))" if terms.share < 1 else whole

    def is_eligible(at: int) -> str:
        tests = [exists, *[f"{offer(at)}>{marks[at].earned}+1E-9"] * (not terms.even_if_lower)]
        tests += [f"ISNUMBER({row.scores[at]})"] * terms.if_attempted
        return f"IF(AND({','.join(tests)}),{row.settled[at]}=1,FALSE)"

    def swapped(at: int, where: str) -> Mark:
        return Mark(f"IF({where},{offer(at)},{marks[at].earned})", marks[at].counted)

    for at in items:
        _settle(working, marks, at)
    places = steps.steps(f"{name}: may replace", map(is_eligible, items)).each
    if terms.which == "one" and len(items) > 1:
        tried = _outcomes(working, row, marks, {at: swapped(at, "TRUE") for at in items})
        tried = [
            f"IF({where},ROUND({own},12),-1E+9)" for where, own in zip(places, tried, strict=True)
        ]
        outcomes = steps.steps(f"{name}: outcome", tried)
        best = steps.step(f"{name}: best choice", f"MATCH(MAX({outcomes}),{outcomes},0)")
        places = [f"AND({where},{best}={choice})" for choice, where in enumerate(places, 1)]
    marks |= {at: swapped(at, where) for at, where in zip(items, places, strict=True)}


def _outcomes(
    working: Working, row: Row, marks: dict[int, Mark], choices: dict[int, Mark]
) -> list[str]:
    """Return what comes of each choice. The lowest score may be floored or dropped anyway.

    Choices in one category are compared by its average, and others by the traditional grade.
    """
    plan, tallies = working.plan, row.tallies

    def totals_of(category: int, changed: dict[int, Mark]) -> Totals:
        trial = marks | changed
        if floor := plan.rule(Floors):
            floors.apply(working, floor, row, trial)
        return tallies[category].totals(trial)

    homes = [plan.items[at].category or 0 for at in choices]
    tried = [totals_of(home, {at: choices[at]}) for at, home in zip(choices, homes, strict=True)]
    if len(set(homes)) == 1:
        return [each.fraction for each in tried]
    before = [capped(working, at, tally, totals_of(at, {})) for at, tally in enumerate(tallies)]
    outcomes = []
    for home, own in zip(homes, tried, strict=True):
        totals = [*before[:home], capped(working, home, tallies[home], own), *before[home + 1 :]]
        outcomes.append(traditional(Tree(working, tallies, totals)).value)
    return outcomes
