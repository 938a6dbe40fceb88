"""`bayesgrade demo`."""

from pathlib import Path

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import grade, options
from bayesgrade_xl.cli.terminal import say


@click.command("demo")
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="DIR",
    default="bayesgrade-demo",
    show_default=True,
    help="Where to put it.",
)
@click.pass_context
def command(context: click.Context, output: Path) -> None:
    """Copy an invented course and its policy, and grade it."""
    gradebook, policy = api.copy_example(output)
    say(f"Copied the example to {gradebook} and {policy}.\n")
    context.invoke(
        grade.command,
        gradebooks=(gradebook,),
        policy=policy,
        adjustments=None,
        no_adjustments=True,
        output=output / "grades-bayes",
    )
