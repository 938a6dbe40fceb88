"""Everything that is known about a graded class."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints, States
from bayesgrade_xl.errors import listed
from bayesgrade_xl.gradebook import Gradebook, State, Student
from bayesgrade_xl.grading import letters
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.grading.outlook import Forecast
from bayesgrade_xl.grading.reasons import Change, Reason, Rule
from bayesgrade_xl.grading.running import Running, running_grades
from bayesgrade_xl.grading.score_rules import Marks, Work
from bayesgrade_xl.plan import Plan, Scores
from bayesgrade_xl.plan.decisions import Decision


@dataclass(frozen=True, eq=False)
class Results:
    """A graded class. Arrays have a row for each student, in the gradebook's order.

    Grades are on the 0-100 scale, and NaN for a student who has none.
    """

    plan: Plan
    gradebook: Gradebook
    scores: Scores
    """As they are in the gradebook."""
    decisions: tuple[Decision, ...]
    final: bool
    enrolled: Flags
    states: States
    """After the decisions."""
    work: Work
    marks: Marks
    kept: Flags
    """The scores that are in the grade, after drops."""
    belief: Belief
    forecast: Forecast | None = None
    notices: tuple[str, ...] = ()
    """Warnings that later stages add."""
    adjustments_file: Path | None = None

    @property
    def students(self) -> tuple[Student, ...]:
        """The students."""
        return self.gradebook.students

    @cached_property
    def traditional(self) -> Floats:
        """The ordinary weighted average, as shown."""
        return self.as_shown(self.belief.traditional.grade)

    @cached_property
    def estimate(self) -> Floats:
        """The Bayesian estimate, as shown."""
        return self.as_shown(self.belief.estimate.grade)

    @cached_property
    def official(self) -> Floats:
        """The student's grade, as shown."""
        return self.as_shown(self.belief.official)

    @cached_property
    def letter(self) -> list[str | None]:
        """The estimate's letter."""
        return self.letters_of(self.estimate)

    @cached_property
    def traditional_letter(self) -> list[str | None]:
        """The traditional grade's letter."""
        return self.letters_of(self.traditional)

    @cached_property
    def official_letter(self) -> list[str | None]:
        """The student's letter, with any override."""
        official = self.letters_of(self.official)
        for each in self.decisions:
            if each.kind == "letter" and self.enrolled[each.student]:
                official[each.student] = self.plan.overrides[int(each.amount)]
        return official

    @cached_property
    def letter_probabilities(self) -> Floats:
        """Students by Plan.letters: where the ability shown so far lies."""
        return letters.capped_chances(
            self.belief.spread.letter_probabilities, self.best_letter_allowed
        )

    @cached_property
    def best_letter_allowed(self) -> Ints:
        """An index into Plan.letters; 0 unless a minimum caps the letter."""
        return letters.best_letters_allowed(self.plan, self._minimums[0])

    @cached_property
    def running(self) -> Running:
        """The grade after each score."""
        return running_grades(self.plan, self.marks.earned, self.kept, self.belief.totals)

    @cached_property
    def outstanding(self) -> Flags:
        """Students by items: graded work that is unmarked, or blank and not counted yet."""
        pending = (self.states == State.PENDING) & self.enrolled[:, None]
        return (pending | self.work.waiting) & ~self.marks.counted & (self.plan.scale > 0)  # type: ignore[no-any-return]

    @cached_property
    def open_items(self) -> tuple[int, ...]:
        """The gradebook's items on which somebody's work is outstanding."""
        return tuple(np.flatnonzero(self.outstanding.any(axis=0) & self.plan.has_column).tolist())

    @property
    def provisional(self) -> bool:
        """Whether any item is still open, or still to come."""
        return bool(self.open_items) or not (self.final or self.plan.has_column.all())

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the instructor should know before trusting the grades."""
        names = [self.plan.items[index].name for index in self.open_items]
        still_open = (
            f"The grades are provisional. Blanks do not count yet in: {listed(names, 100)}."
        )
        return (
            *self.gradebook.warnings,
            *self.plan.warnings,
            *self._implausible(),
            *self.notices,
            *(self.forecast.warnings if self.forecast else ()),
            *([still_open] if names else []),
        )

    @cached_property
    def reasons(self) -> list[list[Reason]]:
        """For each student, what each rule did to their grade."""
        reasons: list[list[Reason]] = [[] for _ in self.students]
        for student, reason in (*self._before_counting(), *self._in_counting(), *self._on_grade()):
            if self.enrolled[student] or reason.rule is Rule.WITHDRAWN:
                reasons[student].append(reason)
        return reasons

    def as_shown(self, grades: Floats) -> Floats:
        """Round half up to the policy's decimals."""
        return letters.as_shown(grades, self.plan.policy.round)

    def letters_of(self, grades: Floats) -> list[str | None]:
        """Return the letter for a grade of each student, under their cap."""
        names = (*self.plan.letters, None)
        return [
            names[index]
            for index in letters.letters_of(self.plan, grades, self.best_letter_allowed).tolist()
        ]

    def _implausible(self) -> Iterator[str]:
        """A typo on a zero-point item has no points to be judged by, but shows in the grade."""
        limit = 100 * max(self.plan.policy.score_range[1], 1.5)
        if names := [self.students[at].id for at in np.flatnonzero(self.traditional > limit)]:
            yield f"Look for a typo in the extra credit: {listed(names)} scored over {limit:g}."

    @cached_property
    def _minimums(self) -> tuple[Flags, Floats]:
        return letters.under_minimums(
            self.plan, self.marks.earned, self.marks.counted, self.belief.totals
        )

    def _before_counting(self) -> Iterator[tuple[int, Reason]]:
        as_read = self.states == self.scores.states
        for student, kind, item, amount, note in self.decisions:
            if kind == "withdrawn":
                yield student, Reason(Rule.WITHDRAWN, note=note)
            elif kind == "excuse":
                as_read[student, item] = False
                yield student, Reason(Rule.EXCUSED, item, note=note)
            elif kind == "score":
                before = (
                    float(self.scores.earned[student, item]) if as_read[student, item] else None
                )
                yield student, Reason(Rule.SCORE_CHANGED, item, before, amount, note=note)
            elif kind == "on_time":
                yield student, Reason(Rule.LATENESS_FORGIVEN, item, note=note)
        for rule in (Rule.EXCUSED, Rule.NOT_ASSIGNED, Rule.PENDING):
            yield from Change(rule, as_read & (self.states == State[rule.name])).reasons()

    def _in_counting(self) -> Iterator[tuple[int, Reason]]:
        for change in self.marks.changes:
            yield from change.reasons()
        is_bonus = self.kept & (self.plan.possible == 0) & (self.marks.earned > 0)
        yield from Change(Rule.EXTRA_CREDIT, is_bonus).reasons()

    def _on_grade(self) -> Iterator[tuple[int, Reason]]:
        if len(self.plan.weightings) > 1:
            uses_estimate = self.belief.official == self.belief.estimate.grade
            chosen = np.where(
                uses_estimate, self.belief.estimate.weighting, self.belief.traditional.weighting
            )
            for student in np.flatnonzero(~np.isnan(self.official)).tolist():
                yield student, Reason(Rule.WEIGHTING, amount=int(chosen[student]))
        is_under, percent = self._minimums
        for student, cap in np.argwhere(is_under).tolist():
            yield (
                student,
                Reason(Rule.LETTER_CAPPED, before=float(percent[student, cap]), amount=cap),
            )
        for student, kind, _, amount, note in self.decisions:
            if kind == "letter":
                yield student, Reason(Rule.LETTER_SET, amount=amount, note=note)
