"""The words that mark a row as not a student's."""

import re
from typing import Literal

from bayesgrade_xl.names import fold

Kind = Literal["points", "maximum", "due", "weight", "category", "statistic"]

STATISTICS = (
    *("average", "averages", "avg", "mean", "median", "mode", "total", "totals", "sum", "count"),
    *("max", "maximum", "min", "minimum", "high", "highest", "low", "lowest", "range"),
    *("sd", "std", "stdev", "stddev", "deviation", "variance", "subtotal", "statistics"),
    *("durchschnitt", "mittelwert", "summe", "moyenne", "promedio", "média", "gemiddelde"),
)
"""A row is a statistic of the class if its label has one of these words, and only fillers else."""
_FILLERS = {
    *("class", "section", "course", "group", "overall", "grand", "all", "the", "of", "for", "de"),
    *("score", "scores", "grade", "grades", "mark", "marks", "points", "percent", "percentage"),
    *(
        "standard",
        "st",
        "dev",
        "student",
        "students",
        "assignment",
        "item",
        "column",
        "la",
        "classe",
    ),
}
_ALSO_NAMES = {"max", "min", "mean", "low", "high", "sum", "sd", "mode", "date", "due", "marks"}
_KINDS: dict[Kind, str] = {
    "points": r"(?:total |max |maximum )?(?:points|pts|marks|score) (?:possible|available)"
    r"|possible(?: points| pts| marks| score)?|(?:points |marks )?out of|full marks"
    r"|max(?:imum)? ?(?:points|pts|possible)|point values?|puntos posibles|points possibles",
    "maximum": r"points|pts|marks|max(?:imum)?(?: scores?| marks?| grade)?|total (?:points|marks)"
    r"|perfect(?: score)?|worth|puntos|pontos|punkte|punti|punten|barème",
    "due": r"dates?|due(?: dates?| on)?|date due|deadline|fecha|datum",
    "weight": r"(?:category |item )?weight(?:s|ing)?",
    "category": r"category|type|(?:assignment )?group",
}
_WORD = re.compile(r"[^\W_]+")
_VOCABULARY = {*STATISTICS, *_FILLERS, *_WORD.findall(" ".join(_KINDS.values()))}
_STEMS = {word[:3] for word in _VOCABULARY}


def kind_of(label: str) -> Kind | None:
    """Return what a row with this label holds, or None if it may be a student's."""
    if label.isascii() and label[:3].isalpha() and label[:3].lower() not in _STEMS:
        return None  # nearly every name leaves here
    words = _WORD.findall(fold(label))
    if not words or not any(word[:3] in _STEMS for word in words):
        return None
    for kind, pattern in _KINDS.items():
        if re.fullmatch(pattern, " ".join(words)):
            return kind
    others = [word for word in words if word not in STATISTICS]
    is_filler = (word in _FILLERS or len(word) == 1 or word.isdecimal() for word in others)
    return "statistic" if len(others) < len(words) and all(is_filler) else None


def may_be_a_name(label: str) -> bool:
    """Say whether somebody could be called this, like Max or Min Low."""
    words = _WORD.findall(fold(label))
    return all(word in _ALSO_NAMES or len(word) == 1 or word.isdecimal() for word in words)
