"""The commands that write a file for use elsewhere."""

from pathlib import Path
from typing import Any, Literal

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import options
from bayesgrade_xl.cli.options import Inputs, require_policy, with_inputs
from bayesgrade_xl.cli.terminal import note, say, show, typed, warn
from bayesgrade_xl.errors import counted

_to_file_or_screen = options.output("FILE", "[default: print it]")


@click.group()
def export() -> None:
    """Write a file for the LMS, the registrar, a spreadsheet, a syllabus or an editor."""


@export.command()
@with_inputs
@options.output("FILE", "The CSV to write.", required=True)
@click.option(
    "--column", metavar="NAME", help="The LMS item that holds them.  [default: Bayes Estimate]"
)
@click.option("--replace", is_flag=True, help="Allow a --column that holds scores already.")
@click.option(
    "--new-column", is_flag=True, help="Let the import make the item. It may count in the total."
)
@click.option("--override", is_flag=True, help="Replace the course grade in the LMS.")
def upload(inputs: Inputs, output: Path, column: str | None, **choices: bool) -> None:
    """Write the official grades as a file for the LMS to import.

    They go to an item that you have made in the LMS, so that it does not count toward the
    total. Run this without one to see how.
    """
    results = inputs.graded(for_export=True)
    written = api.export_upload(results, output, column=column, notify=note, **choices)
    students = counted(written.students, "student")
    show(f"Wrote the official grades of {students} to {output}, under '{written.heading}'.")
    warn([*results.warnings, *written.notes])
    show(f"\nNext: {written.how_to_import}")


@export.command()
@with_inputs
@options.output("FILE", "The CSV or xlsx to write.", required=True)
@options.one_file("--template", help="The registrar's own CSV or xlsx, to be filled in.")
@click.option("--id-column", metavar="NAME", help="The template's ids, by heading or letter.")
@click.option("--grade-column", metavar="NAME", help="Where the template takes the grades.")
@click.option("--replace", is_flag=True, help="Overwrite other letters in the template.")
@click.option("--provisional", is_flag=True, help="Allow grades that can still change.")
def registrar(inputs: Inputs, output: Path, **choices: Any) -> None:
    """Write everyone's letter or mark for the registrar.

    With --template, the output is a copy of that file in which only the grades are filled in.
    """
    results = inputs.graded(for_export=True)
    written = api.export_registrar(results, output, notify=note, **choices)
    show(f"Wrote {counted(written.grades, 'grade')} to {output}, under {written.column}.")
    failing = [each for each in written.records if each.last_work]
    if failing and choices["template"]:
        show("The last work that was handed in by each student who fails:")
        for student, _, _, work, date, _ in failing:
            show(f"  {student.name or student.id}: {work}{f', {date}' if date else ''}")
    warn([*results.warnings, *written.notes])


@export.command()
@click.argument("gradebooks", metavar="[GRADEBOOK]...", type=options.PATH, nargs=-1)
@options.policy
@options.no_policy
@options.sheet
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
    sheet: str | None,
    output: Path | None,
    format: Literal["markdown", "html"] | None,
) -> None:
    """Write the policy in plain words, with a worked example.

    With a gradebook, the example has the course's own items. No student's scores are used.
    """
    require_policy(gradebooks, policy, no_policy)
    text = api.export_syllabus(
        policy, output, gradebook=gradebooks, sheet=sheet, format=format, notify=note
    )
    show(f"Wrote {output}. Read it over before you paste it in." if output else text.rstrip())


@export.command()
@_to_file_or_screen
def schema(output: Path | None) -> None:
    """Write the JSON Schema, with which editors complete and check a policy."""
    text = api.export_schema(output, notify=note)
    if output is None:
        show(text.rstrip())
    else:
        show(f"Wrote {output}. For an editor with the YAML language server, start a policy with")
        say(f"  # yaml-language-server: $schema={output.as_posix()}")


@export.command()
@click.argument("gradebook", type=options.PATH)
@options.policy
@options.no_policy
@options.no_adjustments
@options.sheet
@options.output("FILE", "The xlsx to write.", required=True)
@click.option("--blank", is_flag=True, help="Leave out every student, for sharing.")
@click.option(
    "--spare-rows", type=int, metavar="N", help="Rows for new students. [default: 50; blank: 300]"
)
def workbook(
    gradebook: Path,
    policy: Path | None,
    no_policy: bool,
    no_adjustments: bool,
    sheet: str | None,
    output: Path,
    blank: bool,
    spare_rows: int | None,
) -> None:
    """Write a workbook that computes the grades by itself, with ordinary formulas."""
    inputs = Inputs(
        (gradebook,), policy, no_policy, no_adjustments=no_adjustments or blank, sheet=sheet
    )
    results = inputs.graded(for_export=True)
    rules = results.plan.policy
    if inputs.no_adjustments:
        rules = rules.model_copy(update={"adjustments": None})
    notices: list[str] = []
    api.export_workbook(
        results.gradebook,
        rules,
        output,
        sheet=sheet,
        blank=blank,
        spare_rows=spare_rows,
        notify=notices.append,
    )
    warn(notices)
    show(f"Wrote {output}.")
    say("Next: open it and type scores. The Bayesian columns and the status cell are on the right.")


@click.command()
@options.output("DIR", "Where to put them.", default="templates")
def templates(output: Path) -> None:
    """Copy the templates of the pages and emails, to edit.

    A file that is there already is left as it is.
    """
    for path, is_new in api.copy_templates(output).items():
        show(f"Copied {path}" if is_new else f"Kept your {path}")
    say("\nNext: edit the files that you want to change, delete the others, and run")
    show(f"  {typed('grade', 'GRADEBOOK', '-p', 'POLICY', '--templates', output)}")
