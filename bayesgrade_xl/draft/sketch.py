"""What a gradebook shows of its course, before that is written as a policy."""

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
    extra_credit: list[int] = field(default_factory=list)
    within: Literal["points", "equal"] | dict[int, float] = "points"
    guesses: dict[str, str] = field(default_factory=dict)
    """For each key that is a guess, what it rests on."""

    @property
    def is_on_top(self) -> bool:
        """Whether all of it is extra credit."""
        return self.extra_credit == self.members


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
    retakes: dict[int, int | None] = field(default_factory=dict)
    """The item that each retake replaces; None if its name does not say which."""
    reading: dict[str, object] = field(default_factory=dict)
    """The keys that were needed to read the file."""
    letters: dict[str, float] = field(default_factory=dict)
