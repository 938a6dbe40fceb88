"""Loads a policy, and checks what can be checked without a gradebook."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bayesgrade_xl import headings
from bayesgrade_xl.errors import PolicyError, Problem, did_you_mean
from bayesgrade_xl.files import decode, read_bytes
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.policy.source import Source, read_yaml

MOST_MEGABYTES = 1

_Model = TypeVar("_Model", bound=BaseModel)


def load_policy(path: str | Path) -> Policy:
    """Read a policy file, or raise PolicyError with every problem in it."""
    return parse_policy(read_text(Path(path)), Path(path))


def parse_policy(text: str, path: Path | None = None) -> Policy:
    """Read a policy from its YAML. `path` is used in messages and for relative paths."""
    value, source = read_yaml(text, path)
    model = Policy
    if isinstance(value, dict) and "growth" in value:
        from bayesgrade_xl.policy.growth import StudyPolicy

        model = StudyPolicy
    policy = validate(model, value, source)
    policy._source = source
    if problems := contradictions(policy):
        raise PolicyError(problems)
    return policy


def read_text(path: Path) -> str:
    """Return the text of a policy or an adjustments file."""
    return decode(read_bytes(path, MOST_MEGABYTES, PolicyError), path, PolicyError).text


def validate(model: type[_Model], value: object, source: Source) -> _Model:
    """Check typed values against a model."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        from bayesgrade_xl.policy.explaining import explain

        raise PolicyError(explain(error, model, source)) from None


def contradictions(policy: Policy) -> list[Problem]:
    """Return the problems that lie between keys, each of which is valid alone."""
    return [*_weights(policy), *_categories(policy), *_minimums(policy)]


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
    policy: Policy, weights: dict[str, float], on_top: set[str], place: str
) -> Iterator[Problem]:
    parts = [weight for name, weight in weights.items() if fold(name) not in on_top]
    total = math.fsum(parts)
    if not (math.isclose(total, policy.total_weight) or math.isclose(total, 1)):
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


def _minimums(policy: Policy) -> Iterator[Problem]:
    for index, minimum in enumerate(policy.minimums):
        place = policy.place("minimums", index)
        if minimum.cap not in policy.letters:
            problem = f"The cap '{minimum.cap}' is not a letter."
            yield Problem(place, problem, f"Use one of {', '.join(policy.letters)}.")
        names = policy.categories or ["All"]
        if minimum.category and fold(minimum.category) not in map(fold, names):
            problem = f"'{minimum.category}' is no category."
            yield Problem(place, problem, did_you_mean(minimum.category, names))
