"""Reads each score cell as points, or as a word for its state."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.gradebook.model import Companions, Entry
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules.words import entries_under
from bayesgrade_xl.workbook.formulas import (
    Cells,
    Steps,
    Tables,
    cases,
    position,
    tidied,
    tidy,
)
from bayesgrade_xl.workbook.policy_sheet import SMALL_NUMBERS, Settings
from bayesgrade_xl.workbook.roster import Roster

BLANK, PENDING, EXCUSED, TYPO = '"blank"', '"pending"', '"excused"', '"typo"'
_UNCLEAR = '"unclear"'
"""A number such as 0.8, in a program that cannot see whether it was typed as 80%."""

_STATES = {
    State.BLANK: BLANK,
    State.PENDING: PENDING,
    State.EXCUSED: EXCUSED,
    State.NOT_ASSIGNED: EXCUSED,
    State.UNREADABLE: TYPO,
}
_PLAIN_NUMBER = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9})?%?")
_LONGEST_NUMBER = 20


class Scores(NamedTuple):
    """A student's cells, as the working sheet reads them."""

    of_items: dict[int, str]
    """For each of the Plan's items: points, or BLANK, PENDING, EXCUSED or TYPO."""
    typo: str
    """What is wrong with the first cell that is not a score, or an empty text."""
    section: str | None
    needs_formats: str
    """True if a column mixes points and percentages, and this program cannot tell them apart."""


class _Words(NamedTuple):
    spellings: Cells
    meanings: Cells
    is_percent: Cells


def read_scores(
    steps: Steps,
    tables: Tables,
    plan: Plan,
    settings: Settings,
    roster: Roster,
    gradebook: Gradebook,
) -> Scores:
    """Add the steps that read a student's row. The gradebook supplies its own odd spellings."""
    columns = {at: item.column for at, item in enumerate(plan.items) if item.column is not None}
    entries = entries_under(plan.policy, gradebook)
    used = {
        at: [entries[code] for code in np.unique(gradebook.cells[:, column]).tolist()]
        for at, column in columns.items()
    }
    words = _words(tables, plan, gradebook, used.values())
    reader = _Reader(steps, tables, roster, words, settings)
    readings = [
        reader.reading(
            plan.items[at].name, gradebook.columns[column].position, settings.points[at], used[at]
        )
        for at, column in columns.items()
    ]
    scores = steps.steps("Score", readings)
    names = tables.row("Item", [plan.items[at].name for at in columns])
    first = _first_typo(steps, tables, settings, scores, [settings.points[at] for at in columns])
    why = cases(
        (f"ISNUMBER(INDEX({scores},{first}))", '": outside the range of scores."'),
        (
            f"INDEX({scores},{first})={_UNCLEAR}",
            f'": points or %? See {SMALL_NUMBERS} in the policy."',
        ),
        otherwise='": not a score."',
    )
    section = roster.sheet.layout.identity.get("section")
    return Scores(
        dict.fromkeys(range(len(plan.items)), BLANK) | dict(zip(columns, scores.each, strict=True)),
        steps.step("Typo", f'IF({first}=0,"",INDEX({names},{first})&{why})'),
        None
        if section is None
        else steps.step("Section", f'IFERROR(LEFT({tidied(roster.cell(section))},100),"")'),
        f"NOT({reader.sees_formats})" if reader.has_mixed_column else "FALSE",
    )


