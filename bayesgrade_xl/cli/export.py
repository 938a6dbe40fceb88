"""`bayesgrade export`."""

from pathlib import Path
from typing import Literal

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import export_workbook, options
from bayesgrade_xl.cli.inputs import Inputs, require_policy, with_inputs
from bayesgrade_xl.cli.terminal import note, say, show, warn
from bayesgrade_xl.errors import counted

_to_file_or_screen = click.option(
    "-o", "--output", type=options.PATH, metavar="FILE", help="[default: print it]"
)


@click.group("export")
def command() -> None:
    """Write a file for the LMS, a spreadsheet, a syllabus or an editor."""


@command.command()
@with_inputs
@click.option(
    "-o", "--output", type=options.PATH, metavar="FILE", required=True, help="The CSV to write."
)
@click.option(
    "--column", metavar="NAME", help="The LMS item that holds them.  [default: Bayes Estimate]"
)
@click.option("--replace", is_flag=True, help="Allow a --column that holds scores already.")
@click.option(
    "--new-column", is_flag=True, help="Let the import make the item. It may count in the total."
)
@click.option("--override", is_flag=True, help="Replace the course grade in the LMS.")
def upload(
    inputs: Inputs,
    output: Path,
    column: str | None,
    replace: bool,
    new_column: bool,
    override: bool,
) -> None:
    """Write the official grades as a file for the LMS to import.

    They go to an item that you have made in the LMS, so that it does not count toward the
    total. Run this without one to see how.
    """
    results = inputs.graded(for_export=True)
    written = api.export_upload(
        results,
        output,
        column=column,
        new_column=new_column,
        override=override,
        replace=replace,
        notify=note,
    )
    students = counted(written.students, "student")
    say(f"Wrote the official grades of {students} to {output}, under '{written.heading}'.")
    warn([*results.warnings, *written.notes])
    say(f"\nNext: {written.how_to_import}")


@command.command()
@click.argument("gradebooks", metavar="[GRADEBOOK]...", type=options.PATH, nargs=-1)
@options.policy
@options.no_policy
@_to_file_or_screen
@click.option(
    "--format",
    type=click.Choice(["markdown", "html"], case_sensitive=False),
    help="[default: html if FILE ends in .html, else markdown]",
)
def syllabus(
    gradebooks: tuple[Path, ...],
    policy: Path | None,
    no_policy: bool,
    output: Path | None,
    format: Literal["markdown", "html"] | None,
) -> None:
    """Write the policy in plain words, with a worked example.

    With a gradebook, the example has the course's own items. No student's scores are used.
    """
    require_policy(gradebooks, policy, no_policy)
    text = api.export_syllabus(policy, output, gradebook=gradebooks, format=format, notify=note)
    show(f"Wrote {output}. Read it over before you paste it in." if output else text.rstrip())


@command.command()
@_to_file_or_screen
def schema(output: Path | None) -> None:
    """Write the JSON Schema, with which editors complete and check a policy."""
    text = api.export_schema(output, notify=note)
    if output is None:
        show(text.rstrip())
    else:
        say(f"Wrote {output}. For an editor with the YAML language server, start a policy with")
        say(f"  # yaml-language-server: $schema={output.as_posix()}")


command.add_command(export_workbook.command)
