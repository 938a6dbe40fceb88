"""Prints for the user."""

import re
from collections.abc import Iterable

import click

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Keep the control characters in a name or a cell from steering the terminal."""
    return _CONTROLS.sub("?", text)


def say(text: str, *, err: bool = False) -> None:
    """Print text, on standard error if `err`."""
    click.echo(printable(text), err=err)


def warn(warnings: Iterable[str], *, err: bool = False) -> None:
    """Print each warning."""
    for warning in warnings:
        say(f"Note: {warning}", err=err)


def typed(*words: object) -> str:
    """Return a `bayesgrade` command as it would be typed in any shell."""
    quoted = (
        word if re.fullmatch(r"[\w@+=:,./\\-]+", word) else f'"{word}"' for word in map(str, words)
    )
    return " ".join(["bayesgrade", *quoted])