class _Reader:
    def __init__(
        self, steps: Steps, tables: Tables, roster: Roster, words: _Words, settings: Settings
    ) -> None:
        self._steps, self._roster, self._words = steps, roster, words
        self._places = tables.row("Places in a text", range(2, _LONGEST_NUMBER + 1))
        self._mark = tables.formula("Decimal mark here", "MID(1/2,2,1)")
        sample = tables.row("A percentage", [0.5], "0%").each[0]
        self.sees_formats = tables.formula("Sees formats", f"IFERROR({_is_percent(sample)},FALSE)")
        self.has_mixed_column = False
        self._unclear_up_to = tables.formula(
            "Numbers up to this may be percentages",
            f'IF(OR({self.sees_formats},{settings.small_numbers}="points"),0,'
            f"{settings.score_range[1]})",
        )

    def reading(self, name: str, at: int, points: str, entries: Sequence[Entry]) -> str:
        """Add the steps that read one cell, and return the formula of its score."""
        cell, words = self._roster.cell(at), self._words
        companions = self._roster.sheet.layout.companions.get(at, Companions())
        typed = self._steps.step(
            f"{name}: typed", f'IF(ISNUMBER({cell}),{cell},IFERROR({tidied(cell)},"#"))'
        )
        word = position(typed, words.spellings)
        amount = self._steps.step(f"{name}: meant", self._amount(typed, word, companions))
        # 80% is stored as 0.8, and only its format tells. Failing that, go by the column's habit.
        habits = {"%" in entry.text for entry in entries if _PLAIN_NUMBER.fullmatch(entry.text)}
        self.has_mixed_column |= len(habits) > 1
        by_format = f"IF({self.sees_formats},{_is_percent(cell)},{str(habits == {True}).upper()})"
        by_text = f'IFERROR(INDEX({words.is_percent},{word})=1,RIGHT({typed})="%")'
        is_share, bare = f"IF(ISNUMBER({typed}),{by_format},{by_text})", amount
        if companions.in_percent:  # so are its bare numbers, but not what a word stands for
            bare = f"IF(ISNUMBER({word}),{amount},{amount}*{points}/100)"
        # A text is larger than any number, so only a cell that holds a number can be unclear.
        is_unclear = f"AND({typed}>0,{typed}<={self._unclear_up_to},{points}>0,{points}<>1)"
        return cases(
            (f"ISTEXT({amount})", amount),
            *([] if habits == {True} else [(is_unclear, _UNCLEAR)]),
            (is_share, f"IF({points}>0,{amount}*{points},{TYPO})"),
            otherwise=bare,
        )

    def _amount(self, typed: str, word: str, companions: Companions) -> str:
        """Return a number, with percentages as fractions, or a state."""
        words, roster = self._words, self._roster
        overrules = []
        if companions.exempt is not None:
            flag = position(tidied(roster.cell(companions.exempt)), words.spellings)
            overrules = [(f"IFERROR(INDEX({words.meanings},{flag})={EXCUSED},FALSE)", EXCUSED)]
        blank = BLANK
        if companions.handed_in is not None:
            blank = f'IF(TRIM({roster.cell(companions.handed_in)})="",{BLANK},{PENDING})'
        return cases(
            *overrules,
            (f"ISNUMBER({typed})", typed),
            (f'{typed}=""', blank),
            otherwise=f"IFERROR(INDEX({words.meanings},{word}),{self._number_in(typed)})",
        )

    def _number_in(self, text: str) -> str:
        """VALUE alone would also take 8/10 for a date, and 1,234 can be read two ways."""
        padded = f'{text}&REPT("0",{_LONGEST_NUMBER})'
        strange = f'ISERROR(FIND(MID({padded},{self._places},1),"0123456789.,%"))'
        is_plain = (
            f'AND(LEN({text})<={_LONGEST_NUMBER},ISNUMBER(FIND(LEFT({text}),"0123456789.,-")),'
            f'SUMPRODUCT(1*{strange})=0,ISERROR(SEARCH(",???",{text})),'
            f'LEN({text})-LEN(SUBSTITUTE(SUBSTITUTE({text},",",""),".",""))<2)'
        )
        value = f'VALUE(SUBSTITUTE(SUBSTITUTE({text},",","."),".",{self._mark}))'
        return f"IF({is_plain},IFERROR({value},{TYPO}),{TYPO})"


def _is_percent(cell: str) -> str:
    return f'LEFT(CELL("format",{cell}))="P"'


def _words(
    tables: Tables, plan: Plan, gradebook: Gradebook, used: Iterable[Sequence[Entry]]
) -> _Words:
    """Store the policy's words, the layout's, and whatever else the gradebook's cells spell."""
    layout_words = gradebook.sheets[0].layout.words
    standard = [
        Entry(word, layout_words.get(word, State.UNREADABLE))
        for word in (*plan.policy.words, *layout_words)
    ]
    known: dict[str, Entry] = {}
    for entries in (entries_under(plan.policy, replace(gradebook, entries=tuple(standard))), *used):
        for entry in entries:
            spelling = tidy(entry.text)
            if spelling and not _PLAIN_NUMBER.fullmatch(spelling):
                known.setdefault(spelling.lower(), entry)
    meanings = [
        each.amount / (100 if each.is_percent else 1)
        if each.state is State.SCORED
        else _STATES[each.state].strip('"')
        for each in known.values()
    ]
    return _Words(
        tables.row("Word", list(known)),
        tables.row("Its meaning", meanings),
        tables.row("Is a percentage", [int(each.is_percent) for each in known.values()]),
    )


def _first_typo(
    steps: Steps, tables: Tables, settings: Settings, scores: Cells, points: Sequence[str]
) -> str:
    """Return the place of the first score that cannot be one, or 0."""
    low, high = settings.score_range
    # A zero-point item has no upper limit.
    lows = tables.formulas(
        "Lowest score", (f"IF(OR({each}>0,{low}>=0),{low}*{each}-1E-9,-1E+99)" for each in points)
    )
    highs = tables.formulas(
        "Highest score", (f"IF({each}>0,{high}*{each}+1E-9,1E+99)" for each in points)
    )
    from_right = tables.row("Place from the right", range(len(points), 0, -1))
    is_outside = f"ISNUMBER({scores})*(({scores}<{lows})+({scores}>{highs}))"
    is_typo = f"({scores}={TYPO})+({scores}={_UNCLEAR})+{is_outside}"
    last = steps.step("Typo from the right", f"SUMPRODUCT(MAX(({is_typo})*{from_right}))")
    return steps.step("First typo", f"IF({last}=0,0,{len(points) + 1}-{last})")
