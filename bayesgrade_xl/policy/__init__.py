"""YAML in, a checked Policy out. Every value remembers its line."""

from bayesgrade_xl.policy.loading import load_policy, parse_policy
from bayesgrade_xl.policy.model import Policy

__all__ = ["Policy", "load_policy", "parse_policy"]
