"""`bayesgrade check`."""

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli.inputs import Inputs, with_inputs
from bayesgrade_xl.cli.terminal import say, show, typed, warn


@click.command("check")
@with_inputs
def command(inputs: Inputs) -> None:
    """Show the plan and every problem, and write nothing."""
    results = inputs.graded()
    show(api.describe_plan(results) + "\n")
    comparison = api.reconcile(results)
    if comparison:
        say("\n  ".join([comparison.summary, *map(str, comparison.differences())]) + "\n")
    warn(each for each in results.warnings if not comparison or each not in comparison.notices)
    say(f"No errors. Next:\n  {typed('grade', *inputs.words())}")
