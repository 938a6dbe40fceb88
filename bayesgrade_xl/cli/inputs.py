"""The options that say what a class is graded by, as one argument for the commands."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli import options
from bayesgrade_xl.cli.terminal import note


class Inputs(NamedTuple):
    """What was typed."""

    gradebooks: tuple[Path, ...]
    policy: Path | None
    no_policy: bool
    adjustments: Path | None
    no_adjustments: bool
    final: bool

    @property
    def adjustments_are_meant(self) -> bool:
        """Whether the command itself says which adjustments to use."""
        return self.no_adjustments or self.adjustments is not None

    def graded(self, folder: Path | None = None, *, for_export: bool = False) -> "api.Results":
        """Grade the class, unless a policy or adjustments seem to have been forgotten."""
        if self.adjustments and self.no_adjustments:
            raise click.UsageError("Give --adjustments or --no-adjustments, and not both.")
        require_policy(self.gradebooks, self.policy, self.no_policy)
        results = api.grade(
            self.gradebooks,
            self.policy,
            adjustments=False if self.no_adjustments else self.adjustments,
            final=self.final,
            forecast=not for_export,
        )
        api.refuse_forgotten_decisions(
            results,
            folder,
            no_policy=self.no_policy,
            no_adjustments=self.adjustments_are_meant,
            for_export=for_export,
            notify=note,
        )
        return results

    def words(self) -> list[object]:
        """Return them as they would be typed again."""
        return [
            *self.gradebooks,
            *(["-p", self.policy] if self.policy else []),
            *["--no-policy"] * self.no_policy,
            *(["--adjustments", self.adjustments] if self.adjustments else []),
            *["--no-adjustments"] * self.no_adjustments,
            *["--final"] * self.final,
        ]


def with_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options, as its first argument."""

    @options.gradebooks
    @options.policy
    @options.no_policy
    @options.adjustments
    @options.no_adjustments
    @options.final
    @functools.wraps(command)
    def with_options(**given: Any) -> None:
        command(Inputs(*(given.pop(name) for name in Inputs._fields)), **given)

    return with_options


def require_policy(
    files: Sequence[Path], policy: Path | None, no_policy: bool, *, study: bool = False
) -> None:
    """Stop if `-p` contradicts `--no-policy`, or if neither is given and a policy lies at hand."""
    if policy and no_policy:
        raise click.UsageError("Give -p or --no-policy, and not both.")
    if not (policy or no_policy):
        api.refuse_unnamed_policy(files, study=study)
