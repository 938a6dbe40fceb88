"""Lays two gradings' work over one set of columns, so that any plan can be run on a mix of both."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.course import Lateness, Totals, Work
from bayesgrade_xl.course.work import ClassFigures
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.grading.evaluation import Evaluation, evaluate
from bayesgrade_xl.output.basis import LATENESS, Basis
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules.average import tally

_EMPTY: dict[str, Any] = {
    "earned": 0.0,
    "state": np.int8(State.BLANK),
    **dict.fromkeys(("zeroed", "to_come", "locked", "adjusted"), False),
    **dict.fromkeys(LATENESS, 0.0),
    "due_at": np.nan,
}


@dataclass(frozen=True, eq=False)
class Placed:
    """A plan, and the column of Cells that each of its items has."""

    plan: Plan
    columns: Ints
    """An item that is only expected has -1, the spare column, which is always empty."""

    @classmethod
    def of(cls, plan: Plan, places: Ints) -> Self:
        """`places` has the column of each heading that the plan was compiled for."""
        found = [-1 if item.column is None else places[item.column] for item in plan.items]
        return cls(plan, np.array(found, dtype=np.intp))


@dataclass(eq=False)
class Cells:
    """Some students' work. It is changed in place, a step at a time."""

    layers: dict[str, NDArray[Any]]
    """Students by columns, as in Basis.cells."""
    tracks: NDArray[np.str_]
    extra_slip_days: Floats
    class_figures: Mapping[int, ClassFigures]

    @classmethod
    def of(cls, basis: Basis, places: Ints, width: int) -> Self:
        """`places` has the column of each of the basis's headings."""
        layers = {}
        for name, empty in _EMPTY.items():
            if name in basis.cells or name not in LATENESS or "minutes" in basis.cells:
                layers[name] = np.full((len(basis.ids), width + 1), empty)
            if name in basis.cells:
                layers[name][:, places[list(basis.graded)]] = basis.cells[name]
        figures = {int(places[at]): each for at, each in basis.class_figures.items()}
        return cls(layers, np.array(basis.tracks, dtype=str), basis.extra_slip_days, figures)

    def borrow_from(self, other: "Cells") -> None:
        """Take the facts that only the other's policy had a use for.

        A new late rule is then a change of policy, and not of each late score.
        """
        if "minutes" in other.layers and "minutes" not in self.layers:
            self.layers |= {name: other.layers[name].copy() for name in LATENESS}
            self.extra_slip_days = other.extra_slip_days
        elif "minutes" in other.layers:
            is_unknown = np.isnan(self.layers["due_at"])
            for name in ("due_at", "clock_change"):
                self.layers[name][is_unknown] = other.layers[name][is_unknown]
        self.class_figures = {**other.class_figures, **self.class_figures}
        # Release 0.1.0 stored scores in single precision, and the loss is no regrade.
        mine, theirs = self.layers["earned"], other.layers["earned"]
        np.copyto(mine, theirs, where=np.isclose(mine, theirs, rtol=2e-7, atol=0))

    def differs_from(self, other: "Cells") -> Flags:
        """Students by columns: where anything is different."""
        found = np.zeros(self.layers["state"].shape, dtype=bool)
        for name, mine in self.layers.items():
            if name == "due_at":
                found |= (np.abs(mine - other.layers[name]) > 0) & (self.layers["minutes"] > 0)
            else:
                found |= mine != other.layers[name]
        return found

    def take(self, other: "Cells", rows: Ints, columns: Ints | int) -> None:
        """Copy one cell of each of some students."""
        for name, mine in self.layers.items():
            mine[rows, columns] = other.layers[name][rows, columns]

    def clear(self, column: int) -> None:
        """Take an item away from everyone."""
        for name, mine in self.layers.items():
            mine[:, column] = _EMPTY[name]

    def counted(self, column: int) -> Flags:
        """Say for whom an item has a score, or counts as 0."""
        is_scored = self.layers["state"][:, column] == State.SCORED
        return np.asarray(is_scored | self.layers["zeroed"][:, column])

    def evaluate(self, placed: Placed, rows: Ints | None = None) -> Evaluation:
        """Run a plan on everyone's work, or on that of some."""
        chosen = slice(None) if rows is None else rows
        own = {name: each[chosen][:, placed.columns] for name, each in self.layers.items()}
        lateness = None
        if "minutes" in own:
            late: dict[str, Any] = {name: own[name] for name in LATENESS}
            lateness = Lateness(extra_slip_days=self.extra_slip_days[chosen], **late)
        names = np.array([track.name for track in placed.plan.tracks])
        work = Work(
            own["earned"],
            own["state"] == State.SCORED,
            own["zeroed"],
            own["to_come"] & ~own["zeroed"],
            own["to_come"],
            lateness,
            locked=own["locked"] if own["locked"].any() else None,
            class_figures={
                at: self.class_figures.get(column, ClassFigures(0, 0, 0, 0))
                for at, column in enumerate(placed.columns.tolist())
            },
            track=(self.tracks[chosen, None] == names).argmax(axis=1),
        )
        return evaluate(placed.plan, work)


def dropped_in(evaluation: Evaluation) -> Flags:
    """Students by items: the scores that are dropped."""
    return evaluation.work.counted & ~evaluation.kept & (evaluation.plan.scale > 0)


def grades_dropping(evaluation: Evaluation, dropped: Flags) -> Floats:
    """Return the official grades as they would be if these scores were the ones dropped."""
    plan, work = evaluation.plan, evaluation.work
    differs = (dropped & work.counted) != dropped_in(evaluation)
    if not differs.any():
        return evaluation.belief.official
    rest = work._replace(scored=work.scored & ~dropped, zeroed=work.zeroed & ~dropped)
    _, held = tally(plan.without_drops(), rest, evaluation.earned)
    is_held = np.column_stack([differs[:, each].any(axis=1) for each in plan.counting_order])
    pairs = zip(held, evaluation.uncapped, strict=True)
    totals = Totals(*(np.where(is_held, *pair) for pair in pairs))
    return replace(evaluation, uncapped=totals).belief.official
