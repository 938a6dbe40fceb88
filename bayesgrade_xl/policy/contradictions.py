"""Finds the keys of a policy that are valid alone, and cannot hold together."""

import math
from collections.abc import Iterator

from bayesgrade_xl import headings
from bayesgrade_xl.errors import Place, Problem, did_you_mean
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.model import Policy

_MOST_WITH_EXTRA_CREDIT = 150
_JUST_OVER_FULL_MARKS = 5


def contradictions(policy: Policy) -> list[Problem]:
    """Return the problems that lie between keys, each of which is valid alone."""
    return [*_weights(policy), *_categories(policy), *_minimums(policy), *_letters(policy)]


def _weights(policy: Policy) -> Iterator[Problem]:
    categories = policy.categories
    weights = {name: each.weight for name, each in categories.items() if each.weight is not None}
    if not weights:
        if policy.weightings:
            problem = "Other weightings need a first one."
            yield Problem(policy.place("weightings"), problem, "Give each category a weight.")
        return
    if unweighted := [name for name in categories if name not in weights]:
        for name in unweighted:
            problem = f"'{name}' has no weight, but other categories have."
            yield Problem(policy.place("categories", name), problem, "Give it one; 0 is allowed.")
        return
    on_top = {fold(name) for name, each in categories.items() if each.extra_credit is True}
    yield from _total(policy, weights, on_top, policy.place("categories"))
    for title, other in policy.weightings.items():
        place = policy.place("weightings", title)
        for name in other:
            if fold(name) not in map(fold, categories):
                yield Problem(place, f"'{name}' is no category.", did_you_mean(name, categories))
        yield from _total(policy, other, on_top, place)


def _total(
    policy: Policy, weights: dict[str, float], on_top: set[str], place: Place
) -> Iterator[Problem]:
    parts = [weight for name, weight in weights.items() if fold(name) not in on_top]
    total = math.fsum(parts)
    if total > _MOST_WITH_EXTRA_CREDIT:
        yield Problem(
            place,
            f"Weights are percentages, and these add up to {total:.10g}, so full marks would be "
            f"{total:.10g}%.",
            f"If they are points, divide each by {total / 100:.10g}.",
        )
    elif not (math.isclose(total, policy.total_weight) or math.isclose(total, 1)):
        yield Problem(
            place,
            f"The weights add up to {total:.10g} ({' + '.join(f'{part:g}' for part in parts)}), "
            f"not {policy.total_weight:g}.",
            f"Correct them or, if that is meant, set 'total_weight: {total:.10g}'.",
        )


def _categories(policy: Policy) -> Iterator[Problem]:
    for name, category in policy.categories.items():
        place = policy.place("categories", name)
        if fold(headings.CATEGORY_PREFIX + name) in map(fold, headings.FIXED):
            yield Problem(place, f"'Bayes {name}' is the heading of another column.", "Rename it.")
        if category.keep_best and (category.drop_lowest or category.drop_highest):
            yield Problem(place, f"'{name}' has both keep_best and drops.", "Keep one of them.")
        if category.expected and (category.keep_best or 0) > category.expected:
            problem = f"'{name}' keeps the best {category.keep_best} of {category.expected} items."
            yield Problem(place, problem, "Keep fewer, or expect more.")


def _minimums(policy: Policy) -> Iterator[Problem]:
    for index, minimum in enumerate(policy.minimums):
        place = policy.place("minimums", index)
        if minimum.cap not in policy.letters:
            problem = f"The cap '{minimum.cap}' is not a letter."
            yield Problem(place, problem, f"Use one of {', '.join(policy.letters)}.")
        elif minimum.cap == next(iter(policy.letters)):
            problem = f"'{minimum.cap}' is the best letter, so this minimum caps nobody."
            yield Problem(place, problem, "Give the best letter for a student who is under it.")
        names = policy.categories or ["All"]
        if minimum.category and fold(minimum.category) not in map(fold, names):
            problem = f"'{minimum.category}' is no category."
            yield Problem(place, problem, did_you_mean(minimum.category, names))


def _letters(policy: Policy) -> Iterator[Problem]:
    """Only the best letter can lie over full marks, where extra credit may earn it."""
    full_marks = max(policy.total_weight, 100)
    (best, top), *others = policy.letters.items()
    is_an_honour = best.endswith(("+", "*")) or any(
        each.extra_credit for each in policy.categories.values()
    )
    ceiling = _MOST_WITH_EXTRA_CREDIT if is_an_honour else full_marks + _JUST_OVER_FULL_MARKS
    if top > full_marks and (top > ceiling or len(others) < 2 or others[0][1] > full_marks):
        yield Problem(
            policy.place("letters"),
            f"letters: Cut-offs are percentages, and '{best}' would take {top:g}%.",
            "If these are points, divide each by the course's points, and multiply by 100.",
        )
