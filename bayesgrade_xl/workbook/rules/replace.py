"""Replacement: the percentage on one item stands in for a lower one on others."""

from bayesgrade_xl.rules.replace import Replacements
from bayesgrade_xl.workbook.rules.average import Mark, Row
from bayesgrade_xl.workbook.working import Working

RULE = Replacements


def apply(working: Working, rule: Replacements, row: Row, marks: dict[int, Mark]) -> None:
    plan, settings, steps, _ = working
    (scores, settled, tallies), points = row, settings.points

    def offer(by: int, at: int) -> str:
        return f"{marks[by].earned}/{points[by]}*{points[at]}"

    def is_eligible(by: int, at: int) -> str:
        helps = f"{offer(by, at)}>{marks[at].earned}+1E-9"
        return f"IF(AND(ISNUMBER({scores[by]}),{helps}),{settled[at]}=1,FALSE)"

    def swapped(by: int, at: int, where: str) -> Mark:
        return Mark(f"IF({where},{offer(by, at)},{marks[at].earned})", marks[at].counted)

    for each in rule.replacements:
        by, items, name = each.by, each.items, plan.items[each.by].name
        for at in (by, *items):
            marks[at] = Mark(*steps.steps(f"{plan.items[at].name}: mark", marks[at]).each)
        places = steps.steps(f"{name}: may replace", (is_eligible(by, at) for at in items)).each
        if each.which == "one" and len(items) > 1:
            # The lowest score may be dropped anyway, so each choice is tried through the drops.
            tally = tallies[plan.items[items[0]].category or 0]
            tried = []
            for at, where in zip(items, places, strict=True):
                totals = tally.totals({**marks, at: swapped(by, at, "TRUE")})
                tried.append(f"IF({where},ROUND({totals.fraction},12),-1E+9)")
            outcomes = steps.steps(f"{name}: outcome", tried)
            best = steps.step(f"{name}: best choice", f"MATCH(MAX({outcomes}),{outcomes},0)")
            places = [f"AND({where},{best}={choice})" for choice, where in enumerate(places, 1)]
        marks |= {at: swapped(by, at, where) for at, where in zip(items, places, strict=True)}
