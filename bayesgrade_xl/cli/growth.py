"""`bayesgrade growth`."""

from pathlib import Path

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import options
from bayesgrade_xl.cli.inputs import require_policy
from bayesgrade_xl.cli.terminal import say, show, typed, warn


@click.command("growth")
@click.argument("scores", type=options.PATH)
@options.one_file(
    "-p", "--policy", help="The policy. Without one, the occasions are found from the times."
)
@options.no_policy
@click.option("-o", "--output", type=options.PATH, metavar="DIR", help="[default: <scores>-bayes]")
@click.option("--no-reports", is_flag=True, help="Write the tables with forecast columns alone.")
@options.templates
@options.as_json
def command(
    scores: Path,
    policy: Path | None,
    no_policy: bool,
    output: Path | None,
    no_reports: bool,
    templates: Path | None,
    as_json: bool,
) -> None:
    """Forecast a study's last occasion, and plan support.

    SCORES is a long or wide table of children's scores on several occasions. It is never changed.
    """
    require_policy([scores], policy, no_policy, study=True)
    results = api.fit_growth(scores, policy)
    api.refuse_forgotten_decisions(results, output, no_policy=no_policy)
    notices: list[str] = []
    folder = api.write_growth(
        results,
        output,
        reports=not no_reports,
        templates=templates,
        no_policy=no_policy,
        notify=notices.append,
    )
    if as_json:
        click.echo(api.growth_json(results), nl=False)
    show(api.growth_summary(results), err=as_json)
    warn([*results.warnings, *notices], err=as_json)
    if no_reports:
        say(f"\nWrote the forecasts to {folder}.", err=as_json)
    else:
        say(f"\nWrote the forecasts and the children's pages to {folder}.", err=as_json)
        say(f"Next: look over {folder / 'study.html'}, then preview the emails with", err=as_json)
        say(f"  {typed('email', folder)}", err=as_json)
