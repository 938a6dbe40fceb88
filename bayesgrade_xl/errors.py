"""Every expected failure: a list of problems, each with its place and its fix."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

MOST_SHOWN = 40


class Problem(NamedTuple):
    """One thing that is wrong, where the user can find it, and what to do about it."""

    place: str
    problem: str
    fix: str = ""

    def __str__(self) -> str:
        said = f"{self.problem} {self.fix}".rstrip()
        return f"{self.place}: {said}" if self.place else said


class BayesgradeError(Exception):
    """The base of every error that bad input or a failed write can cause."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(self.problems)

    @classmethod
    def at(cls, place: object, problem: str, fix: str = "") -> Self:
        """Make the error for a single problem."""
        return cls([Problem(str(place), problem, fix)])

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return str(self.problems[0])
        lines = [f"{len(self.problems)} problems:"]
        lines += [f"  - {problem}" for problem in self.problems[:MOST_SHOWN]]
        if len(self.problems) > MOST_SHOWN:
            lines.append(f"  ... and {len(self.problems) - MOST_SHOWN} more.")
        return "\n".join(lines)


class PolicyError(BayesgradeError):
    """A policy or an adjustments file cannot be read."""


class GradebookError(BayesgradeError):
    """A gradebook, or one of its scores, cannot be read."""


class PlanError(BayesgradeError):
    """The policy does not fit the gradebook."""


class OutputError(BayesgradeError):
    """The output cannot be written."""


def did_you_mean(typed: str, choices: Iterable[str]) -> str:
    """Return a question that offers the nearest spelling, or nothing if none is near."""
    import difflib

    spellings = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(typed.casefold()[:200], spellings, n=1)
    return f"Did you mean '{spellings[nearest[0]]}'? " if nearest else ""


def listed(names: Sequence[str], most: int = 12) -> str:
    """Join names for a message, cutting a long list short."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(count: int, noun: str) -> str:
    """Return '1 student' or '2 students'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
