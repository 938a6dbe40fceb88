"""A student's move from one grade to another, and its causes."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Kind = Literal[
    "new_score",
    "regrade",
    "blank",
    "excusal",
    "adjustment",
    "lateness",
    "drop",
    "item",
    "policy",
    "track",
    "standing",
    "override",
    "letter",
    "unknown",
]


class Cause(NamedTuple):
    """One reason for a move. Its text suits a student, a guardian and the instructor alike."""

    kind: Kind
    item: str | None
    """None for what concerns the whole grade, such as a change of policy."""
    text: str
    change: float
    """On the scale of 0 to 100."""
    shown: str = ""
    """On the course's own scale, with its sign."""


class Grade(NamedTuple):
    """An official grade."""

    value: float | None
    """From 0 to 100, rounded as in `results.json`."""
    shown: str
    """On the course's own scale; empty if there is none."""
    letter: str | None

    def __str__(self) -> str:
        if self.shown and self.letter:
            return f"{self.shown} ({self.letter})"
        return self.shown or self.letter or "no grade"


NO_GRADE = Grade(None, "", None)


class Move(NamedTuple):
    """The causes come largest first, and add up to the move, both as values and as shown.

    There are none unless there was a grade both times.
    """

    before: Grade
    after: Grade
    causes: Sequence[Cause] = ()
    shown: str = ""
    """The difference on the course's own scale, with its sign."""

    @property
    def has_moved(self) -> bool:
        """Whether the grade or the letter is another."""
        return self.before != self.after
