"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)


def one_file(*names: str, help: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Return an option that refuses a second file, where click would silently keep the last."""
    return click.option(
        *names, type=PATH, metavar="FILE", multiple=True, callback=_only_one, help=help
    )


def _only_one(_: click.Context, option: click.Parameter, paths: tuple[Path, ...]) -> Path | None:
    if len(set(paths)) > 1:
        raise click.UsageError(f"{option.opts[0]} takes one file. Put all that applies in one.")
    return next(iter(paths), None)


gradebooks = click.argument(
    "gradebooks", metavar="GRADEBOOK...", type=PATH, nargs=-1, required=True
)
policy = one_file(
    "-p", "--policy", help="The policy. Without one, every item counts by its points."
)
no_policy = click.option(
    "--no-policy", is_flag=True, help="Do without a policy, although the class seems to have one."
)
no_adjustments = click.option(
    "--no-adjustments",
    is_flag=True,
    help="Do without adjustments, although the class seems to have some.",
)
adjustments = one_file(
    "--adjustments",
    help="Excusals, score changes, letter overrides and withdrawals.  [default: the policy's]",
)
final = click.option(
    "--final", is_flag=True, help="Close every item; refuse while any work is unmarked."
)
templates = click.option(
    "--templates", type=PATH, metavar="DIR", help="Templates that override ours."
)
no_reports = click.option(
    "--no-reports", is_flag=True, help="Write the copy with its new columns alone."
)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print the results on standard output."
)
