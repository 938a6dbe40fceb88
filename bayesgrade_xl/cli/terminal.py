"""Prints for the user."""

import re
import sys
from collections.abc import Iterable
from threading import Timer

import click

from bayesgrade_xl.cli.command_terms import in_command_terms
from bayesgrade_xl.errors import BayesgradeError, Problem

_WORKING = "Working..."
_timers: list[Timer] = []
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(message: str) -> str:
    """Put one of our messages into the command's own terms, and make it safe to print."""
    return _without_controls(in_command_terms(message))


def printable_error(error: BayesgradeError) -> str:
    """Do the same for an error. A place is the user's text, unless it is an argument."""
    problems = [
        Problem(
            place.reading(in_command_terms(place)) if place.argument else place,
            in_command_terms(problem),
            in_command_terms(fix),
        )
        for place, problem, fix in error.problems
    ]
    return _without_controls(str(BayesgradeError(problems)))


def _without_controls(text: str) -> str:
    """Keep a cell's control characters from steering the terminal."""
    return _CONTROLS.sub("?", text)


def say(message: str, *, err: bool = False) -> None:
    """Print one of our messages, on standard error if `err`."""
    show(in_command_terms(message), err=err)


def show(text: str, *, err: bool = False) -> None:
    """Print text that is largely the user's own, such as a syllabus, without rewording it."""
    done_waiting()
    click.echo(_without_controls(text), err=err)


def is_on_a_terminal() -> bool:
    """Say whether somebody may be watching standard error."""
    return sys.stderr is not None and sys.stderr.isatty()


def start_waiting() -> None:
    """On a terminal, show that work goes on if a second passes with nothing said."""
    if is_on_a_terminal():
        timer = Timer(1, click.echo, [f"{_WORKING}\r"], {"nl": False, "err": True})
        _timers.append(timer)
        timer.start()


def done_waiting() -> None:
    """Take that notice back."""
    while _timers:
        timer = _timers.pop()
        timer.cancel()
        timer.join()
        click.echo(f"\r{' ' * len(_WORKING)}\r", nl=False, err=True)


def note(text: str) -> None:
    """Print a notice on standard error, where it cannot mix with printed results."""
    warn([text], err=True)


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
