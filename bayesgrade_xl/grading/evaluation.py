"""Runs the Plan's rules on some work: today's, or any that a feature imagines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.course import Change, Totals, Work
from bayesgrade_xl.course.reasons import Reasons
from bayesgrade_xl.course.rule import Rule, ScoreRule
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules import caps, drops, extra_credit, part_drops, slip_days, weightings
from bayesgrade_xl.rules.average import tally, tally_categories
from bayesgrade_xl.rules.late import LatePenalties
from bayesgrade_xl.rules.letters import letters_of
from bayesgrade_xl.rules.minimums import Minimums, Standing, judge
from bayesgrade_xl.rules.replace import Replacements
from bayesgrade_xl.rules.standing import measure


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
    uncapped: Totals
    """The points of the scores that are kept, before `full_credit` and `at_most`."""

    @cached_property
    def totals(self) -> Totals:
        """Each category's points as they count."""
        return caps.capped(self.plan, self.uncapped)

    @cached_property
    def dropped_parts(self) -> list[part_drops.Drop]:
        """The parts that parents drop, with the percentages that they had."""
        if not self.plan.rule(part_drops.PartDrops):
            return []
        _, totals = tally_categories(self.plan, self.work, self.earned)
        return part_drops.after_drops(self.plan, totals, self.work.locked)[1]

    @cached_property
    def belief(self) -> Belief:
        """The traditional grade, the estimate and their uncertainty."""
        return Belief(self.plan, self.totals, self.work.tracks)

    @cached_property
    def minimums(self) -> Standing:
        """Who is under each minimum. They are for the whole course, so a term has none."""
        plan, work = self.plan, self.work
        rule = plan.rule(Minimums) if plan.term is None else None
        replacements = plan.rule(Replacements)
        standing = judge(rule, plan, work, self.earned, self.totals)
        if not (replacements and standing.is_under.any()):
            return standing
        # Nobody is under a minimum while a stand-in that is still to come could lift them over it.
        hoped = replacements.at_best(plan, work, self.earned)
        if hoped is self.earned:
            return standing
        at_best = judge(rule, plan, work, hoped, caps.capped(plan, tally(plan, work, hoped)[1]))
        return standing._replace(is_under=standing.is_under & at_best.is_under)

    @property
    def letter(self) -> Ints:
        """The official grade's letter, as an index into the letters of the student's track."""
        cap = self.minimums.best_letter_allowed
        return letters_of(self.plan, self.belief.official, self.work.tracks, cap)

    @cached_property
    def terms(self) -> tuple["Evaluation", ...]:
        """The same for each of Plan.terms alone."""
        numbers = range(len(self.plan.terms))
        return tuple(replace(self, plan=self.plan.for_term(number)) for number in numbers)

    def changed_by(self, rule: str) -> Flags:
        """Return the scores that were changed in one way, as `results.json` names it."""
        changed = np.zeros_like(self.kept)
        for _, change in self.changes:
            if change.rule == rule:
                changed |= change.where
        return changed

    def reasons(self) -> Reasons:
        """Yield what the rules did to the scores, and which weighting each student was given."""
        plan = self.plan
        for _, change in self.changes:
            yield from change.reasons()
        yield from drops.reasons(plan, self.work, self.kept)
        yield from part_drops.reasons(plan, self.dropped_parts)
        yield from extra_credit.reasons(plan, self.earned, self.kept)
        yield from caps.reasons(plan, self.uncapped, self.totals)
        if len(plan.weightings) > 1:
            for each in self.terms if len(plan.reported) > 1 else (self,):
                yield from each.weightings_given()

    def weightings_given(self) -> Reasons:
        """Yield the weighting of each student who has a choice, in one term or a course without."""
        belief, tracks, [term] = self.belief, self.work.tracks, self.plan.reported
        is_estimate = belief.official == belief.estimate.grade
        chosen = np.where(is_estimate, belief.estimate.weighting, belief.traditional.weighting)
        for student in np.flatnonzero(~np.isnan(belief.traditional.grade)).tolist():
            if len(choices := self.plan.tracks[tracks[student]].weightings) > 1:
                yield student, weightings.reason(choices[chosen[student]], term.name)


def evaluate(plan: Plan, work: Work) -> Evaluation:
    """Apply every rule, in its order. A score is the same whichever term is being reported."""
    earned, changes = _scores(plan, with_slip_days_spent(plan, work), plan.rules)
    return Evaluation(plan, work, earned, changes, *tally(plan, work, earned))


def with_slip_days_spent(plan: Plan, work: Work) -> Work:
    """Return the work with its slip days placed where they help most, if the policy says so."""
    rule, lateness = plan.rule(LatePenalties), work.lateness
    if not (rule and rule.seeks_the_best and lateness):
        return work
    if lateness.is_settled or lateness.slip_days is not None:
        return work
    replacements, before_drops = plan.rule(Replacements), plan.whole.without_drops()
    apart = {at for at, item in enumerate(plan.items) if item.stands_in}
    apart |= set(replacements.items if replacements else ())

    def grade(tried: Work) -> Floats:
        return evaluate(before_drops, tried).belief.traditional.grade

    earned, _ = _scores(plan, work, plan.rules_before(LatePenalties))
    days = slip_days.best_use(plan.whole, work, earned, rule.penalties, apart, grade)
    return work._replace(lateness=lateness._replace(slip_days=days))


def with_class_figures(plan: Plan, work: Work) -> Work:
    """Return a whole class's work, with the figures that a replacement by standing needs."""
    rule = plan.rule(Replacements)
    if not (rule and (items := rule.compared)):
        return work
    # These are the marks, so one student's lateness or retake cannot move a classmate's standing.
    marks, _ = _scores(plan, work, plan.rules_before(LatePenalties))
    return work._replace(class_figures={at: measure(work, marks, at) for at in items})


def _scores(
    plan: Plan, work: Work, rules: Sequence[Rule]
) -> tuple[Floats, tuple[tuple[ScoreRule, Change], ...]]:
    earned, changes = work.earned, []
    for rule in rules:
        if isinstance(rule, ScoreRule):
            earned, made = rule.apply(plan.whole, work, earned)
            changes += [(rule, change) for change in made]
    return earned, tuple(changes)
