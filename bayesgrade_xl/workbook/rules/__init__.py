"""The formulas of each rule, in a module of the same name as the rule's own.

A module names the rule that it follows as `RULE`. The export refuses a plan that has any other
rule, so that a new one is never left out in silence.
"""

import pkgutil
from importlib import import_module

from bayesgrade_xl.course.rule import Rule


def has_formulas(rule: Rule) -> bool:
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return any(getattr(module, "RULE", None) is type(rule) for module in modules)
