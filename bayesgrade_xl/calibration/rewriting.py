"""Writes the fitted values into a policy's text."""

from bayesgrade_xl.calibration.fitting import Calibration
from bayesgrade_xl.errors import PolicyError
from bayesgrade_xl.policy.editing import with_value


def calibrated_policy(calibration: Calibration) -> str:
    """Return the policy's text with the fitted prior and sigmas in it."""
    policy = calibration.policy
    changes: dict[tuple[str, ...], float] = {}
    for prior in calibration.priors:
        home = ("categories", prior.category) if prior.category else ()
        changes[*home, "prior", "mean"] = prior.written.mean
        changes[*home, "prior", "sd"] = prior.written.sd
    for each in calibration.sigmas:
        if each.is_measured:
            home = ("categories", each.category) if policy.categories else ()
            changes[*home, "sigma"] = each.written

    text = policy.source.text
    for keys, value in changes.items():
        try:
            text = with_value(text, keys, value)
        except PolicyError:
            values = "; ".join(f"{'.'.join(path)}: {each:g}" for path, each in changes.items())
            raise PolicyError.at(
                policy.place(*keys),
                "The fitted values cannot be written into it without changing something else.",
                f"Write out what it shares through & and *, or type them in yourself: {values}.",
            ) from None
    return text
