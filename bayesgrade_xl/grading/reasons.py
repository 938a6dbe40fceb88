"""The record that each rule leaves when it changes a student's grade."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.plan import Plan


class Rule(StrEnum):
    """The rules, in the order in which they apply."""

    WITHDRAWN = "withdrawn"
    EXCUSED = "excused"
    NOT_ASSIGNED = "not_assigned"
    SCORE_CHANGED = "score_changed"
    PENDING = "pending"
    MISSING = "missing"
    TO_COME = "to_come"
    CURVED = "curved"
    LATENESS_FORGIVEN = "lateness_forgiven"
    SLIP_DAYS = "slip_days"
    LATE = "late"
    REPLACED = "replaced"
    DROPPED = "dropped"
    EXTRA_CREDIT = "extra_credit"
    WEIGHTING = "weighting"
    LETTER_CAPPED = "letter_capped"
    OVERRIDDEN = "overridden"
    LETTER_SET = "letter_set"


class Reason(NamedTuple):
    """What one rule did for one student."""

    rule: Rule
    item: int | None = None
    """An index into Plan.items, unless the rule concerns the whole grade."""
    before: float | None = None
    after: float | None = None
    amount: float = 0
    """Days late; or an index into the Plan's items, weightings, letter caps or overrides."""
    note: str = ""
    """The instructor's own words."""


class Change(NamedTuple):
    """What one rule did for the whole class. Arrays are students by items."""

    rule: Rule
    where: Flags
    before: Floats | None = None
    after: Floats | None = None
    amount: Floats | float = 0

    def reasons(self) -> list[tuple[int, Reason]]:
        """Return each student and their reason."""
        students, items = np.nonzero(self.where)
        figures = [
            [None] * len(items)
            if each is None
            else np.broadcast_to(each, self.where.shape)[students, items].tolist()
            for each in (self.before, self.after, self.amount)
        ]
        rows = zip(students.tolist(), items.tolist(), *figures, strict=True)
        return [(student, Reason(self.rule, *details)) for student, *details in rows]


def in_words(reason: Reason, plan: Plan) -> str:
    """Return the reason as a sentence for the student, without the item's name."""
    return f"{_sentence(reason, plan)} {reason.note}".strip()


_FIXED = {
    Rule.WITHDRAWN: "Withdrawn from the course.",
    Rule.EXCUSED: "Excused.",
    Rule.NOT_ASSIGNED: "Not assigned to you.",
    Rule.PENDING: "Handed in, not marked yet.",
    Rule.MISSING: "No score, so counted as 0.",
    Rule.TO_COME: "Still to come, and counted as 0 until it has a score.",
    Rule.LATENESS_FORGIVEN: "Counted as on time.",
    Rule.DROPPED: "Dropped.",
    Rule.EXTRA_CREDIT: "Extra credit.",
}


def _sentence(reason: Reason, plan: Plan) -> str:
    if reason.rule in _FIXED:
        return _FIXED[reason.rule]
    amount = int(reason.amount)
    before, after = (f"{round(each or 0.0, 2):g}" for each in (reason.before, reason.after))
    change = f"to {after}" if reason.before is None else f"from {before} to {after}"
    days = "day" if amount == 1 else "days"
    match reason.rule:
        case Rule.SCORE_CHANGED:
            return f"Changed {change} by your instructor."
        case Rule.CURVED:
            return f"Curved {change}."
        case Rule.SLIP_DAYS:
            return f"Used {amount} slip {days}."
        case Rule.LATE:
            return f"Lowered {change} for {amount} late {days}."
        case Rule.REPLACED:
            return f"Raised {change} by your result on {plan.items[amount].name}."
        case Rule.WEIGHTING:
            return f"The weighting '{plan.weightings[amount].name}' is used, as it is your best."
        case Rule.LETTER_CAPPED:
            cap = plan.letter_caps[amount]
            return (
                f"{plan.subject_of(cap)} is at {before}%, under the minimum of {cap.score:g}%, "
                f"so the letter can be {plan.letters[cap.letter]} at best."
            )
        case Rule.OVERRIDDEN:
            return f"Your instructor set your grade to {after}, with an override in the gradebook."
        case _:
            return f"Your instructor set the letter to {plan.overrides[amount]}."
