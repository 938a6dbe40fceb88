"""`bayesgrade export workbook`."""

from pathlib import Path

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import options
from bayesgrade_xl.cli.inputs import Inputs
from bayesgrade_xl.cli.terminal import say, warn


@click.command("workbook")
@click.argument("gradebook", type=options.PATH)
@options.policy
@options.no_policy
@options.no_adjustments
@click.option(
    "-o", "--output", type=options.PATH, metavar="FILE", required=True, help="The xlsx to write."
)
@click.option("--blank", is_flag=True, help="Leave out every student, for sharing.")
@click.option(
    "--spare-rows", type=int, metavar="N", help="Rows for new students. [default: 50; blank: 300]"
)
def command(
    gradebook: Path,
    policy: Path | None,
    no_policy: bool,
    no_adjustments: bool,
    output: Path,
    blank: bool,
    spare_rows: int | None,
) -> None:
    """Write a workbook that computes the grades by itself, with ordinary formulas."""
    inputs = Inputs((gradebook,), policy, no_policy, None, no_adjustments or blank, final=False)
    results = inputs.graded(for_export=True)
    rules = results.plan.policy
    if inputs.no_adjustments:
        rules = rules.model_copy(update={"adjustments": None})
    notices: list[str] = []
    api.export_workbook(
        results.gradebook, rules, output, blank=blank, spare_rows=spare_rows, notify=notices.append
    )
    warn(notices)
    say(f"Wrote {output}.")
    say("Next: open it and type scores. The Bayesian columns and the status cell are on the right.")
