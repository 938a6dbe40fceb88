"""Who is on the early-warning list, for the class page and for mail."""

from bayesgrade_xl.arrays import Flags
from bayesgrade_xl.grading.results import Results

WORTH_A_WARNING = 0.1


def flagged(results: Results) -> Flags:
    """Say who may end under the pass mark or, without a forecast, who is under it now."""
    if results.forecast is None:
        return results.is_failing & results.enrolled
    is_at_risk = (results.forecast.fail_chance >= WORTH_A_WARNING) & results.enrolled
    # A set letter leaves nothing to chance, so it is a warning only if it fails.
    return is_at_risk & (results.is_failing | ~results.has_set_letter)
