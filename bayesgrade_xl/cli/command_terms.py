"""Puts the API's names in a message into the terms of the command line."""

import re
from functools import cache

import click

_QUOTED_OR_NAME = re.compile(r"""(?<!\w)'.*?'(?!\w)|".*?"|`([a-z_]+)(?:=([^`]*))?`""")
_COMMANDS = {
    "copy_templates": "templates",
    "describe_plan": "check",
    "draft_policy": "init",
    "export_workbook": "export workbook",
    "fit_growth": "growth",
    "grade": "grade",
    "prepare_email": "email",
}


def in_command_terms(text: str) -> str:
    """Turn `output` into -o, `release=older` into --release older, and functions into commands.

    What a message quotes is the user's own text, and is left as it is.
    """
    return _QUOTED_OR_NAME.sub(_translated, text)


def _translated(found: re.Match[str]) -> str:
    name, value = found.groups()
    if name is None:
        return found[0]
    if name in _COMMANDS and value is None:
        return f"'bayesgrade {_COMMANDS[name]}'"
    option = _options().get(name)
    return " ".join(filter(None, [option, value])) if option else found[0]


@cache
def _options() -> dict[str, str]:
    """Return how each option and argument of any command is typed, by its name in the API."""
    context = click.get_current_context().find_root()
    found: dict[str, str] = {}
    commands = [context.command]
    while commands:
        command = commands.pop()
        found |= {
            each.name or "": each.opts[0]
            if isinstance(each, click.Option)
            else each.opts[0].upper()
            for each in command.params
        }
        if isinstance(command, click.Group):
            commands += filter(
                None,
                (command.get_command(context, name) for name in command.list_commands(context)),
            )
    return found
