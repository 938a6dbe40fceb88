"""The kinds of value that a policy holds, converted from the text that was typed."""

import datetime
import math
import re
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator

from bayesgrade_xl.names import fold

_Kind = TypeVar("_Kind")
SWITCHES = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,3})?)\s*(%?)")
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")
_NUMBER_SCHEMA = WithJsonSchema(
    {"anyOf": [{"type": "number"}, {"type": "string", "pattern": r"^[-+]?[0-9.,]+ ?%?$"}]}
)


class Section(BaseModel):
    """A group of keys. Unknown keys are errors, and nothing changes once it is read."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, populate_by_name=True
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, typed: object) -> object:
        """A key left without a value, as drafts leave them, keeps its default."""
        if not isinstance(typed, dict):
            return {} if typed is None else typed
        known = cls.model_fields
        return {name: each for name, each in typed.items() if each is not None or name not in known}


def key(default: object, meaning: str) -> Any:
    """Declare an optional key of a Section. Its meaning goes into the manual and the schema."""
    return Field(default, description=meaning)


def number_and_sign(typed: object) -> tuple[float, bool]:
    """Return a typed number, and whether it carried a percent sign."""
    if isinstance(typed, dict | list):
        raise ValueError("This should be a single number.")
    found = _NUMBER.fullmatch(fold(str(typed)))
    if not found or not math.isfinite(number := float(found[1].replace(",", "."))):
        raise ValueError(f"'{typed}' is not a number.")
    if _THOUSANDS_OR_DECIMAL.fullmatch(found[1]):
        raise ValueError(f"The comma in '{typed}' can be read two ways. Leave it out or use a dot.")
    return number, bool(found[2])


def _fraction(typed: object) -> float:
    number, signed = number_and_sign(typed)
    if number > 1 and not signed and isinstance(typed, str):
        raise ValueError(f"{typed} is not a fraction. Write {number / 100:g} or {number:g}%.")
    return round(number / 100, 14) if signed else number


def _probability(typed: object) -> float:
    number, signed = number_and_sign(typed)
    return round(number / 100, 14) if signed or number > 1 else number


def _percentage(typed: object) -> float:
    return number_and_sign(typed)[0]


def _number(typed: object) -> float:
    number, signed = number_and_sign(typed)
    if signed:
        raise ValueError(f"'{typed}' should be a plain number, without the percent sign.")
    return number


def _date(typed: object) -> datetime.date:
    try:
        return datetime.datetime.fromisoformat(str(typed)).date()
    except ValueError:
        raise ValueError(f"'{typed}' is not a date. Write it like 2027-03-15.") from None


def one_or_many(typed: object) -> object:
    """Let a single entry stand for a list of one."""
    return [typed] if isinstance(typed, str | dict) else typed


def keyword(typed: object) -> object:
    """Let a keyword be typed in any case."""
    return fold(typed) if isinstance(typed, str) else typed


def is_switch(typed: object) -> bool | None:
    """Return the meaning of a typed yes or no, or None for anything else."""
    return SWITCHES.get(fold(str(typed))) if isinstance(typed, str | bool) else None


AnyCase = Annotated[_Kind, BeforeValidator(keyword)]
OneOrMany = Annotated[tuple[_Kind, ...], BeforeValidator(one_or_many)]
Fraction = Annotated[float, BeforeValidator(_fraction), _NUMBER_SCHEMA]
"""0.06 or 6%; held as 0.06."""
Share = Annotated[Fraction, Field(ge=0, le=1)]
Probability = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_probability), _NUMBER_SCHEMA]
"""0.9, 90% or 90; held as 0.9."""
Percentage = Annotated[float, Field(ge=0, le=1e6), BeforeValidator(_percentage), _NUMBER_SCHEMA]
"""30 or 30%; held as 30."""
Number = Annotated[float, Field(ge=-1e9, le=1e9), BeforeValidator(_number), _NUMBER_SCHEMA]
Points = Annotated[float, Field(ge=0, le=1e9), BeforeValidator(_number), _NUMBER_SCHEMA]
Count = Annotated[int, Field(ge=0, le=2000)]
Date = Annotated[datetime.date, BeforeValidator(_date)]
Name = Annotated[str, Field(min_length=1, max_length=500)]
_NAME_SCHEMA = {"type": ["string", "number"]}
_NAMES_SCHEMA = WithJsonSchema({"anyOf": [_NAME_SCHEMA, {"type": "array", "items": _NAME_SCHEMA}]})
Names = Annotated[OneOrMany[Name], _NAMES_SCHEMA]
"""Item names or `*` patterns; one, or a list."""
