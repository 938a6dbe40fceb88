"""Reads the points and the weights that a sheet states, in a heading or in a cell."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from bayesgrade_xl.gradebook.entries import Notation, tidy
from bayesgrade_xl.gradebook.model import State

_UNIT = r"(?:pts?|points?|marks?|puntos|pontos|punkte|punti|punten|pkt|p(?=\.)|балл\w*|[分点点])\.?"
_OUT_OF = r"(?:/|out of|m[aá]x\.?:?|sur|sobre)"
_NUMBER = r"\d[\d.,]{0,12}"
_IN_CELL = rf"(?i)\(?{_OUT_OF}? ?({_NUMBER}) ?(?:{_UNIT})?\)?"
_POINTS = re.compile(
    rf"(?i)(?: ?[(\[（]{_OUT_OF} ?({_NUMBER})(?: ?{_UNIT})?[)\]）]"
    rf"| ?[(\[（]({_NUMBER}) ?{_UNIT}[)\]）]| ?\[({_NUMBER})\]"
    rf"| {_OUT_OF} ?({_NUMBER})(?: ?{_UNIT})?"
    rf"|(?<![\d\s])/ ?({_NUMBER})|(?: ?[-–:,] | )({_NUMBER}) ?{_UNIT})$"
)
# A bare number in round brackets may be a weight, a year or an id, and `Quiz 9/12` a date.
_HINT = re.compile(
    rf"(?:[(\[（]\D{{0,12}}({_NUMBER})(?!st|nd|rd|th)\D{{0,12}}[)\]）]"
    rf"|(?:/| [-–:] )({_NUMBER})(?: \D{{1,12}})?)$"
)
_PERCENTAGE = rf"(?:({_NUMBER}) ?[%％]|[%％] ?({_NUMBER}))"
_WEIGHT = re.compile(
    rf"(?i) ?(?:[(\[（][^()\[\]\d]{{0,12}}?{_PERCENTAGE}[)\]）]|[-–:] ?{_PERCENTAGE}"
    rf"|(?<!\S)(?:({_NUMBER})[%％]|[%％]({_NUMBER}))"
    rf"|[(\[]?(?<!\w)(?:coef\w*|peso|weight|gewicht\w*|×|(?<=[(\[])x)"
    rf"[.:= ]{{0,2}}({_NUMBER})(?!\w)[)\]]?)"
)
_LISTED = re.compile(rf"([^\W\d_][^\d,;:=%()]{{0,40}})[:= (]+({_NUMBER}) ?%")
_LONGEST_LIST = 15
_ROWS_AT_EACH_END = 60


class Heading(NamedTuple):
    """The parts of `HW 1 (10 pts) 20%`. Numbers are as typed, and empty if there is none."""

    name: str
    points: str = ""
    hinted_points: str = ""
    weight: str = ""


def split_heading(heading: str) -> Heading:
    """Take the points out of a heading, and find a weight or a number that may be the points."""
    weight = _WEIGHT.search(heading[:500])
    rest = heading.replace(weight[0], "", 1).strip() if weight else heading
    percentage = weight[weight.lastindex or 0] if weight else ""
    for text in (heading, rest):
        if (found := _POINTS.search(text[-60:])) and found[0] != text:
            return Heading(text.removesuffix(found[0]), found[found.lastindex or 0], "", percentage)
    hint = _HINT.search(rest[-60:])
    return Heading(heading, "", hint[hint.lastindex or 0] if hint else "", percentage)


def in_brackets(name: str) -> str:
    """Return the `0.3` of `Essay (0.3)`, or an empty text."""
    found = re.search(rf"[(\[（]({_NUMBER})[)\]）]$", name[-60:])
    return found[1] if found else ""


def without_figures(name: str) -> str:
    """Return the `Homework` of `Homework (20%)` and the `Quiz` of `Quiz (25)`."""
    return _HINT.sub("", _WEIGHT.sub("", name[:500])).strip() or name


def points_in(text: str, notation: Notation) -> float | None:
    """Return the points possible in a cell such as `10`, `/10` or `10 pts`."""
    found = notation.number(text) is None and re.fullmatch(_IN_CELL, text)
    entry = notation.read(found[1] if found else text)
    # Any percentage but 100 is more likely a weight.
    is_points = entry.amount == 100 if entry.is_percent else entry.amount >= 0
    return entry.amount if entry.state is State.SCORED and is_points else None


def are_weights(numbers: Sequence[float]) -> bool:
    """Say whether some numbers add up to 100, or to 1, perhaps followed by that sum itself."""
    for whole in (100, 1):
        parts = [each for each in numbers if each != whole]
        is_whole = math.isclose(math.fsum(parts), whole, rel_tol=0.0021)
        if is_whole and len(parts) > 1 and min(parts) >= 0 and len(numbers) - len(parts) < 3:
            return True
    return False


def listed_weights(
    rows: Sequence[list[str]], notation: Notation, names: Collection[tuple[int, int]] = ()
) -> dict[str, float]:
    """Find labels with numbers that add up to 100, down two columns or in a line of text.

    `names` are the cells with the students' names, which label no weights.
    """
    ends = sorted({*range(len(rows))[:_ROWS_AT_EACH_END], *range(len(rows))[-_ROWS_AT_EACH_END:]})
    pairs: dict[int, dict[int, tuple[str, float]]] = {}
    lines: list[list[tuple[str, float]]] = []
    for row in ends:
        for column, label, number in _labelled_numbers(rows[row], notation):
            if (row, column) not in names:
                pairs.setdefault(column, {})[row] = label, number
        first = next(filter(None, rows[row]), "")[:500]
        lines.append([(a, notation.number(b) or 0) for a, b in _LISTED.findall(first)])
    down = (
        [by_row[row] for _, row in run]
        for by_row in pairs.values()
        for _, run in groupby(enumerate(by_row), lambda pair: pair[1] - pair[0])
    )
    for found in (*down, *lines, [each for line in lines for each in line]):
        numbers = [number for _, number in found]
        if len(found) <= _LONGEST_LIST and are_weights(numbers):
            scale = 1 if max(numbers) > 1 else 100
            return {tidy(a): scale * b for a, b in found if scale * b < 100}
    return {}


def _labelled_numbers(cells: list[str], notation: Notation) -> Iterator[tuple[int, str, float]]:
    """Yield each text that is followed by just one number, with its column."""
    filled = [(at, text, notation.number(text)) for at, text in enumerate(cells) if text.strip()]
    filled.append((0, "", None))
    for (at, text, own), (*_, number), (*_, after) in zip(
        filled, filled[1:], filled[2:], strict=False
    ):
        if own is None and number is not None and after is None and len(text.strip()) > 1:
            yield at, text, number
