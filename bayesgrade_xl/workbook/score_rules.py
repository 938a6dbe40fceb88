"""The rules that change scores before they are added up: curves and replacement."""

from collections.abc import Mapping, Sequence

from bayesgrade_xl.plan import Plan
from bayesgrade_xl.policy.rules import Curve, Score
from bayesgrade_xl.rules.curves import Curves
from bayesgrade_xl.rules.replace import Replacement, Replacements
from bayesgrade_xl.workbook.formulas import Steps, number
from bayesgrade_xl.workbook.missing import Flags
from bayesgrade_xl.workbook.policy_sheet import Settings
from bayesgrade_xl.workbook.tally import Mark, Tally


def apply_score_rules(
    steps: Steps,
    plan: Plan,
    settings: Settings,
    tallies: Sequence[Tally],
    scores: Mapping[int, str],
    flags: Flags,
) -> dict[int, Mark]:
    """Apply the curves, then each replacement in turn, and return each item's mark."""
    curves, replace, marks = plan.rule(Curves), plan.rule(Replacements), {}
    for index in range(len(plan.items)):
        score = scores[index]
        curve = curves.by_item.get(index) if curves else None
        curved = _curved(score, curve, settings.points[index]) if curve else score
        marks[index] = Mark(f"IF(ISNUMBER({score}),{curved},0)", flags.counted[index])
    for rule in replace.replacements if replace else ():
        for index in (rule.by, *rule.items):
            earned, counts = steps.steps(f"{plan.items[index].name}: mark", marks[index]).each
            marks[index] = Mark(earned, counts)
        marks |= _replaced(steps, plan, settings, tallies, rule, scores, flags.settled, marks)
    return marks


def _curved(score: str, curve: Curve, points: str) -> str:
    def in_points(typed: Score) -> str:
        return f"{number(typed.amount)}*{points}/100" if typed.is_percent else number(typed.amount)

    lifted = f"MAX({score}*{number(curve.multiply)}+{in_points(curve.add)},MIN({score},0))"
    return f"MIN({lifted},MAX({score},{in_points(curve.up_to)}))" if curve.up_to else lifted


def _replaced(
    steps: Steps,
    plan: Plan,
    settings: Settings,
    tallies: Sequence[Tally],
    rule: Replacement,
    scores: Mapping[int, str],
    settled: Mapping[int, str],
    marks: Mapping[int, Mark],
) -> dict[int, Mark]:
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
