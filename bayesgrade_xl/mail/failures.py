"""The error of this package."""

from bayesgrade_xl.errors import BayesgradeError


class MailError(BayesgradeError):
    """Messages cannot be prepared or sent."""
