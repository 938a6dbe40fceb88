"""The `bayesgrade` command. Each subcommand is a few calls to the public API."""

from importlib import import_module
from typing import Any

import click

from bayesgrade_xl.cli.process import run_alone
from bayesgrade_xl.cli.progress_bars import ProgressBars
from bayesgrade_xl.cli.terminal import done_waiting, is_on_a_terminal, printable, start_waiting
from bayesgrade_xl.errors import BayesgradeError
from bayesgrade_xl.progress import report_progress
from bayesgrade_xl.version import __version__

# In the order of a term's work. Each is the `command` of the module of its name.
COMMANDS = (
    "demo",
    "init",
    "check",
    "grade",
    "email",
    "backtest",
    "calibrate",
    "growth",
    "export",
    "templates",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        start_waiting()
        if is_on_a_terminal():
            ctx.with_resource(report_progress(ProgressBars()))
        try:
            return super().invoke(ctx)
        except BayesgradeError as error:
            raise click.ClickException(printable(str(error))) from None
        except KeyboardInterrupt:
            click.echo("\nInterrupted. Your files and any earlier output are whole.", err=True)
            ctx.exit(130)
        finally:
            done_waiting()


@click.group("bayesgrade", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="bayesgrade")
def main() -> None:
    """Bayesian grades, forecasts and student reports from an exported gradebook."""


def run() -> None:
    """Run the command as a process of its own."""
    run_alone(main)
