"""Finds the students from whom Canvas hides a score.

Canvas exports a hidden score like any other. Its plain totals leave that score out and its
Unposted totals count it, so the two differ for exactly those students.
"""

import re
from collections.abc import Iterator

from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import Gradebook, Sheet, State
from bayesgrade_xl.names import fold

_UNPOSTED = re.compile(r"\bunposted (?=(?:current|final) (?:score|grade)(?: \(.*\))?$)")


def hidden_scores(gradebook: Gradebook) -> dict[int, str]:
    """Return, for each student who has a hidden score, the first total that shows it."""
    found: dict[int, str] = {}
    for sheet in gradebook.sheets:
        rows, header = sheet.grid.rows, sheet.grid.rows[sheet.layout.header_row]
        for plain, unposted in _pairs_of_totals(sheet):
            for student, row in enumerate(sheet.rows):
                if row < 0 or student in found:
                    continue
                seen, whole = rows[row][plain].strip(), rows[row][unposted].strip()
                if seen != whole and _value(seen, sheet) != _value(whole, sheet):
                    found[student] = (
                        f"{header[plain].strip()} is {seen or 'blank'}, "
                        f"but {whole or 'blank'} with unposted scores"
                    )
    return found


def _pairs_of_totals(sheet: Sheet) -> Iterator[tuple[int, int]]:
    """Pair each Unposted column with its nearest plain one, as two groups may share a name."""
    headings = [fold(text) for text in sheet.grid.rows[sheet.layout.header_row]]
    for at, heading in enumerate(headings):
        plain, is_unposted = _UNPOSTED.subn("", heading)
        if is_unposted and plain in headings:
            places = (place for place, each in enumerate(headings) if each == plain)
            yield min((abs(place - at), place) for place in places)[1], at


def _value(text: str, sheet: Sheet) -> float | str:
    entry = read_entry(text, sheet.decimal_mark)
    return entry.amount if entry.state is State.SCORED else text
