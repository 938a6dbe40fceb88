"""Reads each score cell as points, or as a word for its state."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.gradebook.model import Companions, Entry, Gradebook
from bayesgrade_xl.rules.words import entries_under
from bayesgrade_xl.workbook.formulas import (
    BLANK,
    EXCUSED,
    PENDING,
    TYPO,
    UNCLEAR,
    cases,
    position,
    tidied,
)
from bayesgrade_xl.workbook.policy_sheet import SMALL_NUMBERS
from bayesgrade_xl.workbook.roster import Roster
from bayesgrade_xl.workbook.rules.score_range import first_typo
from bayesgrade_xl.workbook.rules.words import PLAIN_NUMBER, WordTable, word_table
from bayesgrade_xl.workbook.working import Working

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


def read_scores(working: Working, roster: Roster, gradebook: Gradebook) -> Scores:
    """Add the steps that read a student's row. The gradebook supplies its own odd spellings."""
    plan, settings, steps, tables = working
    columns = {at: item.column for at, item in enumerate(plan.items) if item.column is not None}
    entries = entries_under(plan.policy, gradebook)
    used = {
        at: [entries[code] for code in np.unique(gradebook.cells[:, column]).tolist()]
        for at, column in columns.items()
    }
    reader = _Reader(working, roster, word_table(working, gradebook, used.values()))
    readings = [
        reader.reading(
            plan.items[at].name, gradebook.columns[column].position, settings.points[at], used[at]
        )
        for at, column in columns.items()
    ]
    scores = steps.steps("Score", readings)
    names = tables.row("Item", [plan.items[at].name for at in columns])
    first = first_typo(working, scores, [settings.points[at] for at in columns])
    why = cases(
        (f"ISNUMBER(INDEX({scores},{first}))", '": outside the range of scores."'),
        (
            f"INDEX({scores},{first})={UNCLEAR}",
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
    def __init__(self, working: Working, roster: Roster, words: WordTable) -> None:
        _, settings, steps, tables = working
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
        # 80% is stored as 0.8. Where its format cannot be seen, go by what the column holds now.
        has_sign = {"%" in entry.text for entry in entries if PLAIN_NUMBER.fullmatch(entry.text)}
        self.has_mixed_column |= len(has_sign) > 1
        by_format = f"IF({self.sees_formats},{_is_percent(cell)},{str(has_sign == {True}).upper()})"
        by_text = f'IFERROR(INDEX({words.is_percent},{word})=1,RIGHT({typed})="%")'
        is_share, bare = f"IF(ISNUMBER({typed}),{by_format},{by_text})", amount
        if companions.in_percent:  # Bare numbers are percentages here, but words mean points.
            bare = f"IF(ISNUMBER({word}),{amount},{amount}*{points}/100)"
        # A text is larger than any number, so only a cell that holds a number can be unclear.
        is_unclear = f"AND({typed}>0,{typed}<={self._unclear_up_to},{points}>0,{points}<>1)"
        return cases(
            (f"ISTEXT({amount})", amount),
            *([] if has_sign == {True} else [(is_unclear, UNCLEAR)]),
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
        """Read a plain number. VALUE alone would take 8/10 for a date, and guess at 1,234."""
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
