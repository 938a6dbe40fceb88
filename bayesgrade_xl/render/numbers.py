"""Turns a whole class's numbers into text at once, formatting each distinct value only once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.rules.letters import as_shown

Texts = NDArray[np.object_]
NOTHING = "–"


def fixed(values: Floats, decimals: int, unit: str = "") -> list[str]:
    """Return each number rounded half up, as grades are; or a dash where there is none."""
    pattern = f"%.{decimals}f{unit.replace('%', '%%')}"
    return [
        pattern % each if each == each else NOTHING for each in as_shown(values, decimals).tolist()
    ]


def chance(probability: float) -> str:
    """Return a whole percentage that never claims certainty."""
    percent = round(100 * probability)
    return "under 1%" if percent < 1 else "over 99%" if percent > 99 else f"{percent}%"


def tenths(values: Floats) -> Ints:
    """Return whole tenths, rounded half up; 0 where there is no number."""
    return np.rint(10 * as_shown(np.where(np.isnan(values), 0, values), 1)).astype(np.intp)


def spelled(values: NDArray[Any], spell: Callable[[Any], str]) -> Texts:
    """Return `spell` of each value, in the same shape."""
    if values.dtype.kind == "i" and values.size and np.ptp(values) < values.size:
        lowest = int(values.min())
        distinct, places = np.arange(lowest, values.max() + 1), values - lowest
    else:
        distinct, places = np.unique(values, return_inverse=True)
    texts = np.array(list(map(spell, distinct.tolist())), dtype=object)
    placed: Texts = texts[places.reshape(values.shape)]
    return placed


def joined(where: Flags, *pieces: Texts | str) -> list[str]:
    """Return one text for each row: the pieces of every column that `where` picks, in order."""
    cells = np.empty((*where.shape, len(pieces)), dtype=object)
    for number, piece in enumerate(pieces):
        cells[:, :, number] = piece
    cells[~where] = ""
    return list(map("".join, cells.reshape(len(cells), where.shape[1] * len(pieces)).tolist()))
