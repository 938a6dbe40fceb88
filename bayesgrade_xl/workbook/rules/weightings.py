"""Finds the weighting that is best for a student, in each term."""

from collections.abc import Sequence

from bayesgrade_xl.course import Group
from bayesgrade_xl.rules.weightings import Weightings
from bayesgrade_xl.workbook.rules.nesting import Shares, Tree
from bayesgrade_xl.workbook.rules.terms import Figure, across_terms
from bayesgrade_xl.workbook.working import Steps

RULE = Weightings
_NO_GRADE = "-1E+9"


def shares_under_each(tree: Tree, term: Group) -> list[Shares]:
    """Return the shares for each of the Plan's weightings, or once for a total-points course.

    `term` is one of the Plan's terms, or the whole of a course that has none.
    """
    plan, settings, _, _ = tree.working
    return [
        tree.share_out(
            f"{term.name} {weighting.name}".lstrip(),
            term,
            {part.name: f"{settings.weights[part.name][number]}/100" for part in term.parts},
        )
        for number, weighting in enumerate(plan.weightings)
    ] or [tree.share_out(f"{term.name} Points".lstrip(), term, {})]


def best_of(
    steps: Steps, name: str, weightings: Sequence[Shares], grades: Sequence[str]
) -> tuple[Figure, str]:
    """Return the highest grade, and which weighting gives it, counting from 1."""
    best, *others = (
        steps.step(f"{name} {number}", f"IF({shares.exists},{grade},{_NO_GRADE})")
        for number, (shares, grade) in enumerate(zip(weightings, grades, strict=True), 1)
    )
    chosen = "1"
    for number, other in enumerate(others, 2):
        is_better = f"{other}>{best}+1E-12"
        chosen = steps.step(f"{name}: weighting", f"IF({is_better},{number},{chosen})")
        best = steps.step(f"{name}: best", f"IF({is_better},{other},{best})")
    return Figure(best, f"({best}>{_NO_GRADE})"), chosen


def average_in(tree: Tree, term: Group, weightings: Sequence[Shares]) -> Figure:
    """Return the ordinary grade of one term."""
    fractions = [each.fraction for each in tree.totals]
    averages = [shares.weigh(fractions) for shares in weightings]
    label = f"{term.name} Traditional".lstrip()
    return best_of(tree.working.steps, label, weightings, averages)[0]


def traditional(tree: Tree) -> Figure:
    """Return the course's ordinary grade alone, for a rule that must try out several outcomes."""
    terms = (term for term in tree.working.plan.reported if term.parts)
    averages = {term.name: average_in(tree, term, shares_under_each(tree, term)) for term in terms}
    return across_terms(tree.working, "Traditional", averages)


def percentage_in(tree: Tree, name: str) -> Figure:
    """Return the ordinary average of the category or parent called `name`, over all the terms."""
    fractions, figures = [each.fraction for each in tree.totals], {}
    for term in tree.working.plan.reported:
        for group in (each for _, each in term.descendants() if each.name == name):
            shares = tree.in_category(group)
            figures[term.name] = Figure(shares.weigh(fractions), shares.exists)
    return across_terms(tree.working, name, figures)
