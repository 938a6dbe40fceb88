"""The answers that `roles` can give about a column."""

from typing import Annotated

from pydantic import AfterValidator

from bayesgrade_xl.errors import did_you_mean
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.values import Name

COUNT, IGNORE, EXTRA_CREDIT, FRACTIONS = "count", "ignore", "extra credit", "fractions"
RETAKE_OF = "retake of "
_PLAIN = (COUNT, IGNORE, EXTRA_CREDIT, FRACTIONS)


def original_of(role: str) -> str:
    """Return the `Exam 1` of `retake of Exam 1`, or an empty text for any other role."""
    return role.removeprefix(RETAKE_OF) if role.startswith(RETAKE_OF) else ""


def _role(typed: str) -> str:
    words = typed.split()
    if (plain := fold(typed).replace("_", " ").replace("-", " ")) in _PLAIN:
        return plain
    if len(words) > 2 and fold(" ".join(words[:2])) == RETAKE_OF.strip():
        return RETAKE_OF + " ".join(words[2:])
    choices = f"Use {', '.join(_PLAIN)}, or 'retake of' and an item's name."
    raise ValueError(f"'{typed}' is not a choice. {did_you_mean(typed, _PLAIN)}{choices}")


ColumnRole = Annotated[Name, AfterValidator(_role)]
