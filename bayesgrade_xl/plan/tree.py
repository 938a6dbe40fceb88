"""Builds the tree of weights: the course, its terms, and the categories within categories."""

from collections.abc import Iterator

from bayesgrade_xl.course import Group
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.policy.categories import Outline
from bayesgrade_xl.policy.weights import as_percentages


def tree_of(binding: Binding) -> Group:
    """Return the course. Its leaves are the binding's categories, in their order."""
    policy, outline = binding.policy, binding.policy.outline
    if not policy.terms:
        return _group("", None, tuple(_parts(binding, outline, None, is_top=True)))
    weights = as_percentages([term.weight for term in policy.terms.values()], is_whole=True)
    terms = (
        _group(name, weight, tuple(_parts(binding, outline, number, is_top=True)))
        for number, (name, weight) in enumerate(zip(policy.terms, weights, strict=True))
    )
    return _group("", None, tuple(terms))


def _parts(
    binding: Binding, siblings: tuple[Outline, ...], term: int | None, is_top: bool = False
) -> Iterator[Group]:
    """Yield those of some categories that the term has."""
    stated = [each.category.weight or 0.0 for each in siblings]
    on_top = [each.category.extra_credit is True for each in siblings]
    for each, share in zip(
        siblings, as_percentages(stated, on_top, is_whole=not is_top), strict=True
    ):
        weight = None if each.category.weight is None else share
        if parts := tuple(_parts(binding, each.parts, term)):
            yield _group(each.name, weight, parts)._replace(
                drop_lowest=each.category.drop_lowest, keep_best=each.category.keep_best
            )
        elif (term, each.name) in binding.origins:
            number = binding.origins.index((term, each.name))
            yield Group(each.name, weight, (), range(number, number + 1))


def _group(name: str, weight: float | None, parts: tuple[Group, ...]) -> Group:
    leaves = [number for part in parts for number in part.categories]
    return Group(name, weight, parts, range(leaves[0], leaves[-1] + 1) if leaves else range(0))
