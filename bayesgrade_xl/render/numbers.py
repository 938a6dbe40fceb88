"""The formats in which pages and messages show numbers."""

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.course import Course
from bayesgrade_xl.rules.letters import as_shown, on_scale

NOTHING = "–"


def fixed(values: Floats, decimals: int, unit: str = "") -> list[str]:
    """Return each number rounded half up, as grades are; or a dash where there is none."""
    rounded, form = as_shown(values, decimals).tolist(), f".{decimals}f"
    return [format(each, form) + unit if each == each else NOTHING for each in rounded]


def scaled(course: Course, grades: Floats, decimals: int | None = None) -> list[str]:
    """Return unrounded grades on the course's scale, by default to the policy's decimals."""
    return fixed(on_scale(course, grades), course.policy.round if decimals is None else decimals)


def rough_decimals(course: Course) -> int:
    """Return the decimals of a range or a mean, which a small scale needs more of."""
    return 1 if course.policy.grade_out_of > 20 else 2


def roughly(course: Course, grades: Floats) -> list[str]:
    """Return a range's ends or a forecast, which many decimals would make look too exact."""
    return scaled(course, grades, min(course.policy.round, rough_decimals(course)))


def out_of(course: Course) -> str:
    """Return 'out of 4', or nothing if grades are percentages."""
    return f"out of {course.policy.grade_out_of:g}" * (course.policy.grade_out_of != 100)


def chance(probability: float) -> str:
    """Return a whole percentage that never claims certainty."""
    percent = round(100 * probability)
    return "under 1%" if percent < 1 else "over 99%" if percent > 99 else f"{percent}%"
