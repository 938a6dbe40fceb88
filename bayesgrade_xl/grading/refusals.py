"""Stops a run whose scores do not settle the grades."""

from collections.abc import Iterator

import numpy as np

from bayesgrade_xl.arrays import Flags, States
from bayesgrade_xl.errors import Problem, listed
from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.grading.evaluation import Evaluation
from bayesgrade_xl.grading.score_rules import Work, days_late
from bayesgrade_xl.names import fold
from bayesgrade_xl.plan import Plan

_SUGGEST_A_BLANK = ("blank", "blanks", "empty", "empty cell", "no score")


def not_final(
    plan: Plan, gradebook: Gradebook, states: States, enrolled: Flags
) -> Iterator[Problem]:
    """Find the work that stands in the way of final grades."""
    yield from _unmarked_items(plan, states[enrolled])
    pending = (states == State.PENDING) & enrolled[:, None] & plan.bears_on_grade
    for student, item in np.argwhere(pending).tolist():
        column = plan.items[item].column or 0
        if gradebook.sheets[gradebook.columns[column].sheet].rows[student] < 0:
            problem, fix = "Has no row in this file", "Check the id, or withdraw or excuse them."
        else:
            problem, fix = "Handed in but not marked", "Mark or excuse it."
        place = gradebook.place(student, column)
        yield Problem(place, f"{problem}, so the grades cannot be final.", fix)


def _unmarked_items(plan: Plan, states: States) -> Iterator[Problem]:
    is_unmarked = (states == State.BLANK).any(axis=0) & ~(states == State.SCORED).any(axis=0)
    items = [plan.items[index] for index in np.flatnonzero(is_unmarked & plan.is_owed)]
    items = [item for item in items if not item.is_closed]
    if empty := [item.name for item in items if item.column is not None]:
        yield Problem(
            "",
            f"Nobody has a score on {listed(empty)}, so the grades cannot be final.",
            "Enter the scores. If it was cancelled, list it under 'ignore' in the policy; "
            "if everyone really gets 0, under 'closed'.",
        )
    if absent := [item.name for item in items if item.column is None and item.is_promised]:
        yield Problem(
            plan.policy.place("categories"),
            f"The policy expects {listed(absent)}, which the gradebook lacks, "
            "so the grades cannot be final.",
            "Export the gradebook again. If it was cancelled, take it out of the policy.",
        )


def unordered_slip_days(plan: Plan, work: Work) -> Iterator[Problem]:
    """Find the items whose unknown dates decide which late work a student's slip days cover."""
    if work.lateness is None:
        return
    for number, penalty in enumerate(plan.late_penalties):
        days = days_late(penalty.rule, work.lateness.minutes[:, penalty.items])
        allowance = penalty.rule.slip_days + work.lateness.extra_slip_days
        must_choose = (allowance > 0) & (days.sum(axis=1) > allowance)
        must_choose &= (days > 0).sum(axis=1) > 1
        contested = np.array(penalty.items, dtype=np.intp)[(days[must_choose] > 0).any(axis=0)]
        if names := [plan.items[index].name for index in contested if index in penalty.undated]:
            yield Problem(
                plan.policy.place("late", number),
                "Slip days go to the earliest late work, and the gradebook does not say when "
                f"this was due: {listed(names)}.",
                f'Give the dates in the policy, like due: {{"{names[0]}": 2027-03-15}}.',
            )


def words_for_blanks(plan: Plan, gradebook: Gradebook, work: Work) -> Iterator[Problem]:
    """Find `words` that no cell holds, and that read like a rule for empty cells."""
    policy = plan.policy
    held = {fold(entry.text) for entry in gradebook.entries} if policy.words else set()
    for word, meaning in policy.words.items():
        is_like_a_blank = meaning == "blank" or (
            not isinstance(meaning, str) and not meaning.amount
        )
        would_matter = not is_like_a_blank and bool(work.zeroed.any())
        if fold(word) not in held and (
            fold(word) in _SUGGEST_A_BLANK or (fold(word) == "missing" and would_matter)
        ):
            yield Problem(
                policy.place("words", word),
                f"'words' applies to cells that hold the word '{word}', and none does. "
                "It does not apply to blank cells.",
                "Remove it, or type the word into the cells. "
                "The key 'missing' says when a blank counts as 0.",
            )


def implausible_bonuses(gradebook: Gradebook, evaluation: Evaluation) -> Iterator[Problem]:
    """Find typos on zero-point items, which have no points of their own to be judged by."""
    plan = evaluation.plan
    is_pointless = (plan.points == 0) & plan.bears_on_grade
    if not is_pointless.any():
        return
    limit = 100 * max(plan.policy.score_range[1], 1.5)
    grades = evaluation.belief.traditional.grade
    bonuses = evaluation.marks.earned * is_pointless
    # Early in the term a real bonus can outweigh the little that has been set.
    is_outsized = bonuses.max(axis=1) > 2 * plan.possible.sum()
    for student in np.flatnonzero((grades > limit) & is_outsized).tolist():
        item = int(bonuses[student].argmax())
        yield Problem(
            gradebook.place(student, plan.items[item].column or 0),
            f"A bonus of {bonuses[student, item]:g} lifts the grade to {grades[student]:.0f}%.",
            "Correct it or, if it is meant, widen 'score_range' in the policy.",
        )
