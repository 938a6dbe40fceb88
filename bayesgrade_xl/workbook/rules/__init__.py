"""The formulas of each rule, in a module of the same name as the rule's own.

A module names the rule that it follows as `RULE`. If that rule changes scores, the module's `apply`
is called in the rule's turn. The export refuses a plan that has any other rule, so that a new one
is never left out in silence.
"""

import pkgutil
from importlib import import_module
from types import ModuleType

from bayesgrade_xl.course.rule import Rule

USE_GRADE = "Remove it, or use `grade`, which follows every rule."


def formulas_of(rule: Rule) -> ModuleType | None:
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return next((each for each in modules if getattr(each, "RULE", None) is type(rule)), None)
