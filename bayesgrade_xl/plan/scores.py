"""Reads the cells of the Plan's items as points, and refuses what cannot be a score."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, States
from bayesgrade_xl.errors import GradebookError, Problem
from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.gradebook.model import Entry
from bayesgrade_xl.gradebook.reading import no_items
from bayesgrade_xl.names import fold
from bayesgrade_xl.plan.model import Plan
from bayesgrade_xl.policy import Policy

_MOST_PROBLEMS = 1000


class Scores(NamedTuple):
    """Students by the Plan's items. Items that have no column yet are blank."""

    earned: Floats
    """Points; 0 wherever the state is not SCORED."""
    states: States
    minutes_late: Floats | None = None


def read_scores(plan: Plan, gradebook: Gradebook) -> Scores:
    """Return the scores, or raise GradebookError naming every cell that is not one."""
    if not plan.items:
        raise no_items(gradebook)
    entries = [*entries_under(plan.policy, gradebook), Entry("", State.BLANK)]
    columns = [item.column for item in plan.items if item.column is not None]
    to_come = ((0, 0), (0, len(plan.items) - len(columns)))
    cells = np.pad(gradebook.cells[:, columns], to_come, constant_values=len(entries) - 1)
    states = np.array([entry.state for entry in entries], dtype=np.int8)[cells]
    earned = np.array([entry.amount for entry in entries], dtype=float)[cells]
    is_percent = np.array([entry.is_percent for entry in entries])[cells]
    if is_percent.any():
        earned = np.where(is_percent, earned * plan.points / 100, earned)

    def problems() -> Iterator[Problem]:
        is_lost = is_percent & (plan.points == 0)
        is_typo = (states == State.SCORED) & out_of_range(plan.policy, earned, plan.points)
        for student, item in np.argwhere((states == State.UNREADABLE) | is_lost | is_typo).tolist():
            place = gradebook.place(student, columns[item])
            text = entries[cells[student, item]].text.strip()[:60]
            if is_typo[student, item]:
                yield Problem(place, *typo(plan.policy, text, plan.items[item].points))
            elif (entry := entries[cells[student, item]]).problem:
                yield Problem(place, entry.problem, entry.fix)
            elif is_lost[student, item]:
                yield Problem(
                    place, f"'{text}' is a share of no points.", "Give the item 'points'."
                )
            else:
                yield Problem(place, f"'{text}' is not a score.", _giving_a_meaning(text))

    if found := list(islice(problems(), _MOST_PROBLEMS)):
        raise GradebookError(found)
    late = gradebook.minutes_late
    return Scores(earned, states, None if late is None else np.pad(late[:, columns], to_come))


def _giving_a_meaning(word: str) -> str:
    """Advise nothing that would cost a student points if it were copied as it stands."""
    if re.fullmatch(r"[A-Fa-f][-+\u2212]?", word):
        return (
            "If it is a letter grade, give each letter its percentage from your scale under "
            "'words' in the policy, or export the scores as points."
        )
    example = f"words: {{{json.dumps(word, ensure_ascii=False)}: pending}}"
    return (
        f"Correct the cell, or give it a meaning in the policy, like {example}. "
        "A word can also mean excused, points or a percentage."
    )


def entries_under(policy: Policy, gradebook: Gradebook) -> list[Entry]:
    """Return the gradebook's entries, with the meanings that the policy gives to words."""
    meanings = {fold(word): meaning for word, meaning in policy.words.items()}

    def meant(entry: Entry) -> Entry:
        meaning = meanings.get(fold(entry.text))
        if meaning is None:
            return entry
        if isinstance(meaning, str):
            return Entry(entry.text, State[meaning.upper().replace(" ", "_")])
        return Entry(entry.text, State.SCORED, *meaning)

    return [meant(entry) for entry in gradebook.entries] if meanings else list(gradebook.entries)


def out_of_range(policy: Policy, earned: Floats, points: Floats) -> Flags:
    """Say which scores lie outside `score_range`. A zero-point item has no upper limit."""
    low, high = policy.score_range
    too_low = earned < np.where((points > 0) | (low >= 0), low * points - 1e-9, -np.inf)
    return too_low | ((points > 0) & (earned > high * points + 1e-9))


def typo(policy: Policy, text: str, points: float) -> tuple[str, str]:
    """Return the problem and the fix for a score that is out of range."""
    low, high = policy.score_range
    return (
        f"{text} out of {points:g} is outside {low * 100:g}% to {high * 100:g}%.",
        "Correct it or, if it is meant, widen 'score_range' in the policy.",
    )
