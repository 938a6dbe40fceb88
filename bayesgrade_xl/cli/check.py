"""`bayesgrade check`."""

from pathlib import Path

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import options
from bayesgrade_xl.cli.talking import say, typed, warn


@click.command("check")
@options.gradebooks
@options.policy
@options.adjustments
@options.final
def command(
    gradebooks: tuple[Path, ...], policy: Path | None, adjustments: Path | None, final: bool
) -> None:
    """Show the plan and every problem, and write nothing."""
    results = api.grade(gradebooks, policy, adjustments=adjustments, final=final)
    say(api.describe_plan(results) + "\n")
    comparison = api.reconcile(results)
    if comparison:
        say("\n  ".join([comparison.summary, *map(str, comparison.differences())]) + "\n")
    warn(each for each in results.warnings if not comparison or each not in comparison.notices)
    words = ["grade", *gradebooks]
    words += ["-p", policy] if policy else []
    words += ["--adjustments", adjustments] if adjustments else []
    say(f"No errors. Next:\n  {typed(*words, *['--final'] * final)}")
