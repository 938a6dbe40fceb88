"""The command that says what changed between two gradings."""

from pathlib import Path

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import options
from bayesgrade_xl.cli.terminal import show, warn


@click.command()
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@click.option("--student", metavar="ID", help="One student, by id, login, address or name.")
@options.as_json
def compare(old: Path, new: Path, student: str | None, as_json: bool) -> None:
    """Show how each grade changed between two output folders, and why."""
    changes = api.compare(old, new, student=student)
    if as_json:
        click.echo(api.changes_json(changes), nl=False)
    else:
        show(api.describe_changes(changes))
    warn(changes.warnings, err=as_json)
