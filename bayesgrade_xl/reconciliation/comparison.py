"""Compares the traditional grade with the totals that the LMS put in its export."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.course import Scores, Work
from bayesgrade_xl.errors import counted
from bayesgrade_xl.gradebook import State, Student
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.grading.evaluation import evaluate
from bayesgrade_xl.lms import find_totals
from bayesgrade_xl.lms.columns import positions_in
from bayesgrade_xl.lms.totals import LmsTotals

MOST_IN_NOTICES = 5


class Difference(NamedTuple):
    """A student whose traditional grade is not the LMS's total, and why."""

    student: Student
    ours: float
    theirs: float
    causes: tuple[str, ...]

    def __str__(self) -> str:
        who = self.student
        name = who.id if who.name in ("", who.id) else f"{who.name} ({who.id})"
        return f"{name}: {' '.join(self.causes)}"


class Reconciliation:
    """The comparison for one class. Each part is worked out when it is first asked for."""

    def __init__(self, results: Results, totals: LmsTotals) -> None:
        self.results, self.totals = results, totals
        self.current, self.final = totals.read(totals.course)
        self.compared: Flags = results.enrolled & ~(np.isnan(self.current) & np.isnan(self.final))
        self._recounts: dict[bool, Belief] = {}

    @cached_property
    def in_points(self) -> bool:
        """Whether the LMS's total is a sum of points, which only some exports say."""
        if not self.totals.course.may_be_points:
            return False
        belief = self.recount(False)
        as_points, as_percent = (
            np.nansum(np.abs(ours - self.current))
            for ours in (belief.totals.earned.sum(axis=1), belief.traditional.grade)
        )
        return bool(as_points < as_percent)

    def figure(self, belief: Belief) -> Floats:
        """Return our figure that stands for the same thing as the LMS's total."""
        return belief.totals.earned.sum(axis=1) if self.in_points else belief.traditional.grade

    @cached_property
    def scores(self) -> Scores:
        """The scores as the LMS has them: without what other files add, or is still to come."""
        gradebook, scores = self.results.gradebook, self.results.scores
        positions, lacking = (
            positions_in(gradebook, self.totals.sheet),
            self.totals.lacking(gradebook),
        )
        states = scores.states.copy()
        for index, item in enumerate(self.results.plan.items):
            if item.column is None or item.column not in positions:
                states[:, index] = State.NOT_ASSIGNED
            else:
                states[lacking[:, item.column], index] = State.BLANK
        return Scores(scores.earned * (states == State.SCORED), states)

    def recount(self, blanks_count: bool) -> Belief:
        """Grade the scores as the file has them, with no rule that changes a score."""
        if blanks_count not in self._recounts:
            plan, scores = self.results.plan, self.scores
            counts = scores.states <= (State.PENDING if blanks_count else State.SCORED)
            work = Work.finished(scores.earned, counts)
            self._recounts[blanks_count] = evaluate(plan.counting_only(), work).belief
        return self._recounts[blanks_count]

    @cached_property
    def differing(self) -> Ints:
        """The students whose grade is none of the LMS's totals, the largest gap first."""
        ours = self.figure(self.results.belief)
        agrees = self._agrees(ours, self.current, self.totals.course.current)
        agrees |= self._agrees(ours, self.final, self.totals.course.final)
        students = np.flatnonzero(self.compared & ~agrees)
        gaps = np.fmin(np.abs(ours - self.current), np.abs(ours - self.final))[students]
        return students[np.argsort(-np.nan_to_num(gaps, nan=np.inf), kind="stable")]

    @cached_property
    def fitting(self) -> Flags:
        """The students whose totals the policy gives, when blanks are treated as the LMS does."""
        course = self.totals.course
        without, with_zeros = (self.figure(self.recount(way)) for way in (False, True))
        if not self.totals.titles:
            agrees = self.totals.agree(without, self.current)
            return self.compared & (agrees | self.totals.agree(with_zeros, self.current))
        fits = self.totals.agree(without, self.current) | (course.current is None)
        fits &= self.totals.agree(with_zeros, self.final) | np.isnan(self.final).all()
        return self.compared & fits

    @property
    def all_agree(self) -> bool:
        """Whether every student's traditional grade is one of the LMS's totals."""
        return not len(self.differing)

    @property
    def summary(self) -> str:
        """Say for how many students the grades agree."""
        total, lms = int(self.compared.sum()), self.totals.lms
        text = f"The traditional grade matches {lms} for {total - len(self.differing):,} of "
        text += f"{counted(total, 'student')}."
        if self.all_agree:
            return text
        if misfits := int((~self.fitting[self.differing]).sum()):
            return (
                f"{text} For {misfits:,}, the policy's items, drops or weights are not {lms}'s. "
                "`bayesgrade init` drafts a policy from the export."
            )
        return f"{text} The others differ only through blanks, adjustments or the policy's rules."

    def differences(self, most: int | None = None) -> list[Difference]:
        """Explain each difference, or the `most` largest."""
        if self.all_agree:
            return []
        from bayesgrade_xl.reconciliation.differences import Explainer

        return list(map(Explainer(self).explain, self.differing[:most].tolist()))

    @cached_property
    def notices(self) -> tuple[str, ...]:
        """The summary and the largest differences; nothing if there are none."""
        if self.all_agree:
            return ()
        notices = [self.summary, *map(str, self.differences(MOST_IN_NOTICES))]
        if (more := len(self.differing) - MOST_IN_NOTICES) > 0:
            notices.append(f"`bayesgrade check` explains the other {counted(more, 'difference')}.")
        return tuple(notices)

    def _agrees(self, ours: Floats, theirs: Floats, column: int | None) -> Flags:
        return self.totals.agree(ours, theirs) & (column is not None)


def reconcile(results: Results) -> Reconciliation | None:
    """Compare a graded class with its LMS. Return None if the export shows no course totals."""
    totals = find_totals(results.gradebook)
    reconciliation = None if totals is None else Reconciliation(results, totals)
    return reconciliation if reconciliation and reconciliation.compared.any() else None
