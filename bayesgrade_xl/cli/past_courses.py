"""The commands that learn from finished courses."""

from pathlib import Path

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import options
from bayesgrade_xl.cli.options import require_policy
from bayesgrade_xl.cli.terminal import note, say, show, typed, warn

_past = click.argument("past", metavar="PAST...", type=options.PATH, nargs=-1, required=True)


@click.command()
@_past
@options.policy
@options.sheet
@click.option(
    "--at",
    type=click.FloatRange(1, 99),
    multiple=True,
    metavar="PERCENT",
    help="Replay with this percentage of the items marked; may be repeated.  [default: 25, 50, 75]",
)
@options.output("FILE", "The calibration plot.  [default: <gradebook>-backtest.svg]")
@options.as_json
def backtest(
    past: tuple[Path, ...],
    policy: Path | None,
    sheet: str | None,
    at: tuple[float, ...],
    output: Path | None,
    as_json: bool,
) -> None:
    """Show how good the forecast would have been on finished courses.

    Each PAST is one course's gradebook or, under a policy with a growth section, one cohort.
    """
    loaded = api.load_policy(policy) if policy else api.Policy()
    if loaded.growth is not None:
        if at or output:
            raise click.UsageError("--at and -o are for courses, not for growth studies.")
        study = api.backtest_study(past, loaded, sheet=sheet)
        if as_json:
            click.echo(api.study_backtest_json(study), nl=False)
        say(api.describe_study_backtest(study), err=as_json)
        return
    record = api.backtest(past, loaded, sheet=sheet, at=[each / 100 for each in at or (25, 50, 75)])
    plot = api.write_calibration_plot(record, output or f"{past[0].stem}-backtest.svg", notify=note)
    if as_json:
        click.echo(api.backtest_json(record), nl=False)
    say(api.describe_backtest(record), err=as_json)
    warn(record.warnings, err=as_json)
    show(f"\nWrote the plot to {plot}. To fit the prior and sigmas to these courses:", err=as_json)
    same = options.Inputs(past, policy, sheet=sheet).words()
    show(f"  {typed('calibrate', *same)}", err=as_json)


@click.command()
@_past
@options.policy
@options.sheet
@options.no_policy
@options.output("FILE", "The new policy.  [default: <policy>-calibrated.yaml]")
@options.as_json
def calibrate(
    past: tuple[Path, ...],
    policy: Path | None,
    sheet: str | None,
    no_policy: bool,
    output: Path | None,
    as_json: bool,
) -> None:
    """Fit the prior and each category's sigma to past courses.

    Each PAST is one course's gradebook. The values go into a new policy; yours is never changed.
    """
    require_policy(past, policy, no_policy)
    calibration = api.calibrate(past, policy, sheet=sheet)
    written = api.write_calibrated_policy(calibration, output)
    if as_json:
        click.echo(api.calibration_json(calibration), nl=False)
    say(api.describe_calibration(calibration), err=as_json)
    warn(calibration.warnings, err=as_json)
    show(f"\nWrote {written}. Before you use it, see how it treats steady students:", err=as_json)
    # The policy's adjustments are this term's, and would not fit a past course.
    unadjusted = bool(calibration.policy.adjustments)
    inputs = options.Inputs(past[-1:], written, no_adjustments=unadjusted, sheet=sheet)
    show(f"  {typed('check', *inputs.words())}", err=as_json)
