"""From category totals to the traditional grade, the estimate and its sd."""

from collections.abc import Sequence
from typing import NamedTuple

from bayesgrade_xl.workbook.formulas import clipped, total
from bayesgrade_xl.workbook.posterior import CategoryCells, Posterior, Quadrature
from bayesgrade_xl.workbook.rules.average import Tally, Totals
from bayesgrade_xl.workbook.rules.extra_credit import above_full_marks
from bayesgrade_xl.workbook.rules.weightings import NO_GRADE, best_of, shares_under_each
from bayesgrade_xl.workbook.working import Working


class Belief(NamedTuple):
    """A student's figures: unrounded, and from 0 to 1."""

    has_grade: str
    traditional: str
    estimate: str
    sd: str
    by_category: list[str]


def believe(
    working: Working, quadrature: Quadrature, tallies: Sequence[Tally], totals: Sequence[Totals]
) -> Belief:
    """Add the steps of each posterior, and weigh the categories."""
    plan, settings, steps, _ = working
    weightings = list(shares_under_each(working, tallies, totals))
    estimator = plan.policy.estimator

    def figure(posterior: Posterior) -> str:
        if estimator in ("mean", "mode"):
            return posterior.mean if estimator == "mean" else posterior.mode
        return posterior.quantile(settings.quantile)

    extra_credit = [above_full_marks(each) for each in totals]
    evidence = {
        at: CategoryCells(settings.categories[at].sigma, each.n, clipped(each.fraction))
        for at, each in enumerate(totals)
        if tallies[at].has_points
    }
    abilities = {
        at: Posterior(
            steps, quadrature, plan.categories[at].name, settings.categories[at].prior, [each]
        )
        for at, each in evidence.items()
    }
    by_category = [
        f"({figure(abilities[at])}+{extra})" if at in abilities else "0"
        for at, extra in enumerate(extra_credit)
    ]
    if plan.policy.combine == "pooled":
        pooled = [
            _if_weighed(each, settings.categories[at].weights) for at, each in evidence.items()
        ]
        course = Posterior(steps, quadrature, "Course", settings.prior, pooled)
        ability = figure(course)
        estimates = [f"{shares.weigh(extra_credit)}+{ability}" for shares in weightings]
        sds = [course.sd] * len(weightings)
    else:
        estimates = [shares.weigh(by_category) for shares in weightings]
        sds = [
            "SQRT"
            + total(f"({shares.of_categories[at]}*{each.sd})^2" for at, each in abilities.items())
            for shares in weightings
        ]
    averages = [shares.weigh([each.fraction for each in totals]) for shares in weightings]
    traditional, _ = best_of(steps, "Traditional", weightings, averages)
    estimate, chosen = best_of(steps, "Estimate", weightings, estimates)
    sd = f"INDEX({steps.steps('Course sd', sds)},{chosen})"
    return Belief(f"{estimate}>{NO_GRADE}", traditional, estimate, sd, by_category)


def _if_weighed(evidence: CategoryCells, weights: Sequence[str]) -> CategoryCells:
    """Count no scores for a category that every weighting gives a weight of 0."""
    return evidence._replace(n=f"{evidence.n}*({total(weights)}>0)") if weights else evidence
