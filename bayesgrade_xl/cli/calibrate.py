"""`bayesgrade calibrate`."""

from pathlib import Path

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import options
from bayesgrade_xl.cli.backtest import past
from bayesgrade_xl.cli.inputs import require_policy
from bayesgrade_xl.cli.terminal import say, typed, warn


@click.command("calibrate")
@past
@options.policy
@options.no_policy
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="FILE",
    help="The new policy.  [default: <policy>-calibrated.yaml]",
)
@options.as_json
def command(
    past: tuple[Path, ...], policy: Path | None, no_policy: bool, output: Path | None, as_json: bool
) -> None:
    """Fit the prior and each category's sigma to past courses.

    Each PAST is one course's gradebook. The values go into a new policy; yours is never changed.
    """
    require_policy(past, policy, no_policy)
    calibration = api.calibrate(past, policy)
    written = api.write_calibrated_policy(calibration, output)
    if as_json:
        click.echo(api.calibration_json(calibration), nl=False)
    say(api.describe_calibration(calibration), err=as_json)
    warn(calibration.warnings, err=as_json)
    say(f"\nWrote {written}. Before you use it, see how it treats steady students:", err=as_json)
    # The policy's adjustments are this term's, and would not fit a past course.
    unadjusted = ["--no-adjustments"] * bool(calibration.policy.adjustments)
    say(f"  {typed('check', past[-1], '-p', written, *unadjusted)}", err=as_json)
