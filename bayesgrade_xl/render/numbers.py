"""The formats in which pages and messages show numbers."""

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.rules.letters import as_shown

NOTHING = "–"


def fixed(values: Floats, decimals: int, unit: str = "") -> list[str]:
    """Return each number rounded half up, as grades are; or a dash where there is none."""
    rounded, form = as_shown(values, decimals).tolist(), f".{decimals}f"
    return [format(each, form) + unit if each == each else NOTHING for each in rounded]


def chance(probability: float) -> str:
    """Return a whole percentage that never claims certainty."""
    percent = round(100 * probability)
    return "under 1%" if percent < 1 else "over 99%" if percent > 99 else f"{percent}%"
