"""`bayesgrade templates`."""

from pathlib import Path

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import options
from bayesgrade_xl.cli.terminal import say, typed


@click.command("templates")
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="DIR",
    default="templates",
    show_default=True,
    help="Where to put them.",
)
def command(output: Path) -> None:
    """Copy the templates of the pages and emails, to edit.

    A file that is there already is left as it is.
    """
    for path, is_new in api.copy_templates(output).items():
        say(f"Copied {path}" if is_new else f"Kept your {path}")
    say("\nNext: edit the files that you want to change, delete the others, and run")
    say(f"  {typed('grade', 'GRADEBOOK', '-p', 'POLICY', '--templates', output)}")
