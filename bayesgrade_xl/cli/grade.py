"""`bayesgrade grade`."""

from pathlib import Path

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import options
from bayesgrade_xl.cli.inputs import Inputs, with_inputs
from bayesgrade_xl.cli.terminal import say, show, typed, warn


@click.command("grade")
@with_inputs
@click.option(
    "-o", "--output", type=options.PATH, metavar="DIR", help="[default: <gradebook>-bayes]"
)
@options.no_reports
@click.option("--xlsx", is_flag=True, help="Add a formatted workbook, if the input is not one.")
@options.templates
@options.as_json
def command(
    inputs: Inputs,
    output: Path | None,
    no_reports: bool,
    xlsx: bool,
    templates: Path | None,
    as_json: bool,
) -> None:
    """Write Bayesian columns, student reports and a class page.

    Several gradebooks are joined on id, login or email. They are never changed.
    """
    results = inputs.graded(output)
    notices: list[str] = []
    folder = api.write_results(
        results,
        output,
        reports=not no_reports,
        xlsx=xlsx,
        templates=templates,
        no_policy=inputs.no_policy,
        no_adjustments=inputs.adjustments_are_meant,
        notify=notices.append,
    )
    if as_json:
        click.echo(api.to_json(results), nl=False)
    show(api.class_summary(results), err=as_json)
    if (comparison := api.reconcile(results)) and comparison.all_agree:
        say(comparison.summary, err=as_json)
    warn([*results.warnings, *notices], err=as_json)
    if no_reports:
        say(f"\nWrote the gradebook's copy to {folder}.", err=as_json)
        say("Next: run this again without --no-reports, for the students' reports.", err=as_json)
    else:
        say(f"\nWrote the gradebook's copy and the reports to {folder}.", err=as_json)
        say(f"Next: look over {folder / 'class.html'}, then preview the emails with", err=as_json)
        say(f"  {typed('email', folder)}", err=as_json)
