"""Arguments and options that several commands share."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

import bayesgrade_xl as api
from bayesgrade_xl.cli.terminal import note

PATH = click.Path(path_type=Path)
_Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def output(metavar: str, help: str, **settings: Any) -> _Decorator:
    """Return the `-o` option. Its help shows the default, if there is one."""
    return click.option(
        "-o", "--output", type=PATH, metavar=metavar, help=help, show_default=True, **settings
    )


def one_file(*names: str, help: str) -> _Decorator:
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
term = click.option(
    "--term",
    metavar="NAME",
    help="Report one of the policy's terms. With --final, close it and the earlier ones.",
)
sheet = click.option(
    "--sheet", metavar="NAME", help="The workbook's sheet to read.  [default: the policy's]"
)
all_sheets = click.option(
    "--all-sheets", is_flag=True, help="Take each of the workbook's sheets that is a class."
)
templates = click.option(
    "--templates", type=PATH, metavar="DIR", help="Templates that override ours."
)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print the results on standard output."
)


class Inputs(NamedTuple):
    """The options that say what a class is graded by."""

    gradebooks: tuple[Path, ...]
    policy: Path | None
    no_policy: bool = False
    adjustments: Path | None = None
    no_adjustments: bool = False
    final: bool = False
    term: str | None = None
    sheet: str | None = None

    @property
    def adjustments_are_meant(self) -> bool:
        """Whether the command itself says which adjustments to use."""
        return self.no_adjustments or self.adjustments is not None

    def graded(self, folder: Path | None = None, *, for_export: bool = False) -> "api.Results":
        """Grade the class, unless a policy or adjustments seem to have been forgotten."""
        choices = self._choices()
        choices["forecast"] = not for_export
        results = api.grade(self.gradebooks, self.policy, sheet=self.sheet, **choices)
        self._refuse_forgetting(results, folder, for_export)
        return results

    def classes(self, folder: Path | None = None) -> "api.Classes":
        """Do the same for every class of the workbook."""
        if self.sheet is not None:
            raise click.UsageError("Give --sheet or --all-sheets, and not both.")
        if len(self.gradebooks) > 1:
            raise click.UsageError("--all-sheets takes one workbook, and no other file.")
        classes = api.grade_sheets(self.gradebooks[0], self.policy, **self._choices())
        self._refuse_forgetting(classes, folder, for_export=False)
        return classes

    def _choices(self) -> dict[str, Any]:
        if self.adjustments and self.no_adjustments:
            raise click.UsageError("Give --adjustments or --no-adjustments, and not both.")
        require_policy(self.gradebooks, self.policy, self.no_policy)
        adjustments = False if self.no_adjustments else self.adjustments
        return {"adjustments": adjustments, "term": self.term, "final": self.final}

    def _refuse_forgetting(
        self, results: "api.Results | api.Classes", folder: Path | None, for_export: bool
    ) -> None:
        api.refuse_forgotten_decisions(
            results,
            folder,
            no_policy=self.no_policy,
            no_adjustments=self.adjustments_are_meant,
            for_export=for_export,
            notify=note,
        )

    def words(self) -> list[object]:
        """Return them as they would be typed again."""
        return [
            *self.gradebooks,
            *(["-p", self.policy] if self.policy else []),
            *["--no-policy"] * self.no_policy,
            *(["--adjustments", self.adjustments] if self.adjustments else []),
            *["--no-adjustments"] * self.no_adjustments,
            *(["--sheet", self.sheet] if self.sheet else []),
            *(["--term", self.term] if self.term else []),
            *["--final"] * self.final,
        ]


def with_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the `Inputs`, as its first argument."""

    @gradebooks
    @policy
    @no_policy
    @adjustments
    @no_adjustments
    @sheet
    @term
    @final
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
