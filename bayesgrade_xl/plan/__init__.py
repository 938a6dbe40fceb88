"""A policy bound to a gradebook's columns: the one description of the grade."""

from bayesgrade_xl.plan.compiling import compile_plan
from bayesgrade_xl.plan.model import Plan
from bayesgrade_xl.plan.scores import read_scores

__all__ = ["Plan", "compile_plan", "read_scores"]
