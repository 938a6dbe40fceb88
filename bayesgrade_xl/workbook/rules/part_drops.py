"""Drops among a parent's parts, which are refused by name."""

from collections.abc import Iterator

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules.part_drops import PartDrops, dropping_parents
from bayesgrade_xl.workbook.rules import USE_GRADE

RULE = PartDrops


def refusals(plan: Plan) -> Iterator[Problem]:
    for parent in dropping_parents(plan.policy):
        key = "keep_best" if parent.category.keep_best else "drop_lowest"
        problem = f"Formulas cannot follow '{key}' among the parts of '{parent.name}'."
        yield Problem(plan.policy.place(*parent.keys, key), problem, USE_GRADE)
