"""`bayesgrade export`."""

import click


@click.group("export")
def command() -> None:
    """Write a file for the LMS, a spreadsheet, a syllabus or an editor."""
