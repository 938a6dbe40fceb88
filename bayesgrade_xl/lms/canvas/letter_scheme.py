"""Guesses the letters' cut-offs from the letters that Canvas gave."""

import math

from bayesgrade_xl.lms.columns import numbers_in, texts_in
from bayesgrade_xl.lms.totals import LmsTotals
from bayesgrade_xl.policy.letters import CANVAS_LETTERS

_COMMON = (
    CANVAS_LETTERS,
    {"A": 90, "B": 80, "C": 70, "D": 60, "F": 0},
    dict(zip(CANVAS_LETTERS, (93, 90, 87, 83, 80, 77, 73, 70, 67, 63, 60, 0), strict=True)),
    dict(
        zip(
            ["A+", *CANVAS_LETTERS],
            (97, 93, 90, 87, 83, 80, 77, 73, 70, 67, 63, 60, 0),
            strict=True,
        )
    ),
)
_MOST_LETTERS = 40


def guess_letters(totals: LmsTotals) -> dict[str, float]:
    """Return cut-offs that give Canvas's letters; none if the default ones do, or none can."""
    scores = numbers_in(totals.sheet, totals.course.current).tolist()
    letters = [text.replace("−", "-") for text in texts_in(totals.sheet, totals.letters)]
    given = sorted({pair for pair in zip(scores, letters, strict=True) if pair[0] >= 0 and pair[1]})

    def fits(scheme: dict[str, float]) -> bool:
        return all(
            letter == next(name for name, low in scheme.items() if score >= low)
            for score, letter in given
        )

    for scheme in _COMMON:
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
