"""From category totals to the traditional grade, the estimate and its sd."""

from collections.abc import Sequence
from typing import NamedTuple

from bayesgrade_xl.plan import Plan
from bayesgrade_xl.workbook.formulas import Steps, clipped, total
from bayesgrade_xl.workbook.policy_sheet import Settings
from bayesgrade_xl.workbook.posterior import Evidence, Posterior, Rule
from bayesgrade_xl.workbook.tally import Shares, Tally, Totals

_NO_GRADE = "-1E+9"


class Belief(NamedTuple):
    """A student's figures: unrounded, and from 0 to 1."""

    has_grade: str
    traditional: str
    estimate: str
    sd: str
    by_category: list[str]


def believe(
    steps: Steps,
    rule: Rule,
    plan: Plan,
    settings: Settings,
    tallies: Sequence[Tally],
    totals: Sequence[Totals],
    weightings: Sequence[Shares],
) -> Belief:
    """Add the steps of each posterior, and weigh the categories."""
    estimator = plan.policy.estimator

    def figure(posterior: Posterior) -> str:
        if estimator in ("mean", "mode"):
            return posterior.mean if estimator == "mean" else posterior.mode
        return posterior.quantile(settings.quantile)

    extra_credit = [f"MAX(0,{each.fraction}-1)" for each in totals]
    evidence = {
        at: Evidence(settings.categories[at].sigma, each.n, clipped(each.fraction))
        for at, each in enumerate(totals)
        if tallies[at].has_points
    }
    abilities = {
        at: Posterior(steps, rule, plan.categories[at].name, settings.categories[at].prior, [each])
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
        course = Posterior(steps, rule, "Course", settings.prior, pooled)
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
    traditional, _ = _best(steps, "Traditional", weightings, averages)
    estimate, chosen = _best(steps, "Estimate", weightings, estimates)
    sd = f"INDEX({steps.steps('Course sd', sds)},{chosen})"
    return Belief(f"{estimate}>{_NO_GRADE}", traditional, estimate, sd, by_category)


def _if_weighed(evidence: Evidence, weights: Sequence[str]) -> Evidence:
    """A category that every weighting gives a weight of 0 is no evidence for the course."""
    return evidence._replace(n=f"{evidence.n}*({total(weights)}>0)") if weights else evidence


def _best(
    steps: Steps, name: str, weightings: Sequence[Shares], grades: Sequence[str]
) -> tuple[str, str]:
    """Return the highest grade, and which weighting gives it, counting from 1."""
    best, *others = (
        steps.step(f"{name} {number}", f"IF({total(shares.of_categories)}>0,{grade},{_NO_GRADE})")
        for number, (shares, grade) in enumerate(zip(weightings, grades, strict=True), 1)
    )
    chosen = "1"
    for number, other in enumerate(others, 2):
        is_better = f"{other}>{best}+1E-12"
        chosen = steps.step(f"{name}: weighting", f"IF({is_better},{number},{chosen})")
        best = steps.step(f"{name}: best", f"IF({is_better},{other},{best})")
    return best, chosen
