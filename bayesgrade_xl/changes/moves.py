"""Gives each student's move between two gradings, with causes that add up to it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.changes.ledger import Ledger, apportioned, signed
from bayesgrade_xl.changes.model import Cause, Grade, Move
from bayesgrade_xl.changes.steps import Steps
from bayesgrade_xl.errors import BayesgradeError
from bayesgrade_xl.output.basis import Basis
from bayesgrade_xl.output.same_class import Identity, other_names, pair_items
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.rules.letters import as_shown

_SAME_GRADE = 1e-4
_UNKNOWN = "What was kept of the earlier grade does not show the causes."


def moves_between(old: Basis, new: Basis) -> list[Move]:
    """Return each student's move. The two must have the same students, row by row."""
    before, after = (Policy.model_validate(each.policy) for each in (old, new))
    causes = _causes(old, new)
    grades = zip(grades_of(old, after.grade_out_of), grades_of(new), strict=True)
    return [
        _move(then, now, [*own, *_about_letter(old, new, row, before, after)], before, after)
        for row, ((then, now), own) in enumerate(zip(grades, causes, strict=True))
    ]


def grades_of(basis: Basis, out_of: float | None = None) -> list[Grade]:
    """Return the official grades, shown on their own scale or on another."""
    policy = Policy.model_validate(basis.policy)
    values = as_shown(basis.grades, policy.round).tolist()
    shown = as_shown(basis.grades * ((out_of or policy.grade_out_of) / 100), policy.round).tolist()
    return [
        Grade(value, f"{each:.{policy.round}f}", letter)
        if each == each
        else Grade(None, "", letter)
        for value, each, letter in zip(values, shown, basis.letters, strict=True)
    ]


def paired_headings(old: Basis, new: Basis) -> dict[int, int]:
    """Return the new place of each old heading that is still there, under whatever name."""

    def identity(basis: Basis) -> Identity:
        names, ids = [x.name for x in basis.headings], [x.lms_id for x in basis.headings]
        also = other_names(basis.policy.get("same_item", {}))
        return Identity((), 0, names, np.empty((0, len(names))), ids, also)

    return pair_items(identity(old), identity(new))


def _causes(old: Basis, new: Basis) -> list[list[Cause]]:
    """Return the causes unrounded, in the order of their steps."""
    ledger = Ledger(old.grades)
    is_known = np.zeros(len(old.ids), dtype=bool)
    # A policy that an earlier release accepted may be one that today's refuses.
    with suppress(BayesgradeError):
        is_known = _walk(ledger, Steps(old, new, paired_headings(old, new)), old, new)
    changes = (new.grades - old.grades).tolist()
    for row in np.flatnonzero(~is_known | (old.is_overridden & new.is_overridden)).tolist():
        cause = Cause("unknown", None, _UNKNOWN, changes[row])
        if old.is_overridden[row] and new.is_overridden[row]:
            cause = Cause("override", None, "The instructor changed the override.", changes[row])
        ledger.causes[row] = [cause] if abs(changes[row]) > _SAME_GRADE else []
    return ledger.causes


def _walk(ledger: Ledger, steps: Steps, old: Basis, new: Basis) -> Flags:
    """Charge every step, and say for whom the engine still gives both of the stored grades."""

    def only_if(is_overridden: Flags, grades: Floats) -> Floats:
        return np.where(is_overridden, grades, np.nan)

    lifted = "The instructor's override no longer applies, so the scores decide the grade."
    ledger.charge(only_if(old.is_overridden, steps.first), ("override", None, lifted))
    ledger.grades = np.where(old.is_overridden, ledger.grades, steps.first)
    steps.walk(ledger)
    text = "The instructor set the grade with an override, in place of what the scores give."
    ledger.charge(only_if(new.is_overridden, new.grades), ("override", None, text))
    starts_right = old.is_overridden | (np.abs(steps.first - old.grades) < _SAME_GRADE)
    return np.asarray(starts_right & (np.abs(ledger.grades - new.grades) < _SAME_GRADE))


def _about_letter(
    old: Basis, new: Basis, row: int, before: Policy, after: Policy
) -> Iterator[Cause]:
    """Yield what changes a letter and not the figure."""
    yield from _about_terms(*(each.term_letters.get(each.ids[row], {}) for each in (old, new)))
    was, now = old.letter_by[row], new.letter_by[row]
    letter, text = new.letters[row], ""
    if now == "instructor" and old.letters[row] != letter:
        text = f"The instructor set the letter to {letter}."
    elif now == "minimum" and old.letters[row] != letter:
        text = f"A minimum of the course was not reached, so the letter can be {letter} at best."
    elif now == "grade" and was != now:
        what = "The letter that the instructor set" if was == "instructor" else "The letter's cap"
        text = f"{what} no longer applies."
    elif now == "grade" and old.tracks[row] == new.tracks[row]:
        track, grade = new.tracks[row], new.grades[row]
        if _cutoffs(before, track) != _cutoffs(after, track) and grade == grade:
            shown = as_shown(np.array(grade * before.grade_out_of / 100), before.round)
            cutoffs = _cutoffs(before, track)
            earlier = next((x for x, low in cutoffs.items() if shown >= low), [*cutoffs][-1])
            if earlier != letter:
                text = f"The cut-offs changed. This grade now earns {letter}, not {earlier}."
    if text:
        yield Cause("letter", None, text, 0)


def _about_terms(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Cause]:
    for term in {**old, **new}:
        if term not in new:
            text = f"The letter that the instructor set for {term} no longer applies."
            yield Cause("letter", None, text, 0)
        elif new[term] != old.get(term):
            yield Cause(
                "letter", None, f"The instructor set the letter for {term} to {new[term]}.", 0
            )


def _cutoffs(policy: Policy, track: str) -> Mapping[str, float]:
    return (track in policy.tracks and policy.tracks[track].letters) or policy.letters


def _move(then: Grade, now: Grade, causes: Sequence[Cause], old: Policy, new: Policy) -> Move:
    if then.value is None or now.value is None:
        return Move(then, now)
    causes, decimals = list(causes), max(old.round, new.round)
    unit, scale = 10**decimals, new.grade_out_of / 100
    total = round((now.value - then.value) * unit)
    shown = round((float(now.shown) - float(then.shown)) * unit)
    if old.grade_out_of != new.grade_out_of:
        text = f"Grades are now out of {new.grade_out_of:g}, and the earlier one is shown so too."
        causes.append(Cause("policy", None, text, 0))
    rest = total / unit - sum(each.change for each in causes)
    if old.round != new.round and abs(rest) * unit > 0.5:
        text = "The grading policy changed. Grades are rounded to another number of decimals."
        causes.append(Cause("policy", None, text, rest))
    elif (total or shown) and not any(each.change for each in causes):
        causes.append(Cause("unknown", None, "The grade rounds to another figure.", rest))
    values = apportioned([each.change * unit for each in causes], total)
    on_scale = apportioned([each.change * unit * scale for each in causes], shown)
    rounded = sorted(
        zip(causes, values, on_scale, strict=True),
        key=lambda each: (-abs(each[1]), -abs(each[2])),
    )
    causes = [Cause(*x[:3], value / unit, signed(own, decimals)) for x, value, own in rounded]
    return Move(then, now, causes, signed(shown, decimals))
