"""Fits the prior and the sigmas to past courses, and writes them into a new policy."""

from itertools import count
from pathlib import Path

from pydantic_core import to_json

from bayesgrade_xl.api.backtesting import read_past
from bayesgrade_xl.api.forecasting import read_history
from bayesgrade_xl.api.grading import as_policy
from bayesgrade_xl.calibration.fitting import Calibration, calibrate_courses
from bayesgrade_xl.calibration.rewriting import calibrated_policy
from bayesgrade_xl.errors import OutputError, PolicyError
from bayesgrade_xl.files import Paths
from bayesgrade_xl.output.folder import write_file
from bayesgrade_xl.policy import Policy

FORMAT_VERSION = 1


def calibrate(past: Paths, policy: str | Path | Policy | None = None) -> Calibration:
    """Fit Driscoll's prior and each category's sigma to finished courses. Nothing is written."""
    policy = as_policy(policy)
    if policy.growth is not None:
        problem = "Describes a growth study, which has no prior or sigmas to calibrate."
        raise PolicyError.at(policy.place("growth"), problem, "Give a course's policy.")
    return calibrate_courses(policy, list(read_past(past, policy, read_history(policy)).values()))


def write_calibrated_policy(calibration: Calibration, path: str | Path | None = None) -> Path:
    """Write a copy of the policy with the fitted values, by default beside it.

    Its comments are kept, and no file is ever replaced.
    """
    policy = calibration.policy
    source = policy.source.path or Path("policy.yaml")
    if path is None:
        names = (f"{source.stem}-calibrated{f'-{n}' * (n > 1)}.yaml" for n in count(1))
        path = next(each for each in map(source.with_name, names) if not each.exists())
    path = Path(path)
    names_files = policy.adjustments or (policy.forecast and policy.forecast.history)
    if names_files and path.resolve().parent != source.resolve().parent:
        problem = "The policy names its history or adjustments by paths that would not hold here."
        raise OutputError.at(path, problem, f"Write it beside {source}.")
    return write_file(path, calibrated_policy(calibration).encode(), [], overwrite=False)


def calibration_json(calibration: Calibration) -> bytes:
    """Return a calibration as UTF-8 JSON. Priors and sigmas are fractions, as in a policy."""
    document = {
        "format_version": FORMAT_VERSION,
        "courses": calibration.courses,
        "interval": calibration.policy.interval,
        "priors": [
            each._asdict() | {"mean": each.mean._asdict(), "sd": each.sd._asdict()}
            for each in calibration.priors
        ],
        "sigmas": [each._asdict() | {"sigma": each.sigma._asdict()} for each in calibration.sigmas],
        "shift_before": calibration.shift_before._asdict(),
        "shift_after": calibration.shift_after._asdict(),
        "warnings": calibration.warnings,
    }
    return to_json(document) + b"\n"
