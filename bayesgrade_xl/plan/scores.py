"""Reads the cells of the Plan's items as points, and refuses what cannot be a score."""

import json
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from bayesgrade_xl.course import Scores
from bayesgrade_xl.errors import GradebookError, Problem
from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.gradebook.model import Entry
from bayesgrade_xl.gradebook.reading import no_items
from bayesgrade_xl.plan.model import Plan
from bayesgrade_xl.rules.score_range import out_of_range, typo
from bayesgrade_xl.rules.words import entries_under

_MOST_PROBLEMS = 1000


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
