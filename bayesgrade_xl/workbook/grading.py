"""Grades a row of the gradebook: every rule, in its order."""

from collections.abc import Mapping
from typing import NamedTuple

from bayesgrade_xl import headings
from bayesgrade_xl.workbook.belief import believe
from bayesgrade_xl.workbook.formulas import cases, total
from bayesgrade_xl.workbook.overrides import Override
from bayesgrade_xl.workbook.posterior import Quadrature
from bayesgrade_xl.workbook.rules.average import Mark, Tally
from bayesgrade_xl.workbook.rules.curves import curved
from bayesgrade_xl.workbook.rules.letters import as_shown, letter_of
from bayesgrade_xl.workbook.rules.minimums import best_letter_allowed
from bayesgrade_xl.workbook.rules.missing import judge_blanks
from bayesgrade_xl.workbook.rules.replace import after_replacements
from bayesgrade_xl.workbook.scores import Scores
from bayesgrade_xl.workbook.students import Students
from bayesgrade_xl.workbook.working import Working

TO_CHECK = "Check "
"""Every message beside a student who has no grade starts with this."""


class Outcome(NamedTuple):
    """The steps that the gradebook shows."""

    figures: dict[str, str]
    """By the column's heading."""
    message: str


def grade_row(
    working: Working,
    quadrature: Quadrature,
    students: Students,
    scores: Scores,
    override: Override | None,
    decimals: Mapping[str, int | None],
) -> Outcome:
    """Add the steps from scores to grades. `decimals` is by heading, for the columns shown."""
    plan, settings, steps, _ = working
    tallies = [Tally(working, at) for at in range(len(plan.categories))]
    counted, settled = judge_blanks(working, scores.of_items, scores.section)
    marks = {
        at: Mark(f"IF(ISNUMBER({score}),{curved(working, at, score)},0)", counted[at])
        for at, score in scores.of_items.items()
    }
    marks = after_replacements(working, tallies, scores.of_items, settled, marks)
    totals = [tally.totals(marks) for tally in tallies]
    belief = believe(working, quadrature, tallies, totals)
    best_allowed = best_letter_allowed(working, marks, settled, totals)

    unsettled = total(cell for tally in tallies if tally.drops for cell in tally.drops.unsettled)
    has_failed = f"ISERROR({belief.traditional}+{belief.estimate}+{belief.sd}+{best_allowed})"
    message = steps.step(
        "Message",
        cases(
            (scores.needs_formats, f'"{TO_CHECK}the status."'),
            (f'{students.repeat}<>""', f'"{TO_CHECK}"&{students.repeat}'),
            (f'{scores.typo}<>""', f'"{TO_CHECK}"&{scores.typo}'),
            *_override_faults(override, headings.OFFICIAL in decimals),
            (has_failed, f'"{TO_CHECK}the policy: this grade cannot be worked out."'),
            (f"{unsettled}>0", f'"{TO_CHECK}the drops: formulas cannot work them out."'),
            otherwise='""',
        ),
        elsewhere=students.remark,
    )
    figures: dict[str, str] = {}

    def show(heading: str, fraction: str, exists: str = belief.has_grade) -> None:
        shown = as_shown(fraction, decimals[heading] or 0)
        formula = cases((f'{message}<>""', '""'), (exists, shown), otherwise='""')
        figures[heading] = steps.step(heading, formula)

    def show_letter(heading: str, grade: str, letter: str) -> None:
        figures[heading] = steps.step(heading, f'IF({figures[grade]}="","",{letter})')

    show(headings.TRADITIONAL, belief.traditional)
    show(headings.ESTIMATE, belief.estimate)
    show(headings.SD, belief.sd)
    estimated = letter_of(settings, figures[headings.ESTIMATE], best_allowed)
    show_letter(headings.LETTER, headings.ESTIMATE, estimated)
    for category, figure, sums in zip(plan.categories, belief.by_category, totals, strict=True):
        show(headings.CATEGORY_PREFIX + category.name, figure, f"{sums.possible}>0")
    if headings.OFFICIAL in decimals:
        official = {
            "bayes": belief.estimate,
            "traditional": belief.traditional,
            "higher": f"MAX({belief.traditional},{belief.estimate})",
        }[plan.policy.official]
        exists = belief.has_grade
        if override:
            is_set = f"ISNUMBER({override.score})"
            official = f"IF({is_set},{override.score}/100,{official})"
            exists, best_allowed = f"OR({is_set},{exists})", f"IF({is_set},0,{best_allowed})"
        show(headings.OFFICIAL, official, exists)
        letter = letter_of(settings, figures[headings.OFFICIAL], best_allowed)
        if override:
            letter = f'IF(AND({is_set},{override.letter}<>""),{override.letter},{letter})'
        show_letter(headings.OFFICIAL_LETTER, headings.OFFICIAL, letter)
    return Outcome(figures, message)


def _override_faults(override: Override | None, is_shown: bool) -> list[tuple[str, str]]:
    if override is None:
        return []
    if not is_shown:
        return [(f'{override.score}<>""', f'"{TO_CHECK}the override: export again to show it."')]
    is_fault = f'AND(ISTEXT({override.score}),{override.score}<>"")'
    return [(is_fault, f'"{TO_CHECK}the override: type a number such as 70."')]
