"""Grades a row of the gradebook: every rule, in its order."""

from collections.abc import Mapping
from typing import NamedTuple

from bayesgrade_xl import headings
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.writeback.live.belief import believe
from bayesgrade_xl.writeback.live.blanks import counted_flags
from bayesgrade_xl.writeback.live.formulas import Steps, Tables, cases, total
from bayesgrade_xl.writeback.live.letters import as_shown, best_letter_allowed, letter_of
from bayesgrade_xl.writeback.live.policy_sheet import Settings
from bayesgrade_xl.writeback.live.posterior import Rule
from bayesgrade_xl.writeback.live.score_rules import apply_score_rules
from bayesgrade_xl.writeback.live.scores import Scores
from bayesgrade_xl.writeback.live.tally import Tally, shares_under_each_weighting

TO_CHECK = "Check "
"""Every message beside a student starts with this."""


class Outcome(NamedTuple):
    """The steps that the gradebook shows."""

    figures: dict[str, str]
    """By the column's heading."""
    message: str


def grade_row(
    steps: Steps,
    tables: Tables,
    rule: Rule,
    plan: Plan,
    settings: Settings,
    scores: Scores,
    decimals: Mapping[str, int | None],
) -> Outcome:
    """Add the steps from scores to grades. `decimals` is by heading, for the columns shown."""
    tallies = [Tally(steps, tables, plan, settings, at) for at in range(len(plan.categories))]
    counted = counted_flags(steps, tables, plan, settings, scores.of_items, scores.section)
    marks = apply_score_rules(steps, plan, settings, tallies, scores.of_items, counted)
    totals = [tally.totals(marks) for tally in tallies]
    weightings = list(shares_under_each_weighting(steps, plan, settings, tallies, totals))
    belief = believe(steps, rule, plan, settings, tallies, totals, weightings)
    best_allowed = best_letter_allowed(steps, plan, settings, marks, totals)

    unsettled = total(cell for tally in tallies if tally.drops for cell in tally.drops.unsettled)
    has_failed = f"ISERROR({belief.traditional}+{belief.estimate}+{belief.sd}+{best_allowed})"
    message = steps.step(
        "Message",
        cases(
            (scores.needs_formats, f'"{TO_CHECK}the status."'),
            (f'{scores.typo}<>""', f'"{TO_CHECK}"&{scores.typo}'),
            (has_failed, f'"{TO_CHECK}the policy: this grade cannot be worked out."'),
            (f"{unsettled}>0", f'"{TO_CHECK}with bayesgrade grade: the drops did not settle."'),
            otherwise='""',
        ),
    )
    figures: dict[str, str] = {}

    def show(heading: str, fraction: str, exists: str = belief.has_grade) -> None:
        shown = as_shown(fraction, decimals[heading] or 0)
        formula = cases((f'{message}<>""', '""'), (exists, shown), otherwise='""')
        figures[heading] = steps.step(heading, formula)

    def show_letter(heading: str, grade: str) -> None:
        letter = letter_of(settings, figures[grade], best_allowed)
        figures[heading] = steps.step(heading, f'IF({figures[grade]}="","",{letter})')

    show(headings.TRADITIONAL, belief.traditional)
    show(headings.ESTIMATE, belief.estimate)
    show(headings.SD, belief.sd)
    show_letter(headings.LETTER, headings.ESTIMATE)
    for category, figure, sums in zip(plan.categories, belief.by_category, totals, strict=True):
        show(headings.CATEGORY_PREFIX + category.name, figure, f"{sums.possible}>0")
    if headings.OFFICIAL in decimals:
        higher = f"MAX({belief.traditional},{belief.estimate})"
        show(headings.OFFICIAL, higher if plan.policy.official == "higher" else belief.traditional)
        show_letter(headings.OFFICIAL_LETTER, headings.OFFICIAL)
    return Outcome(figures, message)
