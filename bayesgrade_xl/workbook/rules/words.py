"""Words in score cells, as a table that the formulas look each text up in."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import Entry, Gradebook, State
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules.words import Words, entries_under
from bayesgrade_xl.workbook.formulas import BLANK, EXCUSED, PENDING, TYPO, tidy
from bayesgrade_xl.workbook.hidden_sheets import Cells
from bayesgrade_xl.workbook.working import Working

RULE = Words
_STATES = {
    State.BLANK: BLANK,
    State.PENDING: PENDING,
    State.EXCUSED: EXCUSED,
    State.NOT_ASSIGNED: EXCUSED,
    State.UNREADABLE: TYPO,
}
PLAIN_NUMBER = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9})?%?")


class WordTable(NamedTuple):
    """Each word, and what it stands for: a number or a state."""

    spellings: Cells
    meanings: Cells
    is_percent: Cells


def word_table(
    working: Working, gradebook: Gradebook, used: Iterable[Sequence[Entry]]
) -> WordTable:
    """Store the policy's words, the layout's, and whatever else the gradebook's cells spell."""
    plan, _, _, tables = working
    layout_words = gradebook.sheets[0].layout.words
    standard = [
        Entry(word, layout_words.get(word, State.UNREADABLE))
        for word in (*plan.policy.words, *layout_words)
    ]
    known: dict[str, Entry] = {}
    for entries in (entries_under(plan.policy, replace(gradebook, entries=tuple(standard))), *used):
        for entry in entries:
            spelling = tidy(entry.text)
            if spelling and not PLAIN_NUMBER.fullmatch(spelling):
                known.setdefault(spelling.lower(), entry)
    meanings = [
        each.amount / (100 if each.is_percent else 1)
        if each.state is State.SCORED
        else _STATES[each.state].strip('"')
        for each in known.values()
    ]
    return WordTable(
        tables.row("Word", list(known)),
        tables.row("Its meaning", meanings),
        tables.row("Is a percentage", [int(each.is_percent) for each in known.values()]),
    )


def refusals(plan: Plan) -> Iterator[Problem]:
    """Find the words that a spreadsheet would hold as numbers."""
    for word in plan.policy.words:
        if any(read_entry(word, mark).state is State.SCORED for mark in ".,"):
            yield Problem(
                plan.policy.place("words", word),
                f"Formulas cannot follow 'words' for '{word}', which a cell holds as a number.",
                "Remove it, or use `grade`, which follows every rule.",
            )
