"""Puts a calibration into text: a description of it, and a policy with its values."""

from bayesgrade_xl.calibration.fitting import Calibration, Estimate
from bayesgrade_xl.errors import PolicyError, listed
from bayesgrade_xl.policy.editing import with_value
from bayesgrade_xl.render.text_tables import table


def describe_calibration(calibration: Calibration) -> str:
    """Return the fitted values with their intervals, and where the model fits badly."""
    rows = [["", "Was", "Fitted", f"{100 * calibration.policy.interval:g}% interval", "Written"]]
    for prior in calibration.priors:
        name = f"{prior.category}: prior" if prior.category else "Prior"
        rows.append(_row(f"{name} mean", prior.was.mean, prior.mean, prior.written.mean))
        rows.append(_row(f"{name} sd", prior.was.sd, prior.sd, prior.written.sd))
    for each in calibration.sigmas:
        rows.append(_row(f"{each.category}: sigma", each.was, each.sigma, each.written))
    courses = listed(calibration.courses)
    lines = [f"Fitted to {courses}, without blanks and zeros.", "", *table(rows), ""]

    if any(each.written.sd > round(each.sd.value, 3) for each in calibration.priors):
        lines += ["A prior is written wider where the fitted one would lift those who miss work."]
    if unmeasured := [each.category for each in calibration.sigmas if not each.is_measured]:
        why = "one score for each student cannot tell noise from ability"
        lines.append(f"Sigma stays as it was in {listed(unmeasured)}: {why}.")
    for each in calibration.sigmas:
        if each.misfits:
            lines.append(f"The model fits {each.category} badly:")
            lines += [f"  - {misfit}" for misfit in each.misfits]
    shifts = [
        ["", "Mean", "Lowest", "Highest"],
        ["As it was", *(f"{gap:+.1f}" for gap in calibration.shift_before)],
        ["As written", *(f"{gap:+.1f}" for gap in calibration.shift_after)],
    ]
    title = "These students' estimates, less their traditional grades, in points:"
    return "\n".join(["\n".join(lines).rstrip(), "", title, *table(shifts)])


def _row(label: str, was: float, fitted: Estimate, written: float) -> list[str]:
    found = [f"{fitted.value:.3f}", f"{fitted.low:.3f} to {fitted.high:.3f}"]
    is_held = fitted.high - fitted.low < 1e-8
    return [label, f"{was:.3f}", *(["-", "-"] if is_held else found), f"{written:.3f}"]


def calibrated_policy(calibration: Calibration) -> str:
    """Return the policy's text with the fitted prior and sigmas in it."""
    policy = calibration.policy
    changes: dict[tuple[str, ...], float] = {}
    for prior in calibration.priors:
        home = policy.every_category[prior.category].keys if prior.category else ()
        changes[*home, "prior", "mean"] = prior.written.mean
        changes[*home, "prior", "sd"] = prior.written.sd
    for each in calibration.sigmas:
        if each.is_measured:
            home = policy.every_category[each.category].keys if policy.categories else ()
            changes[*home, "sigma"] = each.written

    text = policy.source.text
    for keys, value in changes.items():
        try:
            text = with_value(text, keys, value)
        except PolicyError:
            values = "; ".join(f"{'.'.join(path)}: {each:g}" for path, each in changes.items())
            problem = "The fitted values cannot be written into it without changing something else."
            fix = f"Write out what it shares through & and *, or type them in yourself: {values}."
            raise PolicyError.at(policy.place(*keys), problem, fix) from None
    return text
