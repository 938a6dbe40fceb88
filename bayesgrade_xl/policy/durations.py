"""Lengths of time, such as `3 days`, as they are typed and as they are shown."""

import math
import re
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from bayesgrade_xl.errors import counted
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.values import number_and_sign

MINUTES_AN_HOUR = 60
MINUTES_A_DAY = 24 * MINUTES_AN_HOUR
_MOST_DAYS = 1000
_UNITS = {
    **dict.fromkeys(("minute", "min"), 1),
    **dict.fromkeys(("hour", "hr", "h"), MINUTES_AN_HOUR),
    **dict.fromkeys(("day", "d"), MINUTES_A_DAY),
    **dict.fromkeys(("week", "w"), 7 * MINUTES_A_DAY),
}
_PART = re.compile(rf"(\d+(?:[.,]\d+)?) ?({'|'.join(_UNITS)})s?(?![a-z]),? ?")


def in_words(minutes: float) -> str:
    """Return such as '1 day 6 hours'. Part of a minute counts as a minute."""
    hours, rest = divmod(math.ceil(round(minutes, 6)), MINUTES_AN_HOUR)
    parts = zip((*divmod(hours, 24), rest), ("day", "hour", "minute"), strict=True)
    return " ".join(counted(count, unit) for count, unit in parts if count) or "0 minutes"


def _minutes(typed: object) -> float:
    text = fold(str(typed))
    if text == "0":
        return 0.0
    if not text or _PART.sub("", text):
        fix = "Write it like 3 days, 36 hours or 15 minutes."
        fix += " For working days, also set 'working_days: true'." * ("working" in text)
        raise ValueError(f"'{typed}' is not a length of time. {fix}")
    minutes = sum(number_and_sign(count)[0] * _UNITS[unit] for count, unit in _PART.findall(text))
    if minutes > _MOST_DAYS * MINUTES_A_DAY:
        raise ValueError(f"'{typed}' is longer than the limit of {_MOST_DAYS:,} days.")
    return round(minutes, 6)


Duration = Annotated[
    float, PlainValidator(_minutes, json_schema_input_type=str), PlainSerializer(in_words)
]
"""`3 days` or `1 day 12 hours`; held as minutes."""
