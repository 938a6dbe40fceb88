"""The phrases in which the rules are put to students."""

from collections.abc import Iterable

from bayesgrade_xl.policy.rules import Score


def named(patterns: Iterable[str]) -> str:
    """Return a policy's names and patterns as they would be spoken."""
    names = [_spoken(pattern) if "*" in pattern else pattern for pattern in patterns]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def percent(fraction: float) -> str:
    """Return 0.1 as '10%'."""
    return f"{100 * fraction:g}%"


def amount(score: Score) -> str:
    """Return '5%', '1 point' or '5 points'."""
    return str(score) if score.is_percent else f"{score} point{'s' * (score.amount != 1)}"


def short(value: float) -> str:
    """Return points or a weight, with no more decimals than it needs."""
    return f"{value:.3f}".rstrip("0").rstrip(".")


def _spoken(pattern: str) -> str:
    words = pattern.strip("* ").replace("*", "…")
    return f'the "{words}" items' if words else "all items"
