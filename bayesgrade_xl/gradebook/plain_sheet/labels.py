"""Judges a row by its label: a student's name, or a heading such as `Points` or `Average`."""

import re
from typing import Literal, cast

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
    *("number", "graded", "submitted", "missing", "la", "classe"),
    *("class", "section", "course", "group", "overall", "grand", "all", "the", "of", "for", "de"),
    *("score", "scores", "grade", "grades", "mark", "marks", "points", "percent", "percentage"),
    *("standard", "st", "dev", "student", "students", "assignment", "item", "column"),
}
_LABELS_THAT_ARE_NAMES = {
    *("max", "min", "mean", "low", "high", "sum", "sd", "mode", "date", "due", "marks", "points"),
    *("worth", "perfect", "range", "weight", "count", "média", "mark", "la", "de", "dev"),
}
_WORK = {
    *("hw", "homework", "quiz", "quizzes", "exam", "exams", "midterm", "final", "test", "tests"),
    *("project", "projects", "lab", "labs", "essay", "paper", "assignment", "participation"),
}
# These only raise a question about a row, or order its answers.
_HINTS = _WORK | {"week", "chapter", "unit", "answer", "target", "curve", "scale", "notes", "pass"}
_NEVER_IN_NAMES = re.compile(
    r"(?i)%|^# |\b(?:averages?|avg|median|std|stdev|deviation|totals?|possible|weights|rate)\b"
)
STAFF = {
    "staff",
    "ta",
    "teaching assistant",
    "teacher",
    "instructor",
    "tutor",
    "observer",
    "grader",
}
"""In a column that says Student for most, these raise a question."""
_KINDS: dict[Kind, str] = {
    "points": r"(?:total |max |maximum )?(?:points|pts|marks|score) (?:possible|available)"
    r"|possible(?: points| pts| marks| score)?|(?:points |marks )?out of|full marks"
    r"|(?:total|highest|poss) (?:possible|pts)(?: points| pts| marks| score)?|(?:pts|points) poss"
    r"|max(?:imum)? ?(?:points|pts|possible)(?: points| score| marks)?"
    r"|point values?|puntos posibles|points possibles",
    "maximum": r"points|pts|marks|max(?:imum)?(?: scores?| marks?| grade)?|total (?:points|marks)"
    r"|perfect(?: score)?|worth|puntos|pontos|punkte|punti|punten|barème",
    "due": r"dates?|due(?: dates?| on)?|date due|deadline|fecha|datum",
    "weight": r"(?:category |item )?weight(?:s|ing)?",
    "category": r"category|type|(?:assignment )?group",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
_WORD = re.compile(r"[^\W_]+")
_ASIDE = re.compile(r"(?<=\w) ?\([^()]*\)$")
_PART_OF_CLASS = re.compile(r"\b(section|group|period|class) (\w|\d\w*)\b")


def _words(label: str) -> list[str]:
    """Split a label, leaving out an aside such as `(n=30)`."""
    text = fold(label)
    return _WORD.findall(_ASIDE.sub("", text) if text.endswith(")") else text)


def kind_of(label: str) -> Kind | None:
    """Return what a row with this label holds, or None if it may be a student's."""
    text = " ".join(_words(label)).replace("number ", "count ")
    if text.startswith("points possible"):
        return "points"
    if found := _KIND.fullmatch(text):
        return cast(Kind, found.lastgroup)
    # `Section 2 average` is a statistic, but `STD 001` is somebody's id.
    rest = set(_PART_OF_CLASS.sub("", text).split()) - _FILLERS
    return "statistic" if rest and rest.issubset(STATISTICS) else None


def may_be_a_name(label: str) -> bool:
    """Say whether a label of a statistic or the like could also be a name, as `Min Low` could."""
    return _LABELS_THAT_ARE_NAMES.issuperset(_words(label)) and kind_of(label) != "points"


def is_likely_a_name(label: str) -> bool:
    """Say whether a label is likelier a name than not, like Mark Low and unlike Low Mark."""
    words = _words(label)
    if len(words) < 2:
        return words in (["max"], ["min"])
    is_heading = words[-1] in ("mark", "marks", "points", "date", "due") and "," not in label
    return may_be_a_name(label) and not is_heading


def is_test_student(name: str) -> bool:
    """Say whether a name is Test Student, which a sheet copied from an LMS may still have."""
    return name.lower().replace(",", " ").split() in (["test", "student"], ["student", "test"])


def is_letter_grade(label: str) -> bool:
    """Say whether a label is like the `B+` of a grading scale."""
    return bool(re.fullmatch(r"[A-F][+\u2212-]?", label))


def is_kind_of_work(label: str) -> bool:
    """Say whether a label is only a kind of work, like `Final Exam` or `Labs`."""
    words = _words(label)
    return bool(words) and _WORK.issuperset(words)


def cannot_be_a_name(label: str) -> bool:
    """Say whether a label such as `Pass rate` or `Below 60%` is plainly nobody's name or id."""
    is_id = "@" in label or (" " not in label and "%" not in label and not label.isalpha())
    return not is_id and bool(_NEVER_IN_NAMES.search(label)) and not label[-3:].isdecimal()


def hints_at_a_note(label: str) -> bool:
    """Say whether a label such as `Week` or `Answer Key` is more likely not a name."""
    words = _words(label)
    return bool(words) and words[0] in _HINTS and "@" not in label and not words[-1].isdecimal()


def shape_of(label: str) -> tuple[bool, ...]:
    """Return what most of a class's names have in common, in any language."""
    return " " in label, any(map(str.isdecimal, label)), is_phrase(label)


def looks_like_a_name(label: str) -> bool:
    """Say whether a label is written as names are, like `Bo de la Cruz` or `LEE, ANN`."""
    return not is_phrase(label) and not re.search(r"[\d:=<>#/]", label.partition("(")[0])


def is_phrase(label: str) -> bool:
    """Say whether a label is capitalised like a sentence, as in `Late work`, and not a name."""
    if label.istitle() or "," in label or "@" in label:
        return False
    words = label.partition("(")[0].split()
    return len(words) > 1 and words[0].istitle() and words[-1].islower()


def is_remark(text: str) -> bool:
    """Say whether a row's only cell is a footnote or a subheading, and not a name or an id."""
    # It starts with a sign, has a colon or an equation, names a year, or is over six words long.
    signs = r"[^\w<=.'\"]|\W*$|.*:|.*\w ?= ?\w|\S+ \S+ .*\b20\d\d\b|(?:\S+\s+){6}"
    openings = r"(?:section|period|group|class|notes?|end of|total)\b"
    return bool(re.match(f"{signs}|{openings}", text[:200], re.IGNORECASE))


def names_a_group(label: str) -> bool:
    """Say whether a label may head a part of the class, like `Blue Team` or `Monday Lab`."""
    groups = r"\b(?:team|group|section|class|lab|block|period|cohort|table|\w+day)\b"
    return bool(re.search(groups, label, re.IGNORECASE))
