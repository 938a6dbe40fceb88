"""The letters of a course, and the checks that their cut-offs mean what they say."""

import re
from collections.abc import Mapping
from itertools import pairwise

CANVAS_LETTERS = {
    **{"A": 94.0, "A-": 90.0, "B+": 87.0, "B": 84.0, "B-": 80.0, "C+": 77.0},
    **{"C": 74.0, "C-": 70.0, "D+": 67.0, "D": 64.0, "D-": 61.0, "F": 0.0},
}
_LOWEST_PASS_MARK = 30
_LOWEST_TOP_LETTER = 50
_WIDEST_LETTER = 60
_SIGNS = {"+": 0, "": 1, "-": 2}


def read_letters(typed: object, letters: Mapping[str, float], out_of: float) -> dict[str, float]:
    """Return the letters best first, on the scale of `out_of`, or raise ValueError.

    `typed` is what `letters` was read from. A cut-off with a percent sign is a percentage on any
    scale, and so are Canvas's, which are the default.
    """
    texts = typed if isinstance(typed, dict) else {}
    signed = {letter for letter, text in texts.items() if "%" in str(text)}
    in_percent = set(letters) if typed == CANVAS_LETTERS else signed
    scaled = {
        letter: round(low * out_of / 100, 10) if letter in in_percent else low
        for letter, low in letters.items()
    }
    ordered = dict(sorted(scaled.items(), key=lambda letter: -letter[1]))
    cutoffs = list(ordered.values())
    if not cutoffs or cutoffs[-1] != 0:
        raise ValueError("No letter starts at 0. Add one, like 'F: 0'.")
    if len(set(cutoffs)) < len(cutoffs):
        raise ValueError("Two letters have the same cut-off. Give each its own lowest score.")
    if out_of == 100:
        _refuse_other_scales(ordered, bool(signed))
    elif not signed and 0 < cutoffs[0] < out_of * _LOWEST_PASS_MARK / 100:
        raise ValueError(
            f"Cut-offs are out of {out_of:g}, so everyone over {100 * cutoffs[0] / out_of:g}% "
            f"would get '{next(iter(ordered))}'. Write them on that scale, or with percent signs."
        )
    _refuse_swapped(list(ordered))
    return ordered


def _refuse_other_scales(ordered: Mapping[str, float], has_percent_signs: bool) -> None:
    cutoffs = list(ordered.values())
    best, top = next(iter(ordered.items()))
    is_low = 0 < top < _LOWEST_PASS_MARK or (len(cutoffs) > 3 and top < _LOWEST_TOP_LETTER)
    if top > 1 and is_low and not has_percent_signs:
        raise ValueError(
            f"Cut-offs are percentages, so everyone over {top:g}% would get '{best}'. Name your "
            f"scale, like 'grade_out_of: 4', or, if that is meant, write {top:g}% with its sign."
        )
    if 0 < top <= 1 or any(0 < cutoff < 1 for cutoff in cutoffs):
        raise ValueError("Cut-offs are percentages. Write 90, not 0.9.")
    for (letter, higher), (_, lower) in pairwise(ordered.items()):
        is_steep = higher - lower > _WIDEST_LETTER and 0 < lower < _LOWEST_PASS_MARK / 3
        if is_steep and not has_percent_signs:
            raise ValueError(
                f"The cut-off after '{letter}' falls from {higher:g} to {lower:g}. Correct it or, "
                f"if that is meant, write {lower:g}% with its sign."
            )


def _refuse_swapped(letters: list[str]) -> None:
    found = [re.fullmatch(r"([A-F])([-+]?)", letter) for letter in letters]
    ranks = [(each[1], _SIGNS[each[2]]) for each in found if each]
    # Other scales use these letters too, such as D for distinction and E for excellent.
    if len(ranks) == len(letters) and any(letter == "A" for letter, _ in ranks):
        for (higher, one), (lower, other) in pairwise(zip(letters, ranks, strict=True)):
            if one > other:
                raise ValueError(f"'{higher}' has a higher cut-off than '{lower}'. Correct one.")
