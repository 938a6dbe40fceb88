"""Says which of the gradebook's doubts about its columns a policy leaves open."""

from collections.abc import Sequence

from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.gradebook import Column
from bayesgrade_xl.gradebook.plain_sheet.heading_words import says_optional
from bayesgrade_xl.policy import Policy


def open_doubts(policy: Policy, columns: Sequence[Column]) -> list[int]:
    """Return the columns that are in doubt, and that the policy does not single out."""
    if not any(each.doubt for each in columns):
        return []
    finder = Finder(columns)

    def matching(*patterns: str) -> set[int]:
        return {at for pattern in patterns for at in finder.matching(pattern)}

    answered = matching(*policy.ignore, *policy.roles, *(rule.by for rule in policy.replace))
    with_points = {at for name in policy.points for at in finder.named(name)}
    in_category: set[int] = set()
    singled_out: set[int] = set()
    optional: set[int] = set()
    for name, category in policy.categories_or_all.items() if policy.categories else ():
        for pattern in (each for each in category.patterns(name) if each != "*"):
            found = matching(pattern)
            in_category |= found
            singled_out |= found if len(found) == 1 else set(finder.named(pattern))
            optional |= found if category.extra_credit is True or says_optional(pattern) else set()
        optional |= (
            matching(*category.extra_credit) if isinstance(category.extra_credit, tuple) else set()
        )
    settled = {
        "total": singled_out | with_points,
        "unused": in_category | with_points,
        "optional": singled_out
        | optional
        | matching(*(k for k, x in policy.points.items() if not x)),
        "scale": with_points,
    }
    return [
        at
        for at, each in enumerate(columns)
        if each.doubt and at not in answered and at not in settled.get(each.doubt.about, {at})
    ]
