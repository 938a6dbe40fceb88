"""`bayesgrade init`."""

from pathlib import Path

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import options
from bayesgrade_xl.cli.terminal import say, typed, warn


@click.command("init")
@options.gradebooks
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="FILE",
    default="policy.yaml",
    show_default=True,
    help="Where to write it. An existing file is never replaced.",
)
@click.option("--sheet", metavar="NAME", help="The workbook's sheet that holds the gradebook.")
@click.option(
    "--reading",
    type=options.PATH,
    metavar="FILE",
    help="A policy whose `sheet`, `columns`, `decimal`, `encoding` and `same_item` say how to "
    "read unusual files.",
)
def command(
    gradebooks: tuple[Path, ...], output: Path, sheet: str | None, reading: Path | None
) -> None:
    """Draft a commented policy from an export.

    From Canvas's totals it works out the groups, weights and drops. Otherwise it goes by the
    headings and names. What it guessed is marked.
    """
    draft = api.draft_policy(gradebooks, output, sheet=sheet, reading=reading)
    say("\n".join([f"Wrote {output}.", *(f"  {line}" for line in draft.outline), draft.fit]))
    warn(draft.notes)
    if draft.problems:
        say(f"\nTo correct before grading: {api.BayesgradeError(draft.problems)}")
    next_step = typed("growth" if draft.is_study else "grade", *gradebooks, "-p", output)
    say(f"\nNext: read it over, above all what is marked as guessed, then\n  {next_step}")
