"""Replacement: the percentage on one item stands in for a lower one on others."""

from collections.abc import Mapping, Sequence

from bayesgrade_xl.rules.replace import Replacement, Replacements
from bayesgrade_xl.workbook.rules.average import Mark, Tally
from bayesgrade_xl.workbook.working import Working

RULE = Replacements


def after_replacements(
    working: Working,
    tallies: Sequence[Tally],
    scores: Mapping[int, str],
    settled: Mapping[int, str],
    marks: Mapping[int, Mark],
) -> dict[int, Mark]:
    """Make each replacement in turn, and return every item's mark."""
    plan, _, steps, _ = working
    rule, marks = plan.rule(Replacements), dict(marks)
    for each in rule.replacements if rule else ():
        for at in (each.by, *each.items):
            marks[at] = Mark(*steps.steps(f"{plan.items[at].name}: mark", marks[at]).each)
        marks |= _replaced(working, each, tallies, scores, settled, marks)
    return marks


def _replaced(
    working: Working,
    rule: Replacement,
    tallies: Sequence[Tally],
    scores: Mapping[int, str],
    settled: Mapping[int, str],
    marks: Mapping[int, Mark],
) -> dict[int, Mark]:
    plan, settings, steps, _ = working
    name, points = plan.items[rule.by].name, settings.points
    offered = {at: f"{marks[rule.by].earned}/{points[rule.by]}*{points[at]}" for at in rule.items}

    def is_eligible(at: int) -> str:
        helps = f"{offered[at]}>{marks[at].earned}+1E-9"
        return f"IF(AND(ISNUMBER({scores[rule.by]}),{helps}),{settled[at]}=1,FALSE)"

    def swapped(at: int, where: str) -> Mark:
        earned, counted = marks[at]
        return Mark(f"IF({where},{offered[at]},{earned})", counted)

    places = steps.steps(f"{name}: may replace", map(is_eligible, rule.items)).each
    if rule.which == "one" and len(rule.items) > 1:
        # The lowest score may be dropped anyway, so each choice is tried through the drops.
        tally = tallies[plan.items[rule.items[0]].category or 0]
        totals = (tally.totals({**marks, at: swapped(at, "TRUE")}) for at in rule.items)
        tried = [
            f"IF({where},ROUND({each.fraction},12),-1E+9)"
            for each, where in zip(totals, places, strict=True)
        ]
        outcomes = steps.steps(f"{name}: outcome", tried)
        best = steps.step(f"{name}: best choice", f"MATCH(MAX({outcomes}),{outcomes},0)")
        places = [f"AND({where},{best}={choice})" for choice, where in enumerate(places, 1)]
    return {at: swapped(at, where) for at, where in zip(rule.items, places, strict=True)}
