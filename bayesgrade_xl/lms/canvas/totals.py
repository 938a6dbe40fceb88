"""Reads the total columns of a Canvas export, and what they show of hidden scores and letters."""

import math
import re
from collections.abc import Iterator

from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import Sheet, State
from bayesgrade_xl.lms.columns import HALF_CENT, LmsTotals, Total, headings_of, numbers_in, texts_in
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.letters import CANVAS_LETTERS

_TOTAL = re.compile(
    r"(?:(?P<group>.*?) )??(?P<unposted>Unposted )?(?P<when>Current|Final) "
    r"(?P<kind>Score|Points|Grade)(?: \((?!\d+\)$).*\))?"
)
_UNPOSTED = re.compile(r"\bunposted (?=(?:current|final) (?:score|grade)(?: \(.*\))?$)")
_BY_THIRDS = dict(zip(CANVAS_LETTERS, (93, 90, 87, 83, 80, 77, 73, 70, 67, 63, 60, 0), strict=True))
_BY_TENS = {"A": 90, "B": 80, "C": 70, "D": 60, "F": 0}
_MOST_LETTERS = 40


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
            if seen == whole or student in found or _value(seen, sheet) == _value(whole, sheet):
                continue
            figures = f"{seen or 'blank'}, but {whole or 'blank'} with unposted scores"
            found[student] = f"{headings[plain]} is {figures}"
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


def infer_letters(totals: LmsTotals) -> dict[str, float]:
    """Return cut-offs that give Canvas's letters; none if the default ones do, or none can."""
    scores = numbers_in(totals.sheet, totals.course.current).tolist()
    letters = [text.replace("−", "-") for text in texts_in(totals.sheet, totals.letters)]
    given = sorted({pair for pair in zip(scores, letters, strict=True) if pair[0] >= 0 and pair[1]})

    def fits(scheme: dict[str, float]) -> bool:
        return all(
            letter == next(name for name, low in scheme.items() if score >= low)
            for score, letter in given
        )

    for scheme in (CANVAS_LETTERS, _BY_TENS, _BY_THIRDS, {"A+": 97} | _BY_THIRDS):
        if fits(dict(scheme)):
            return {} if scheme is CANVAS_LETTERS else dict(scheme)
    cutoffs: dict[str, float] = {}
    for at, (score, letter) in enumerate(given):
        cutoffs.setdefault(letter, _roundest(given[at - 1][0], score) if at else 0)
    best_first = dict(reversed(cutoffs.items()))
    return best_first if len(cutoffs) <= _MOST_LETTERS and fits(best_first) else {}


def _roundest(above: float, up_to: float) -> float:
    candidates = (math.floor(up_to / step) * step for step in (10, 5, 1, 0.5))
    return next((each for each in candidates if each > above), up_to)
