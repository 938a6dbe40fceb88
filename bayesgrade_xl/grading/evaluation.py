"""Runs the Plan's rules on some work: today's, or any that a feature imagines."""

from functools import cached_property

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.grading import letters
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.grading.score_rules import Work, apply_score_rules
from bayesgrade_xl.grading.tally import tally
from bayesgrade_xl.plan import Plan


class Evaluation:
    """What the rules make of each row of work. The costlier figures wait until they are needed."""

    def __init__(self, plan: Plan, work: Work) -> None:
        self.plan, self.work = plan, work
        self.marks = apply_score_rules(plan, work)
        self.kept, self.totals = tally(plan, self.marks.earned, self.marks.counted)

    @cached_property
    def belief(self) -> Belief:
        """The traditional grade, the estimate and their uncertainty."""
        return Belief(self.plan, self.totals)

    @cached_property
    def minimums(self) -> tuple[Flags, Floats]:
        """Who is under each of the Plan's minimums, and with what percentage."""
        is_judged = self.marks.counted & ~self.work.to_come
        return letters.under_minimums(self.plan, self.marks.earned, is_judged, self.totals)

    @cached_property
    def best_letter_allowed(self) -> Ints:
        """An index into Plan.letters; 0 unless a minimum caps the letter."""
        if not self.plan.letter_caps:
            return np.zeros(len(self.kept), dtype=np.intp)
        return letters.best_letters_allowed(self.plan, self.minimums[0])

    @property
    def letter(self) -> Ints:
        """The official grade's letter, as an index into Plan.letters."""
        return letters.letters_of(self.plan, self.belief.official, self.best_letter_allowed)


def evaluate(plan: Plan, work: Work) -> Evaluation:
    """Apply every rule, in its order."""
    return Evaluation(plan, work)
