"""Says what happened to one score."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from bayesgrade_xl.changes.cells import Cells
from bayesgrade_xl.changes.model import Kind
from bayesgrade_xl.course import Item
from bayesgrade_xl.course.phrases import named, short
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.policy.durations import in_words


class Cell(NamedTuple):
    """One student's work on one item. Its fields are the layers of Cells."""

    earned: float
    state: int
    zeroed: bool
    locked: bool
    adjusted: bool
    minutes: float = 0
    extension: float = 0

    @classmethod
    def at(cls, cells: Cells, row: int, column: int) -> Self:
        """Return one of the cells."""
        layers = cells.layers
        return cls(*(layers[name].item(row, column) for name in cls._fields if name in layers))

    @property
    def is_scored(self) -> bool:
        return self.state == State.SCORED


def out_of(earned: float, points: float) -> str:
    """Return '8 of 10', or the points alone for a bonus that has none possible."""
    return f"{short(earned)} of {short(points)}" if points else f"{short(earned)} extra"


def what_happened(item: Item, old: Cell, new: Cell) -> tuple[Kind, str]:
    """Describe the change in a cell, before any rule has its effect."""
    name, score = item.name, out_of(new.earned, item.points)
    if new.is_scored and old.is_scored:
        if new.earned == old.earned:
            return _about_terms(name, old, new)
        change = f"from {short(old.earned)} to {score}"
        if new.adjusted:
            return "adjustment", f"The instructor changed {name} {change}."
        if old.adjusted:
            return "adjustment", f"{name} has the gradebook's score again, and went {change}."
        return "regrade", f"{name} was regraded {change}."
    if new.is_scored:
        before = " It counted as 0 before." * old.zeroed
        before += " It was excused before." * (old.state == State.EXCUSED)
        if new.adjusted:
            return "adjustment", f"The instructor set {name} to {score}.{before}"
        return "new_score", f"{name} has a new score: {score}.{before}"
    before = f" It was {out_of(old.earned, item.points)}." * old.is_scored
    before += " It counted as 0 before." * (old.zeroed and not new.zeroed)
    if new.state == State.EXCUSED:
        return "excusal", f"{name} is now excused, so it is left out.{before}"
    if old.state == State.EXCUSED:
        effect = " It has no score, and counts as 0." * new.zeroed
        return "excusal", f"{name} is no longer excused.{effect}"
    if new.zeroed and old.zeroed:
        return _about_terms(name, old, new)
    if new.zeroed:
        return "blank", f"{name} has no score, and now counts as 0.{before}"
    if new.state == State.PENDING:
        return "blank", f"{name} is waiting to be marked, and is left out until then.{before}"
    if new.state == State.NOT_ASSIGNED:
        return "excusal", f"{name} is no longer assigned, so it is left out.{before}"
    return "blank", f"{name} has no score, and is left out for now.{before}"


def as_counted(item: Item, old: Cell, new: Cell) -> tuple[Kind, str]:
    """Describe the change in a cell of which only the points that count are known."""
    score = out_of(new.earned, item.points)
    if not (new.is_scored or new.zeroed):
        return what_happened(item, old._replace(state=State.SCORED) if old.earned else old, new)
    if old.is_scored or old.zeroed:
        return "regrade", f"{item.name} now counts as {score}, in place of {short(old.earned)}."
    if new.zeroed:
        return "blank", f"{item.name} has no score, and now counts as {score}."
    return "new_score", f"{item.name} has a new score, which counts as {score}."


def _about_terms(name: str, old: Cell, new: Cell) -> tuple[Kind, str]:
    """Describe a score that is the same, and counts on other terms."""
    if new.extension != old.extension:
        if new.extension:
            return (
                "adjustment",
                f"The deadline of {name} was extended by {in_words(new.extension)}.",
            )
        return "adjustment", f"The deadline of {name} is no longer extended."
    if new.minutes != old.minutes:
        how = f"late by {in_words(new.minutes)}" if new.minutes else "on time"
        return "lateness", f"{name} now counts as {how}."
    if new.locked != old.locked:
        keeps = "now keeps" if new.locked else "no longer keeps"
        return "adjustment", f"The instructor {keeps} {name} from being dropped or raised."
    if new.zeroed:
        return "blank", f"{name} has no score, and is no longer awaited."
    return "lateness", f"The deadline of {name} is different."


def about_drops(dropped: Sequence[str], restored: Sequence[str]) -> str:
    """Describe a change in which of a category's scores are dropped."""
    again = f"{named(restored)} {'counts' if len(restored) == 1 else 'count'} again"
    if not dropped:
        return f"{again}, and {'is' if len(restored) == 1 else 'are'} no longer dropped."
    said = f"{named(dropped)} {'is' if len(dropped) == 1 else 'are'} now dropped"
    return f"{said}, and {again}." if restored else f"{said}."
