"""`bayesgrade export`."""

import click

from bayesgrade_xl.cli import export_workbook


@click.group("export")
def command() -> None:
    """Write a file for the LMS, a spreadsheet, a syllabus or an editor."""


command.add_command(export_workbook.command)
