"""The `growth` section of a policy."""

import datetime
import re
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    field_validator,
    model_validator,
)

from bayesgrade_xl.errors import did_you_mean
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.values import (
    AnyCase,
    Name,
    Names,
    Number,
    Probability,
    Section,
    key,
    keyword,
    number_and_sign,
)

MOST_OCCASIONS = 60
MOST_MEASURES = 40
MONTHS_IN = {"day": 12 / 365.25, "week": 84 / 365.25, "month": 1.0, "year": 12.0}


def _moment(typed: object) -> float | datetime.date:
    try:
        if re.match(r"\d{4}-\d\d-", str(typed)):
            return datetime.datetime.fromisoformat(str(typed)).date()
        number, is_percent = number_and_sign(typed)
        if not is_percent and abs(number) <= 1e9:
            return number
    except ValueError:
        pass
    raise ValueError(f"'{typed}' is not a time. Write a number, or a date like 2027-03-15.")


def _pair(typed: object) -> object:
    if not isinstance(typed, list | tuple) or len(typed) != 2:
        raise ValueError("Give the window's start and end, like [0, 2.75].")
    return typed


def _unit(typed: object) -> object:
    return str(keyword(typed)).removesuffix("s")


def _listed_or_mapped(typed: object) -> object:
    names = [typed] if isinstance(typed, str) else typed
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return {name: {} for name in names}
    return typed


Moment = Annotated[
    float | datetime.date,
    PlainValidator(_moment, json_schema_input_type=float | str),
    PlainSerializer(lambda moment: moment),
]
Window = Annotated[tuple[Moment, Moment], BeforeValidator(_pair)]


class Measure(Section):
    """One instrument."""

    reliability: Annotated[Probability, Field(ge=0.01, le=0.999)] | None = key(
        None, "Its published reliability. Without one, 0.8 is a weak first guess."
    )
    title: Name | None = key(None, "Its name in words, for parents.")


class Benchmark(Section):
    """The score that children should reach at the last occasion."""

    measure: Name = Field(description="The measure that it is set on.")
    score: Number = Field(description="The lowest score that reaches it.")


class Effect(Section):
    """What support adds if it lasts from the first occasion to the last, in starting sds."""

    mean: Annotated[Number, Field(gt=0, le=3)] = Field(description="Its expected size.")
    sd: Annotated[Number, Field(ge=0, le=3)] = key(0, "How uncertain that is.")


class Support(Section):
    """The seats in a support programme, and what they are for."""

    seats: Annotated[int, Field(ge=0, le=10**6)] | dict[Name, Annotated[int, Field(ge=0)]] = Field(
        description="How many there are, or a map of school to seats."
    )
    per: AnyCase[Literal["study", "school"]] = key(
        "study", "Whether one number of seats is for the whole study or each school."
    )
    effect: Effect = Field(description="What support adds to a child's growth.")
    objective: AnyCase[Literal["benchmark", "shortfall", "reserved"]] = Field(
        description="`benchmark`: the most children over it, which passes over the weakest. "
        "`shortfall`: the least total distance under it. `reserved`: some seats for the lowest "
        "forecasts, and the rest as for `benchmark`."
    )
    reserved: Probability = key(
        0.5, "Under `reserved`, the share of seats kept for the lowest forecasts."
    )
    cut_measure: Name | None = key(
        None,
        "The measure of the cut-score rule that the plan is compared with; "
        "the benchmark's by default.",
    )

    @model_validator(mode="before")
    @classmethod
    def _objective_is_chosen(cls, typed: object) -> object:
        given = [name for name, each in typed.items() if each] if isinstance(typed, dict) else None
        if given is not None and not any(fold(name).startswith("obj") for name in given):
            raise ValueError(
                "Choose an 'objective'. 'benchmark' gets the most children over it, but passes "
                "over the weakest; 'shortfall' leaves the least total distance under it; "
                "'reserved' keeps some seats for the weakest."
            )
        return typed

    @field_validator("seats", mode="before")
    @classmethod
    def _seats(cls, typed: object) -> object:
        counts = typed.values() if isinstance(typed, dict) else [typed]
        if not all(re.fullmatch(r"[0-9]{1,6}", str(count)) for count in counts):
            raise ValueError("Give a whole number, or one for each school, like {North: 12}.")
        return typed


class GrowthSettings(Section):
    """A study of growth over several occasions and measures."""

    time_unit: Annotated[Literal["day", "week", "month", "year"], BeforeValidator(_unit)] = key(
        "month", "The unit of the table's times, and of the rates reported."
    )
    occasions: dict[Name, Window] = key(
        {},
        "Each occasion's window, [from, to), as numbers or dates, in time order. "
        "The last is the one forecast. By default they are found from gaps in the times.",
    )
    measures: Annotated[
        dict[Name, Measure],
        BeforeValidator(_listed_or_mapped, json_schema_input_type=dict[str, Measure] | list[str]),
    ] = key({}, "The instruments; by default, all that the table has.")
    ignore: Names = key((), "Measures in the table that are left out.")
    reliability_weight: Annotated[Number, Field(ge=0.5, le=1e4)] = key(
        5, "The Gamma shape of the reliability prior, worth twice as many scores."
    )
    model: AnyCase[Literal["auto", "paper"]] = key(
        "auto", "`auto` corrects the paper's forecast from the data; `paper` does not."
    )
    standardise_at: Name | None = key(
        None,
        "The paper's own fix: an occasion at which every measure's mean stands for "
        "level 0, in place of estimated intercepts.",
    )
    benchmark: Benchmark | None = key(None, "The goal at the last occasion.")
    history: Names = key((), "Tables of earlier cohorts, relative to the policy.")
    support: Support | None = key(None, "Seats to propose children for.")
    date_order: AnyCase[Literal["day first", "month first"]] | None = key(
        None, "How to read dates like 03/04/2027, where the table does not show it."
    )
    seed: Annotated[int, Field(ge=0, le=2**32)] = key(0, "Seeds the sampler.")

    @field_validator("occasions")
    @classmethod
    def _in_time_order(cls, occasions: dict[str, Window]) -> dict[str, Window]:
        if len(occasions) == 1 or len(occasions) > MOST_OCCASIONS:
            raise ValueError(f"List from 2 to {MOST_OCCASIONS}, ending with the one to forecast.")
        if len({type(end) for window in occasions.values() for end in window}) > 1:
            raise ValueError("Use dates for all the windows, or numbers for all.")
        ends = {name: [as_number(end) for end in window] for name, window in occasions.items()}
        for name, (start, end) in ends.items():
            if start >= end:
                raise ValueError(f"'{name}' must end after it starts.")
        for earlier, later in pairwise(ends):
            if ends[later][0] < ends[earlier][1]:
                raise ValueError(f"'{later}' starts before '{earlier}' ends. List them in order.")
        return occasions

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if self.support and not self.benchmark:
            raise ValueError("Support is planned against a benchmark. Add 'benchmark'.")
        measures, occasions = list(self.measures), list(self.occasions)
        named = [
            (self.benchmark and self.benchmark.measure, measures, "measures"),
            (self.support and self.support.cut_measure, measures, "measures"),
            (self.standardise_at, occasions, "occasions"),
        ]
        for name, known, kind in named:
            if name and known and fold(name) not in map(fold, known):
                raise ValueError(f"'{name}' is not one of the {kind}. {did_you_mean(name, known)}")
        return self


def as_number(moment: float | datetime.date) -> float:
    """Return a time as it is, and a date as its day's number."""
    return float(moment.toordinal()) if isinstance(moment, datetime.date) else moment
