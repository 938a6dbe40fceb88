"""Plans the items that a category expects, and that the gradebook has no column for yet."""

from collections.abc import Iterator
from itertools import count, islice

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.names import fold, matches
from bayesgrade_xl.plan.finding import Finder
from bayesgrade_xl.plan.model import Item
from bayesgrade_xl.plan.retakes import is_named_like_a_retake
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.model import CategoryPolicy

_POINTS_IF_UNKNOWN = 100.0


def is_extra_credit(category: CategoryPolicy, name: str) -> bool:
    """Say whether an item of this name is on top of the work that the category expects."""
    patterns = category.extra_credit if isinstance(category.extra_credit, tuple) else ()
    return any(matches(fold(pattern), fold(name)) for pattern in patterns)


def expected_items(
    policy: Policy,
    number: int,
    members: list[Item],
    room: int,
    unmatched: list[str],
    items: list[Item],
    columns: Finder,
    problems: list[Problem],
) -> list[Item]:
    """Return `room` further items for a category, with the names that the policy has for them."""
    title, category = list(policy.categories.items())[number]
    patterns = category.patterns(title)
    weighed = category.within if isinstance(category.within, dict) else {}
    singled_out = [
        name
        for name in _named_by_rules(policy)
        if any(matches(fold(pattern), fold(name)) for pattern in patterns)
    ]
    candidates = {
        fold(name): name
        for name in (*weighed, *unmatched, *singled_out)
        if "*" not in name and not columns.named(name) and not is_extra_credit(category, name)
    }
    promised = list(candidates.values())[:room]

    series = [each for each in (*unmatched, *patterns) if "*" in each]
    stem = series[0].replace("*", " ").strip() if series else ""
    numbered = (f"{stem or title} {k}" for k in count(len(members) + 1))
    unused = (name for name in numbered if not columns.named(name) and fold(name) not in candidates)
    names = [*promised, *islice(unused, room - len(promised))]

    known = [item.points for item in members if item.points] or [
        item.points for item in items if item.points
    ]
    usual = sorted(known)[len(known) // 2] if known else _POINTS_IF_UNKNOWN
    has_ignored = any(columns.matching(each) for each in policy.ignore)
    are_promised = bool(unmatched) or (category.kind == "exam" and not has_ignored)
    coming = [
        Item(name, name, usual, None, number, is_promised=are_promised or name in promised)
        for name in names
    ]
    given = Finder(coming, []).values(policy.points, policy.place("points"), problems)
    return [item._replace(points=given.get(at, usual)) for at, item in enumerate(coming)]


def _named_by_rules(policy: Policy) -> Iterator[str]:
    yield from (minimum.item for minimum in policy.minimums if minimum.item)
    for rule in policy.replace:
        yield from rule.items
        if not is_named_like_a_retake(rule.by, rule.items):
            yield rule.by
