"""A policy in the making."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass
class Group:
    """A category in the making. Items are indexes into Gradebook.columns."""

    name: str
    members: list[int]
    weight: float | None = None
    drop_lowest: int = 0
    drop_highest: int = 0
    never_drop: list[int] = field(default_factory=list)
    within: Literal["points", "equal"] | dict[int, float] = "points"
    guesses: dict[str, str] = field(default_factory=dict)
    """For each key that is a guess, what it rests on."""


@dataclass
class Sketch:
    """All that was found out, or guessed, about a course."""

    groups: list[Group] = field(default_factory=list)
    source: str = "the names of the items"
    """Where the groups come from."""
    asks_for_weights: bool = True
    """Nothing shows whether the groups have weights."""
    empty_groups: list[str] = field(default_factory=list)
    ignored: dict[int, str] = field(default_factory=dict)
    """Columns, with the reason for each."""
    points: dict[int, float] = field(default_factory=dict)
    """Guessed, for columns that have none."""
    words: dict[str, str] = field(default_factory=dict)
    skips_blanks: bool = False
    """Only by leaving blanks out does it give a total that Canvas shows."""
    reading: dict[str, str | dict[str, str | tuple[str, ...]]] = field(default_factory=dict)
    """The keys that were needed to read the file."""
    letters: dict[str, float] = field(default_factory=dict)
