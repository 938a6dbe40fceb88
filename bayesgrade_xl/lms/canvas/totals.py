"""Reads the total columns of a Canvas export, and what they show of hidden scores."""

import re
from collections.abc import Iterator

from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import Sheet, State
from bayesgrade_xl.lms.columns import headings_of, texts_in
from bayesgrade_xl.lms.totals import HALF_CENT, LmsTotals, Total
from bayesgrade_xl.names import fold

_TOTAL = re.compile(
    r"(?:(?P<group>.*?) )??(?P<unposted>Unposted )?(?P<when>Current|Final) "
    r"(?P<kind>Score|Points|Grade)(?: \((?!\d+\)$).*\))?"
)
_UNPOSTED = re.compile(r"\bunposted (?=(?:current|final) (?:score|grade)(?: \(.*\))?$)")


def find_totals(sheet: Sheet) -> LmsTotals:
    """Return the columns of the course's and each group's Current and Final scores."""
    headings, found = headings_of(sheet), []
    for at, text in enumerate(headings):
        if match := _TOTAL.fullmatch(text):
            group, repeats = match["group"] or "", headings[:at].count(text)
            group += f" {repeats + 1}" if group and repeats else ""
            found.append((bool(match["unposted"]), at, group, match["when"], match["kind"]))
    totals = {group: Total() for _, _, group, _, kind in found if kind == "Score"}
    letters = None
    # The plain columns treat unposted scores as blank, so the Unposted ones replace them.
    for _, at, group, when, kind in sorted(found):
        if kind == "Score" and when == "Current":
            totals[group] = totals[group]._replace(current=at)
        elif kind == "Score":
            totals[group] = totals[group]._replace(final=at)
        elif (group, when, kind) == ("", "Current", "Grade"):
            letters = at
    by_points = any(kind == "Points" for *_, kind in found)
    course, titles = totals.pop("", Total()), ("Current Score", "Final Score")
    return LmsTotals(sheet, course, totals, by_points, letters, titles, HALF_CENT)


def hidden_scores(sheet: Sheet) -> dict[int, str]:
    """Return, for each student who has a hidden score, the first total that shows it.

    Canvas exports a hidden score like any other. Its plain totals leave that score out and its
    Unposted totals count it, so the two differ for exactly those students.
    """
    headings = headings_of(sheet)
    found: dict[int, str] = {}
    for plain, unposted in _pairs_of_totals(list(map(fold, headings))):
        pairs = zip(texts_in(sheet, plain), texts_in(sheet, unposted), strict=True)
        for student, (seen, whole) in enumerate(pairs):
            if (
                seen != whole
                and student not in found
                and _value(seen, sheet) != _value(whole, sheet)
            ):
                found[student] = (
                    f"{headings[plain]} is {seen or 'blank'}, "
                    f"but {whole or 'blank'} with unposted scores"
                )
    return found


def _pairs_of_totals(headings: list[str]) -> Iterator[tuple[int, int]]:
    """Pair each Unposted column with its nearest plain one, as two groups may share a name."""
    for at, heading in enumerate(headings):
        plain, is_unposted = _UNPOSTED.subn("", heading)
        if is_unposted and plain in headings:
            places = (place for place, each in enumerate(headings) if each == plain)
            yield min((abs(place - at), place) for place in places)[1], at


def _value(text: str, sheet: Sheet) -> float | str:
    entry = read_entry(text, sheet.decimal_mark)
    return entry.amount if entry.state is State.SCORED else text
