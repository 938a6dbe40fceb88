"""Recovers a basis from what release 0.1.0 stored: a policy's text, and the scores as counted."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.changes.cells import Cells, Placed
from bayesgrade_xl.changes.moves import paired_headings
from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.course.rule import ScoreRule
from bayesgrade_xl.errors import BayesgradeError
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.output.basis import Basis, Heading, stored_policy
from bayesgrade_xl.output.outbox import EXCUSED
from bayesgrade_xl.policy import Policy, parse_policy
from bayesgrade_xl.rules.letters import as_shown


class Remains(NamedTuple):
    """What is known of a grading that stored no basis."""

    policy_text: str
    ids: Sequence[str]
    grades: Floats
    """Rounded."""
    letters: Sequence[str | None]
    items: Sequence[str]
    scores: Floats
    """Students by items, as in an Outbox."""
    same_item: Mapping[str, Sequence[str]] = {}
    """The names that items have had since."""


def recovered(remains: Remains, *witnesses: Sequence[Heading]) -> Basis:
    """Return the basis, with each item's points from the first of the witnesses that has it.

    Nothing is taken on trust: causes are given only where the engine arrives at the stored grade.
    """
    policy = Policy()
    with suppress(BayesgradeError):
        policy = parse_policy(remains.policy_text)
    size, scores = len(remains.ids), remains.scores
    # The scores were stored in single precision, in which 8.1 is 8.1000004.
    earned = np.where(np.isfinite(scores), scores, 0).astype(np.float32).astype(str).astype(float)
    choices = [scores == EXCUSED, np.isnan(scores)], [State.EXCUSED, State.BLANK]
    basis = Basis(
        policy={"official": "bayes", **stored_policy(policy), "same_item": remains.same_item},
        headings=[Heading(name=name, heading=name) for name in remains.items],
        graded=list(range(len(remains.items))),
        cells={
            "earned": earned,
            "state": np.select(*choices, State.SCORED).astype(np.int8),
            "zeroed": np.zeros(scores.shape, dtype=bool),
        },
        ids=remains.ids,
        grades=remains.grades,
        letters=remains.letters,
        letter_by=["grade"] * size,
        is_overridden=np.zeros(size, dtype=bool),
        tracks=[""] * size,
        extra_slip_days=np.zeros(size),
    )
    basis = _with_headings(basis, witnesses)
    with suppress(BayesgradeError):
        plan = basis.plan()
        places = np.arange(len(basis.headings))
        cells = Cells.of(basis, places, len(places))
        exact = cells.evaluate(Placed.of(plan.counting_only(), places)).belief.official
        agrees = np.abs(as_shown(exact, policy.round) - remains.grades) < 1e-9
        update = {
            "grades": np.where(agrees, exact, remains.grades),
            "is_after_rules": any(isinstance(rule, ScoreRule) for rule in plan.rules),
        }
        basis = basis.model_copy(update=update)
    return basis


def recovered_beside(remains: Remains, new: Basis) -> Basis:
    """Return the basis of a round of mail, which kept no points and no ids of items.

    Today's basis stands in for them. It must have the same students, row by row.
    """
    old = recovered(remains, new.headings)
    if renamed := _renamed(old, new):
        old = recovered(remains._replace(same_item=renamed), new.headings)
    return _with_blanks_guessed(old, new)


def _renamed(old: Basis, new: Basis) -> dict[str, list[str]]:
    """Pair each item that has gone with a new one that has most of its scores."""
    pairs, found = paired_headings(old, new), {}
    free = [at for at, heading in enumerate(new.graded) if heading not in pairs.values()]
    for at, heading in enumerate(old.graded):
        if heading not in pairs and free:
            scores = old.cells["earned"][:, [at]]
            agreeing = ((new.cells["earned"][:, free] == scores) & (scores != 0)).sum(axis=0)
            if 2 * agreeing.max() > np.count_nonzero(scores):
                other = new.graded[free.pop(int(agreeing.argmax()))]
                found[old.headings[heading].name] = [new.headings[other].name]
    return found


def _with_blanks_guessed(old: Basis, new: Basis) -> Basis:
    """Take each 0 for a blank, unless it is a score of 0 today, as the record has both as 0."""
    pairs = paired_headings(old, new)
    places = {heading: at for at, heading in enumerate(new.graded)}
    is_zero = (old.cells["state"] == State.SCORED) & (old.cells["earned"] == 0)
    still_zero = (new.cells["state"] == State.SCORED) & (new.cells["earned"] == 0)
    for at, heading in enumerate(old.graded):
        if (now := places.get(pairs.get(heading, -1))) is not None:
            is_zero[:, at] &= ~still_zero[:, now]
    return with_blanks(old, is_zero)


def with_blanks(basis: Basis, zeroed: Flags) -> Basis:
    """Return the basis with some cells as blanks that count."""
    state = np.where(zeroed, np.int8(State.BLANK), basis.cells["state"])
    return basis.model_copy(update={"cells": {**basis.cells, "state": state, "zeroed": zeroed}})


def _with_headings(basis: Basis, witnesses: Sequence[Sequence[Heading]]) -> Basis:
    """Leave out the items that had no score and that no witness knows: they were only expected."""
    found: dict[int, Heading] = {}
    for headings in reversed(witnesses):
        pairs = paired_headings(basis, basis.model_copy(update={"headings": headings}))
        found |= {at: headings[other] for at, other in pairs.items()}
    has_scores = (basis.cells["state"] == State.SCORED).any(axis=0)
    kept = [at for at in basis.graded if at in found or has_scores[at]]
    described = [
        found.get(at, basis.headings[at]).model_copy(
            update={"name": basis.headings[at].name, "has_lateness": True}
        )
        for at in kept
    ]
    # The policy may name columns that it then ignores.
    others = [each for each in witnesses[0] if each not in found.values()] if witnesses else []
    ignored = Finder([each.column(0) for each in others])
    named = {at for name in basis.policy.get("ignore", ()) for at in ignored.matching(name)}
    update = {
        "headings": [*described, *(others[at] for at in sorted(named))],
        "graded": list(range(len(kept))),
        "cells": {name: each[:, kept] for name, each in basis.cells.items()},
    }
    return basis.model_copy(update=update)
