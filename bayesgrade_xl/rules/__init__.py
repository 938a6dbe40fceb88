"""A module for each rule of a syllabus. A `Rule` that is defined in one of them is in force."""

import pkgutil
from importlib import import_module

from bayesgrade_xl.course.rule import Rule, Topic
from bayesgrade_xl.policy.categories import CategoryPolicy
from bayesgrade_xl.policy.model import Policy


def _every_rule() -> list[type[Rule]]:
    modules = [import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__)]
    rules = [
        each
        for module in modules
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Rule) and each.__module__ == module.__name__
    ]
    return sorted(rules, key=lambda rule: rule.order)


RULES = _every_rule()


def describe(policy: Policy, topic: Topic) -> list[str]:
    """Return what the policy's rules say on one topic, in their order."""
    return [text for rule in RULES if rule.topic == topic for text in rule.describe(policy)]


def describe_category(category: CategoryPolicy) -> list[str]:
    """Return how a category's items weigh, and which of them count."""
    return [text for rule in RULES for text in rule.describe_category(category)]
