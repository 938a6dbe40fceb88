"""The `growth` section of a policy."""

from bayesgrade_xl.policy.values import Section


class GrowthSettings(Section):
    """A study of growth over several occasions and measures."""
