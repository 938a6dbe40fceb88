"""A policy bound to a gradebook's columns: the one description of the grade."""

from bayesgrade_xl.plan.compiling import compile_plan
from bayesgrade_xl.plan.model import Category, Item, Plan
from bayesgrade_xl.plan.scores import Scores, read_scores

__all__ = ["Category", "Item", "Plan", "Scores", "compile_plan", "read_scores"]
