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
    return [*_weights(policy), *_categories(policy), *_minimums(policy), *_letters(policy)]


def _weights(policy: Policy) -> Iterator[Problem]:
    categories = policy.categories
    weights = {name: each.weight for name, each in categories.items() if each.weight is not None}
    if policy.weightings and not weights:
        problem = "Other weightings need a first one."
        yield Problem(policy.place("weightings"), problem, "Give each category a weight.")
    for name in categories:
        if weights and name not in weights:
            problem = f"'{name}' has no weight, but other categories have."
            yield Problem(policy.place("categories", name), problem, "Give it one; 0 is allowed.")
    if not weights or len(weights) < len(categories):
        return
    yield from _total(policy, weights, policy.place("categories"))
    for title, other in policy.weightings.items():
        place = policy.place("weightings", title)
        for name in other:
            if fold(name) not in map(fold, categories):
                yield Problem(place, f"'{name}' is no category.", did_you_mean(name, categories))
        yield from _total(policy, other, place)


def _total(policy: Policy, weights: dict[str, float], place: Place) -> Iterator[Problem]:
    on_top = {fold(name) for name, each in policy.categories.items() if each.extra_credit is True}
    parts = [weight for name, weight in weights.items() if fold(name) not in on_top]
    total = math.fsum(parts)
    if total > _MOST_WITH_EXTRA_CREDIT:
        effect = f"so full marks would be {total:.10g}%"
        problem = f"Weights are percentages, and these add up to {total:.10g}, {effect}."
        yield Problem(place, problem, f"If they are points, divide each by {total / 100:.10g}.")
    elif not (math.isclose(total, policy.total_weight) or math.isclose(total, 1)):
        added = " + ".join(f"{part:g}" for part in parts)
        problem = f"The weights add up to {total:.10g} ({added}), not {policy.total_weight:g}."
        fix = f"Correct them or, if that is meant, set 'total_weight: {total:.10g}'."
        yield Problem(place, problem, fix)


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
        names = policy.categories_or_all
        if minimum.category and fold(minimum.category) not in map(fold, names):
            problem = f"'{minimum.category}' is no category."
            yield Problem(place, problem, did_you_mean(minimum.category, names))


def _letters(policy: Policy) -> Iterator[Problem]:
    """Only the best letter can lie over full marks, where extra credit may earn it."""
    full_marks = max(policy.total_weight, 100)
    (best, top), *others = policy.letters.items()
    has_extra_credit = any(each.extra_credit for each in policy.categories.values())
    is_an_honour = best.endswith(("+", "*")) or has_extra_credit
    ceiling = _MOST_WITH_EXTRA_CREDIT if is_an_honour else full_marks + _JUST_OVER_FULL_MARKS
    if top > full_marks and (top > ceiling or len(others) < 2 or others[0][1] > full_marks):
        problem = f"letters: Cut-offs are percentages, and '{best}' would take {top:g}%."
        fix = "If these are points, divide each by the course's points, and multiply by 100."
        yield Problem(policy.place("letters"), problem, fix)
