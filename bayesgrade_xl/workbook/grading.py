"""Grades a row of the gradebook: every rule in its order, then the average and the estimate."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayesgrade_xl import headings
from bayesgrade_xl.course.rule import ScoreRule
from bayesgrade_xl.workbook.formulas import cases, clipped, total
from bayesgrade_xl.workbook.posterior import CategoryCells, Posterior
from bayesgrade_xl.workbook.roster import Roster
from bayesgrade_xl.workbook.rules import formulas_of
from bayesgrade_xl.workbook.rules.average import Mark, Row, Tally, Totals
from bayesgrade_xl.workbook.rules.caps import capped
from bayesgrade_xl.workbook.rules.extra_credit import above_full_marks
from bayesgrade_xl.workbook.rules.letters import as_shown, letter_of
from bayesgrade_xl.workbook.rules.minimums import best_letter_allowed
from bayesgrade_xl.workbook.rules.missing import judge_blanks
from bayesgrade_xl.workbook.rules.weightings import NO_GRADE, Shares, best_of, shares_under_each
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
    plan, settings, steps, _ = working
    tallies = [Tally(working, at) for at in range(len(plan.categories))]
    counted, settled = judge_blanks(working, scores.of_items, scores.section)
    cells = scores.of_items
    marks = {at: Mark(f"IF(ISNUMBER({each}),{each},0)", counted[at]) for at, each in cells.items()}
    row = Row(cells, settled, tallies)
    for rule in plan.rules:
        if isinstance(rule, ScoreRule) and (formulas := formulas_of(rule)):
            formulas.apply(working, rule, row, marks)
    totals = [capped(working, at, tally, tally.totals(marks)) for at, tally in enumerate(tallies)]
    belief = _believe(working, tallies, totals)
    best_allowed = best_letter_allowed(working, row, marks, totals)

    unsettled = total(cell for tally in tallies if tally.drops for cell in tally.drops.unsettled)
    has_failed = f"ISERROR({belief.traditional}+{belief.estimate}+{belief.sd}+{best_allowed})"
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
    return figures, message


def _override_fault(override: Override, is_shown: bool) -> tuple[str, str]:
    is_typed = f'{override.score}<>""'
    if not is_shown:
        return is_typed, f'"{TO_CHECK}the override: export again to show it."'
    is_text = f"AND(ISTEXT({override.score}),{is_typed})"
    return is_text, f'"{TO_CHECK}the override: type a number such as 70."'


class _Belief(NamedTuple):
    """A student's figures: unrounded, and from 0 to 1."""

    has_grade: str
    traditional: str
    estimate: str
    sd: str
    by_category: list[str]


def _believe(working: Working, tallies: Sequence[Tally], totals: Sequence[Totals]) -> _Belief:
    plan, settings, steps, _ = working
    weightings = list(shares_under_each(working, tallies, totals))
    estimator = plan.policy.estimator

    def figure(posterior: Posterior) -> str:
        if estimator in ("mean", "mode"):
            return posterior.mean if estimator == "mean" else posterior.mode
        return posterior.quantile(settings.quantile)

    extra_credit = [above_full_marks(each) for each in totals]
    evidence, abilities = [], {}
    for at, (category, own) in enumerate(zip(plan.categories, settings.categories, strict=True)):
        if tallies[at].has_points:
            cells = CategoryCells(own.sigma, totals[at].n, clipped(totals[at].fraction))
            abilities[at] = Posterior(steps, category.name, own.prior, [cells])
            # When pooled, a category that every weighting gives a weight of 0 counts no scores.
            is_weighed = f"*({total(own.weights)}>0)" if own.weights else ""
            evidence.append(cells._replace(n=cells.n + is_weighed))
    by_category = [
        f"({figure(abilities[at])}+{extra})" if at in abilities else "0"
        for at, extra in enumerate(extra_credit)
    ]
    if plan.policy.combine == "pooled":
        course = Posterior(steps, "Course", settings.prior, evidence)
        ability = figure(course)
        estimates = [f"{shares.weigh(extra_credit)}+{ability}" for shares in weightings]
        sds = [course.sd] * len(weightings)
    else:
        estimates = [shares.weigh(by_category) for shares in weightings]
        sds = [_combined_sd(shares, abilities) for shares in weightings]
    averages = [shares.weigh([each.fraction for each in totals]) for shares in weightings]
    traditional, _ = best_of(steps, "Traditional", weightings, averages)
    estimate, chosen = best_of(steps, "Estimate", weightings, estimates)
    sd = f"INDEX({steps.steps('Course sd', sds)},{chosen})"
    return _Belief(f"{estimate}>{NO_GRADE}", traditional, estimate, sd, by_category)


def _combined_sd(shares: Shares, abilities: Mapping[int, Posterior]) -> str:
    squares = (f"({shares.of_categories[at]}*{each.sd})^2" for at, each in abilities.items())
    return f"SQRT{total(squares)}"
