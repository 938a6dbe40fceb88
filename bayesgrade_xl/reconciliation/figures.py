"""Sets our traditional grades beside the LMS's totals, and recounts them as the LMS would."""

from functools import cached_property

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.course import Scores, Work
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.grading.evaluation import evaluate
from bayesgrade_xl.lms.columns import positions_in
from bayesgrade_xl.lms.totals import LmsTotals


class Figures:
    """Our grades and the LMS's totals for one class. Each is worked out when first asked for."""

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
        """The scores as the LMS has them, without other files' scores or items still to come."""
        gradebook, scores = self.results.gradebook, self.results.scores
        positions = positions_in(gradebook, self.totals.sheet)
        lacking = self.totals.lacking(gradebook)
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
        ours, course = self.figure(self.results.belief), self.totals.course
        agrees = self.totals.agree(ours, self.current) & (course.current is not None)
        agrees |= self.totals.agree(ours, self.final) & (course.final is not None)
        students = np.flatnonzero(self.compared & ~agrees)
        gaps = np.fmin(np.abs(ours - self.current), np.abs(ours - self.final))[students]
        return students[np.argsort(-np.nan_to_num(gaps, nan=np.inf), kind="stable")]

    @cached_property
    def fitting(self) -> Flags:
        """The students whose totals the policy gives, when blanks are treated as the LMS does."""
        course = self.totals.course
        without, with_zeros = (self.figure(self.recount(each)) for each in (False, True))
        if not self.totals.titles:
            agrees = self.totals.agree(without, self.current)
            return self.compared & (agrees | self.totals.agree(with_zeros, self.current))
        fits = self.totals.agree(without, self.current) | (course.current is None)
        fits &= self.totals.agree(with_zeros, self.final) | np.isnan(self.final).all()
        return self.compared & fits
