"""Runs the Plan's rules on some work: today's, or any that a feature imagines."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.course import Change, Totals, Work
from bayesgrade_xl.course.reasons import Reasons
from bayesgrade_xl.course.rule import ScoreRule
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules import drops, extra_credit, weightings
from bayesgrade_xl.rules.average import tally
from bayesgrade_xl.rules.letters import letters_of
from bayesgrade_xl.rules.minimums import Minimums, Standing, judge


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What the rules make of each row of work. The costlier figures wait until they are needed."""

    plan: Plan
    work: Work
    earned: Floats
    """The scores after the rules."""
    changes: tuple[tuple[ScoreRule, Change], ...]
    kept: Flags
    """The scores that are in the grade, after drops."""
    totals: Totals

    @cached_property
    def belief(self) -> Belief:
        """The traditional grade, the estimate and their uncertainty."""
        return Belief(self.plan, self.totals)

    @cached_property
    def minimums(self) -> Standing:
        """Who is under each minimum."""
        return judge(self.plan.rule(Minimums), self.plan, self.work, self.earned, self.totals)

    @property
    def letter(self) -> Ints:
        """The official grade's letter, as an index into Plan.letters."""
        return letters_of(self.plan, self.belief.official, self.minimums.best_letter_allowed)

    def reasons(self) -> Reasons:
        """Yield what the rules did to the scores, and which weighting each student was given."""
        plan, belief = self.plan, self.belief
        for _, change in self.changes:
            yield from change.reasons()
        yield from drops.reasons(plan, self.work, self.kept)
        yield from extra_credit.reasons(plan, self.earned, self.kept)
        if len(plan.weightings) > 1:
            is_estimate = belief.official == belief.estimate.grade
            chosen = np.where(is_estimate, belief.estimate.weighting, belief.traditional.weighting)
            for student in np.flatnonzero(~np.isnan(belief.traditional.grade)).tolist():
                yield student, weightings.reason(plan.weightings[chosen[student]])


def evaluate(plan: Plan, work: Work) -> Evaluation:
    """Apply every rule, in its order."""
    earned, changes = work.earned, []
    for rule in plan.rules:
        if isinstance(rule, ScoreRule):
            earned, made = rule.apply(plan, work, earned)
            changes += [(rule, change) for change in made]
    return Evaluation(plan, work, earned, tuple(changes), *tally(plan, earned, work.counted))
