"""Invents the items of a course that has a policy but no gradebook yet."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from bayesgrade_xl.gradebook import Column
from bayesgrade_xl.names import fold, matches
from bayesgrade_xl.plan import Plan, compile_plan
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.model import CategoryPolicy
from bayesgrade_xl.rules import RULES

_Value = TypeVar("_Value")
_MOST_EXPECTED = 12
_USUAL_COUNT = 3


def invented_plan(policy: Policy) -> Plan:
    """Bind the policy to items named after its own patterns, so that each rule has one."""
    categories = policy.categories or {"All": CategoryPolicy(items=("Assignment *",))}
    category_of = _items(policy, categories)
    retakes = [
        name
        for rule in policy.replace
        if not _fitting([rule.by], category_of)
        for name in _instances(rule.by, 1)
    ]
    names = list({fold(name): name for name in (*category_of, *retakes)}.values())
    columns = []
    for at, name in enumerate(names):
        is_exam = name not in category_of or categories[category_of[name]].kind == "exam"
        points = 100.0 if is_exam or categories[category_of[name]].expected == 1 else 20.0
        columns.append(Column(name, name, at, points, has_lateness=True))

    def narrowed(title: str) -> CategoryPolicy:
        category = categories[title]
        own = [name for name in category_of if category_of[name] == title]
        within, extra = category.within, category.extra_credit
        if isinstance(within, dict):
            within = dict.fromkeys(own, 0.0) | _by_item(within, own)
        return category.model_copy(
            update={
                "items": tuple(own),
                "expected": None,
                "never_drop": _fitting(category.never_drop, own),
                "within": within,
                "extra_credit": extra if isinstance(extra, bool) else _fitting(extra, own),
            }
        )

    changes = {
        "categories": {title: narrowed(title) for title in categories},
        **dict.fromkeys(("open", "closed", "ignore"), ()),
        **{key: _by_item(getattr(policy, key), names) for key in ("points", "due")},
    }
    return compile_plan(policy.model_copy(update=changes), columns, is_example=True)


def _items(policy: Policy, categories: dict[str, CategoryPolicy]) -> dict[str, str]:
    """Return each invented item's category."""
    patterns = {title: each.patterns(title) for title, each in categories.items()}
    stand_ins = [rule.by for rule in policy.replace]
    mentioned = [*policy.points, *(name for rule in RULES for name in rule.named_items(policy))]
    category_of: dict[str, str] = {}
    for title, category in categories.items():
        own = patterns[title] if policy.categories else ("*",)
        lists = (category.never_drop, category.extra_credit, category.within)
        named = [name for each in lists if isinstance(each, tuple | dict) for name in each]
        named += mentioned + stand_ins * bool(policy.categories)
        chosen = [
            name
            for pattern in filter(None, [*named, *patterns[title]])
            for name in _instances(pattern, 1, title)
            if pattern != "*" and _fitting(own, [name]) and not _fitting(policy.ignore, [name])
        ]
        drops = category.drop_lowest + category.drop_highest + (category.keep_best or 0)
        count = max(min(category.expected or _USUAL_COUNT, _MOST_EXPECTED), drops + 2 * bool(drops))
        series = category.within if isinstance(category.within, dict) else patterns[title]
        more = [name for each in series if "*" in each for name in _instances(each, count, title)]
        taken = set(map(fold, category_of))
        fresh = {fold(name): name for name in (*chosen, *more) if fold(name) not in taken}
        keep = max(count, len(set(map(fold, chosen))))
        category_of |= dict.fromkeys(list(fresh.values())[:keep] or [f"{title} (example)"], title)
    return category_of


def _instances(pattern: str, count: int, title: str = "Item") -> Iterator[str]:
    if "*" not in pattern:
        yield pattern
        return
    pattern = f"{title} *" if pattern == "*" else pattern
    for number in range(1, count + 1):
        spaced = " ".join(pattern.replace("*", f" {number} ", 1).replace("*", " ").split())
        yield spaced if matches(fold(pattern), fold(spaced)) else pattern.replace("*", str(number))


def _fitting(patterns: Iterable[str], names: Iterable[str]) -> tuple[str, ...]:
    folded = list(map(fold, patterns))
    return tuple(name for name in names if any(matches(each, fold(name)) for each in folded))


def _by_item(values: dict[str, _Value], names: list[str]) -> dict[str, _Value]:
    """Give each item its value. A full name wins over a pattern."""
    patterns_first = sorted(values, key=lambda pattern: "*" not in pattern)
    return {name: values[each] for each in patterns_first for name in _fitting([each], names)}
