"""A study's children, occasions and scores, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.errors import BayesgradeError, Place
from bayesgrade_xl.gradebook.model import Sheet, Student
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.growth import GrowthSettings

UNKNOWN = -1
"""Stands for the index of a school, classroom, occasion or measure that the table does not give."""


class StudyError(BayesgradeError):
    """A study cannot be read, or its scale is not identified."""


class ConvergenceError(BayesgradeError):
    """The sampler did not converge within its budget."""


@dataclass(frozen=True, eq=False)
class Study:
    """The arrays list this cohort's children in file order, and then those of earlier cohorts."""

    policy: Policy
    paths: tuple[Path, ...]
    """This cohort's table, then the earlier ones."""
    sheet: Sheet
    """This cohort's table as it was read, from which its copy is made."""
    children: tuple[Student, ...]
    """This cohort only."""
    occasions: tuple[str, ...]
    windows: Floats
    """Occasions by (from, to), in months."""
    measures: tuple[str, ...]
    scores: Floats
    """Children by occasions by measures; NaN where there is none."""
    months: Floats
    """Children by occasions: when each was tested, or NaN."""
    cohort: Ints
    """The index of each child's table in `paths`, which is 0 for this cohort."""
    school: Ints
    """Children by occasions: indexes into `schools`."""
    classroom: Ints
    """Children by occasions: indexes into `classrooms`, or UNKNOWN."""
    supported: Flags
    """Children by occasions: whether they had support since the occasion before."""
    schools: tuple[str, ...]
    classrooms: tuple[tuple[int, int, str], ...]
    """The cohort, school and name of each."""
    notes: tuple[str, ...] = ()
    identity: Mapping[str, int] = field(default_factory=dict)
    """The columns of `sheet` that say who a child is, by the fields of a Student."""

    @property
    def settings(self) -> GrowthSettings:
        return self.policy.growth or GrowthSettings()

    @property
    def title(self) -> str:
        return self.policy.course or self.paths[0].stem

    @property
    def place(self) -> Place:
        """This cohort's table, as the place of a problem with the study as a whole."""
        return self.sheet.grid.whole

    @cached_property
    def scored(self) -> Flags:
        return ~np.isnan(self.scores)

    @cached_property
    def tested(self) -> Flags:
        """Children by occasions: whether they have any score."""
        return np.asarray(self.scored.any(axis=2))

    @cached_property
    def seen(self) -> int:
        """How many occasions have happened, for any cohort."""
        return int(np.flatnonzero(self.tested.any(axis=0)).max(initial=-1)) + 1

    @cached_property
    def latest(self) -> int:
        """This cohort's latest occasion with scores, not counting the one that is forecast."""
        had = self.tested[: len(self.children), :-1].any(axis=0)
        return int(np.flatnonzero(had).max(initial=0))

    @cached_property
    def is_absent(self) -> Flags:
        """This cohort's children who have no scores, or who missed the last two occasions held.

        An occasion that only a few children have sat is still under way, or was meant for them
        alone. So it counts as held only if more than half as many sat it as sat the one before.
        """
        tested, held, before = self.tested[: len(self.children)], [], 0
        for occasion, count in enumerate(tested.sum(axis=0).tolist()):
            if 2 * count > before:
                held.append(occasion)
                before = count
        return np.asarray(~tested[:, min(held[-2:], default=0) :].any(axis=1))

    @cached_property
    def absences(self) -> list[str]:
        """Why each child has no forecast. It is empty for a child who is not absent."""
        said = [""] * len(self.children)
        for child in np.flatnonzero(self.is_absent).tolist():
            sat = np.flatnonzero(self.tested[child])
            said[child] = f"No scores since {self.occasions[sat[-1]]}" if len(sat) else "No scores"
        return said

    @cached_property
    def main_measure(self) -> int:
        """The benchmark's measure, or else the one with most scores at the latest occasion."""
        if self.settings.benchmark:
            return self.measure(self.settings.benchmark.measure)
        counts = self.scored[:, self.seen - 1].sum(axis=0)
        return int((counts >= 0.8 * counts.max()).argmax())

    @cached_property
    def decimals(self) -> list[int]:
        """For each measure, how many decimals it takes to show a quarter of its sd."""
        sds = np.nanstd(self.scores, axis=(0, 1)).clip(1e-5)
        return [int(each) for each in np.ceil(np.log10(4 / sds)).clip(0)]

    @cached_property
    def homes(self) -> list[tuple[str, str]]:
        """The names of each child's latest school and classroom, which may be empty."""
        size = len(self.children)
        rooms = self.classroom[:size].copy()
        fill_from_neighbours(rooms, range(1, len(self.occasions)))
        names = [name for _, _, name in self.classrooms] + [""]
        pairs = zip(self.school[:size, -1].tolist(), rooms[:, -1].tolist(), strict=True)
        return [(self.schools[school], names[room]) for school, room in pairs]

    @cached_property
    def titles(self) -> list[str]:
        """Each measure's name in words, where the policy gives one."""
        stated = self.settings.measures
        return [(name in stated and stated[name].title) or name for name in self.measures]

    @property
    def goal(self) -> float | None:
        """The benchmark's score, on the main measure."""
        return self.settings.benchmark.score if self.settings.benchmark else None

    def measure(self, name: str) -> int:
        """Return the index of a measure that the policy names."""
        return [fold(each) for each in self.measures].index(fold(name))


def fill_from_neighbours(labels: Ints, into: Sequence[int]) -> None:
    """Fill each child's UNKNOWN labels from the occasion before, or else from the one after.

    A label passes between two occasions only if the later of them is listed in `into`.
    """
    steps = [(at - 1, at) for at in into]
    for source, target in [*steps, *(step[::-1] for step in reversed(steps))]:
        unknown = labels[:, target] == UNKNOWN
        labels[unknown, target] = labels[unknown, source]


def column_means(scores: Floats) -> Floats:
    """Return the mean over children, which is NaN where nobody has a score."""
    counts = (~np.isnan(scores)).sum(axis=0)
    return np.asarray(np.nansum(scores, axis=0) / np.where(counts, counts, np.nan))


def pooled_variances(scores: Floats) -> Floats:
    """Return each measure's variance at an occasion, averaged, so that growth is not in it."""
    counts = (~np.isnan(scores)).sum(axis=0)
    variances = np.nansum((scores - column_means(scores)) ** 2, axis=0) / (counts - 1).clip(1)
    return np.asarray(variances.sum(axis=0) / (counts > 1).sum(axis=0).clip(1))
