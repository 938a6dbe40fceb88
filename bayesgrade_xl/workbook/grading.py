"""Grades a row of the gradebook: every rule in its order, then the average and the estimate."""

from collections.abc import Mapping

from bayesgrade_xl import headings
from bayesgrade_xl.course.rule import ScoreRule
from bayesgrade_xl.workbook.belief import NO_GRADE, Belief, Grade
from bayesgrade_xl.workbook.formulas import cases, total
from bayesgrade_xl.workbook.roster import Roster
from bayesgrade_xl.workbook.rules import formulas_of
from bayesgrade_xl.workbook.rules.average import Mark, Row, Tally
from bayesgrade_xl.workbook.rules.caps import capped
from bayesgrade_xl.workbook.rules.letters import as_shown, letter_of
from bayesgrade_xl.workbook.rules.minimums import best_letter_allowed
from bayesgrade_xl.workbook.rules.missing import judge_blanks
from bayesgrade_xl.workbook.rules.nesting import Tree
from bayesgrade_xl.workbook.scores import Override, Scores
from bayesgrade_xl.workbook.working import Working

TO_CHECK = "Check "
"""Every message beside a student who has no grade starts with this."""


def grade_row(
    working: Working,
    roster: Roster,
    scores: Scores,
    override: Override | None,
    decimals: Mapping[str, int | None],
) -> tuple[dict[str, str], str]:
    """Return the step for each heading in `decimals`, and the one that says why there is none."""
    plan, settings, steps = working.plan, working.settings, working.steps
    tallies = [Tally(working, at) for at in range(len(plan.categories))]
    counted, settled = judge_blanks(working, scores.of_items, scores.section)
    cells = scores.of_items
    marks = {at: Mark(f"IF(ISNUMBER({each}),{each},0)", counted[at]) for at, each in cells.items()}
    row = Row(cells, settled, tallies)
    for rule in plan.rules:
        if isinstance(rule, ScoreRule) and (formulas := formulas_of(rule)):
            formulas.apply(working, rule, row, marks)
    totals = [capped(working, at, tally, tally.totals(marks)) for at, tally in enumerate(tallies)]
    tree = Tree(working, tallies, totals)
    belief = Belief(tree)
    course, best_allowed = belief.course, best_letter_allowed(tree, row, marks)

    unsettled = total(cell for tally in tallies if tally.drops for cell in tally.drops.unsettled)
    has_failed = f"ISERROR({course.traditional}+{course.estimate}+{course.sd}+{best_allowed})"
    fault = cases(
        (scores.needs_formats, f'"{TO_CHECK}the status."'),
        (f'{roster.repeat}<>""', f'"{TO_CHECK}"&{roster.repeat}'),
        (f'{scores.typo}<>""', f'"{TO_CHECK}"&{scores.typo}'),
        *([_override_fault(override, headings.OFFICIAL in decimals)] if override else []),
        (has_failed, f'"{TO_CHECK}the policy: this grade cannot be worked out."'),
        (f"{unsettled}>0", f'"{TO_CHECK}the drops: formulas cannot work them out."'),
        otherwise='""',
    )
    message = steps.step("Message", fault, elsewhere=roster.remark)
    figures: dict[str, str] = {}

    def show(heading: str, fraction: str, exists: str = course.exists) -> None:
        shown = as_shown(fraction, decimals[heading] or 0, plan.policy.grade_out_of)
        formula = cases((f'{message}<>""', '""'), (exists, shown), otherwise='""')
        figures[heading] = steps.step(heading, formula)

    def show_letter(heading: str, grade: str, letter: str) -> None:
        figures[heading] = steps.step(heading, f'IF({figures[grade]}="","",{letter})')

    show(headings.TRADITIONAL, course.traditional)
    show(headings.ESTIMATE, course.estimate)
    show(headings.SD, course.sd)
    estimated = letter_of(settings, figures[headings.ESTIMATE], best_allowed)
    show_letter(headings.LETTER, headings.ESTIMATE, estimated)
    for term in plan.reported:
        prefix = headings.CATEGORY_PREFIX + f"{term.name} ".lstrip()
        for _, group in term.descendants():
            show(prefix + group.name, *belief.of_group(group))
        if plan.terms:
            own = belief.terms.get(term.name, NO_GRADE)
            *titles, title_of_letter = (prefix + each for each in headings.OF_TERM)
            grades = (own.traditional, own.estimate, _official(working, own))
            for title, grade in zip(titles, grades, strict=True):
                show(title, grade, own.exists)
            show_letter(title_of_letter, titles[-1], letter_of(settings, figures[titles[-1]], "0"))
    if headings.OFFICIAL in decimals:
        official, exists = _official(working, course), course.exists
        if override:
            is_set = f"ISNUMBER({override.score})"
            official = f"IF({is_set},{override.score}/100,{official})"
            exists, best_allowed = f"OR({is_set},{exists})", f"IF({is_set},0,{best_allowed})"
        show(headings.OFFICIAL, official, exists)
        letter = letter_of(settings, figures[headings.OFFICIAL], best_allowed)
        if override:
            letter = f'IF(AND({is_set},{override.letter}<>""),{override.letter},{letter})'
        show_letter(headings.OFFICIAL_LETTER, headings.OFFICIAL, letter)
    return figures, message


def _official(working: Working, grade: Grade) -> str:
    return {
        "bayes": grade.estimate,
        "traditional": grade.traditional,
        "higher": f"MAX({grade.traditional},{grade.estimate})",
    }[working.plan.policy.official]


def _override_fault(override: Override, is_shown: bool) -> tuple[str, str]:
    is_typed = f'{override.score}<>""'
    if not is_shown:
        return is_typed, f'"{TO_CHECK}the override: export again to show it."'
    is_text = f"AND(ISTEXT({override.score}),{is_typed})"
    return is_text, f'"{TO_CHECK}the override: type a number such as 70."'
