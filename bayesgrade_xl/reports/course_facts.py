"""What the pages say of the course itself. None of it is about any student."""

from typing import NamedTuple

from bayesgrade_xl.course import Category
from bayesgrade_xl.course.phrases import short
from bayesgrade_xl.grading import Results
from bayesgrade_xl.reports.opening import sees_forecast
from bayesgrade_xl.rules import describe, drops


class CategoryFacts(NamedTuple):
    """A category's settings, in points out of 100."""

    name: str
    drops: str
    prior_mean: str
    prior_sd: str
    sigma: str


class CourseFacts(NamedTuple):
    """The `course` that every page is given: its name, and the settings behind its grades."""

    name: str
    final: bool
    official: str
    estimator: str
    """`mean`, `mode`, `median`, or such as `60% quantile`."""
    interval: str
    pooled: bool
    by_points: bool
    missing: str
    shows_forecast: bool
    decimals: int
    letters: dict[str, str]
    categories: tuple[CategoryFacts, ...]
    """Without those that are all extra credit."""
    lists_all_work: bool
    """Whether every category says how many items it will have."""
    guesses_points: bool
    """Whether some items have no column yet."""
    penalises_lateness: bool
    has_floor: bool
    compares_students: bool
    """Whether a score is replaced by standing in the class."""
    has_optional_work: bool
    """Whether there is extra credit or a retake."""
    score_rules: tuple[str, ...]
    """The curves, late penalties, replacements and floor, as the syllabus text has them."""


def course_facts(results: Results) -> CourseFacts:
    plan, policy, which = results.plan, results.plan.policy, results.belief.estimator
    pooled = policy.combine == "pooled"
    required = [each for each in plan.categories if not each.on_top]

    def facts(category: Category) -> CategoryFacts:
        prior = policy.prior if pooled else category.prior
        figures = (short(100 * each) for each in (prior.mean, prior.sd, category.sigma))
        return CategoryFacts(category.name, drops.in_brief(category), *figures)

    return CourseFacts(
        name=plan.title,
        final=results.final,
        official=policy.official,
        estimator=which if isinstance(which, str) else f"{short(100 * which)}% quantile",
        interval=short(100 * policy.interval),
        pooled=pooled,
        by_points=not plan.weightings,
        missing="zero" if results.final else policy.missing,
        shows_forecast=bool(sees_forecast(results).any()),
        decimals=policy.round,
        letters={letter: short(lowest) for letter, lowest in policy.letters.items()},
        categories=tuple(map(facts, required)),
        lists_all_work=all(each.expected is not None for each in required),
        guesses_points=not plan.has_column.all(),
        penalises_lateness=bool(policy.late),
        has_floor=any(item.missing_floor for item in plan.items),
        compares_students=any(each.by_standing for each in policy.replace),
        has_optional_work=any(item.extra_credit or item.category is None for item in plan.items),
        score_rules=tuple(describe(policy, "scores")),
    )
