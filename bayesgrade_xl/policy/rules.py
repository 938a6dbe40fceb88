"""The rules of a syllabus that change a score or a letter."""

import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    PlainSerializer,
    PlainValidator,
    Tag,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    field_validator,
    model_validator,
)

from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.durations import Duration
from bayesgrade_xl.policy.values import (
    AnyCase,
    Count,
    Date,
    Fraction,
    Name,
    Names,
    Number,
    OneOrMany,
    Percentage,
    Points,
    Section,
    Share,
    key,
    keyword,
    number_and_sign,
)


class Score(NamedTuple):
    """A score typed by hand: points, or a percentage of the item's points."""

    amount: float
    is_percent: bool

    def points(self, possible: float) -> float:
        """Return the points that this is on an item."""
        return self.amount * possible / 100 if self.is_percent else self.amount

    def __str__(self) -> str:
        return f"{self.amount:g}{'%' * self.is_percent}"


def _score(typed: object) -> Score:
    return Score(*number_and_sign(typed))


def _meaning(typed: object) -> Score | str:
    if (word := keyword(typed)) in ("blank", "excused", "pending", "not assigned"):
        return str(word)
    try:
        return _score(typed)
    except ValueError:
        choices = "points (0), a percentage (100%), blank, excused, pending or not assigned"
        raise ValueError(f"'{typed}' is not a meaning. Use {choices}.") from None


_AS_TEXT = PlainSerializer(str)
TypedScore = Annotated[Score, PlainValidator(_score, json_schema_input_type=float | str), _AS_TEXT]
Meaning = Annotated[
    Score | str, PlainValidator(_meaning, json_schema_input_type=float | str), _AS_TEXT
]
Ceiling = Annotated[Fraction, Field(gt=0, le=2)]
"""The highest percentage that counts. Extra credit can take one over 100%."""


class Curve(Section):
    """A change to every marked score on an item. Blanks are not curved."""

    multiply: Annotated[Number, Field(gt=0, le=10)] = key(1, "Multiplies the score.")
    add: TypedScore = key(Score(0, False), "Then adds points (`5`) or a share of them (`5%`).")
    up_to: TypedScore | None = key(None, "The curve lifts no score past this, such as `100%`.")

    @model_validator(mode="after")
    def _changes_scores(self) -> Self:
        if self.up_to is not None and self.multiply <= 1 and self.add.amount <= 0:
            raise ValueError(
                "'up_to' only limits how far a curve lifts a score, and this curve lifts none. "
                "Give it 'add' or 'multiply', or remove 'up_to'."
            )
        if self.multiply == 1 and not self.add.amount:
            fix = "Give it 'add' or 'multiply', or remove it."
            raise ValueError(f"This curve changes nothing. {fix}")
        return self


class InPoints(float):
    """A cost that is a number of points, and not a share."""


def _cost(typed: object, read_share: ValidatorFunctionWrapHandler) -> float:
    if not (found := re.fullmatch(r"(.*\d) ?(?:point|pt|mark)s?", fold(str(typed)))):
        return float(read_share(typed))
    if (points := number_and_sign(found[1])[0]) < 0:
        raise ValueError(f"'{typed}' is what is lost, so write it without the minus sign.")
    return InPoints(points)


def _cost_as_typed(cost: float) -> float | str:
    return f"{float(cost)} points" if isinstance(cost, InPoints) else float(cost)


Cost = Annotated[
    Share,
    WrapValidator(_cost),
    PlainSerializer(_cost_as_typed),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "string"}]}),
]
"""`10%`, held as 0.1; or `2 points`, held as InPoints."""
_Mark = Annotated[Fraction, Field(gt=0, le=1)]
_PENALTIES = ("per_day", "per_hour", "steps", "earns_at_most", "zero_after")
_NEEDS_A_PENALTY: JsonValue = {"anyOf": [{"required": [name]} for name in _PENALTIES]}


class Late(Section):
    """A penalty for late work, where the export has lateness."""

    model_config = ConfigDict(json_schema_extra={"allOf": [_NEEDS_A_PENALTY]})

    items: Names = key(("*",), "The items that it applies to.")
    per_day: Cost | None = key(None, "What is lost for each day or part of a day.")
    per_hour: Cost | None = key(None, "Or for each hour or part of an hour.")
    steps: dict[Duration, Cost] = key(
        {},
        "Or what lateness up to each length costs, like `{1 day: 10%, 7 days: 50%}`. "
        "Past the last step the score is 0.",
    )
    prorate: bool = key(False, "Part of a day or an hour costs only its part.")
    of: AnyCase[Literal["points", "score"]] = key(
        "points", "The penalty is a share of the item's `points`, or of the `score` earned."
    )
    at_most: Cost = key(1, "The most that an item can lose, short of scoring 0.")
    not_below: _Mark | None = key(None, "The penalty takes no score below this, such as `40%`.")
    earns_at_most: _Mark | None = key(None, "Late work earns no more than this, such as `70%`.")
    zero_after: Duration | None = key(None, "Work that is later than this scores 0.")
    grace_minutes: Points = key(0, "Lateness that is overlooked on each item.")
    working_days: bool = key(False, "Saturdays, Sundays and `holidays` do not count as lateness.")
    holidays: OneOrMany[Date] = key((), "Other days that do not count, under `working_days`.")
    forgive_first: Count = key(0, "This many late items cost nothing, however late they are.")
    slip_days: Count = key(0, "Free late days for the term.")
    slip_days_per_item: Count | None = key(None, "The most slip days that one item can take.")
    spend: AnyCase[Literal["earliest", "best"]] = key(
        "earliest", "Slip days go to the `earliest` late work, or where they help most."
    )

    @property
    def rate(self) -> float | None:
        """What is lost in each day or hour, unless there are steps or only a cut-off."""
        return self.per_day if self.per_hour is None else self.per_hour

    @property
    def costs(self) -> list[float]:
        """The rate, or what each step costs."""
        return list(self.steps.values()) if self.rate is None else [self.rate]

    @property
    def is_in_points(self) -> bool:
        """Whether those are points, and not shares."""
        return any(isinstance(each, InPoints) for each in self.costs)

    @property
    def is_limited(self) -> bool:
        """Whether `at_most` sets a limit."""
        return self.at_most < 1 or isinstance(self.at_most, InPoints)

    @field_validator("steps", mode="wrap")
    @classmethod
    def _in_order(cls, typed: object, read: ValidatorFunctionWrapHandler) -> dict[float, float]:
        steps: dict[float, float] = dict(sorted(read(typed).items()))
        if isinstance(typed, dict) and len(steps) < len(typed):
            raise ValueError("Two steps are of the same length. Keep one of them.")
        if len({isinstance(cost, InPoints) for cost in steps.values() if cost}) > 1:
            raise ValueError("Give every step in points, or every step as a share.")
        if list(steps.values()) != sorted(steps.values()):
            raise ValueError("Later work would lose less. Give what each step costs in all.")
        return steps

    @model_validator(mode="after")
    def _has_one_meaning(self) -> Self:
        ways = (self.per_day is not None) + (self.per_hour is not None) + bool(self.steps)
        if ways > 1 or (not ways and self.zero_after is None and not self.earns_at_most):
            raise ValueError(
                "Give one of 'per_day', 'per_hour' and 'steps', or just 'zero_after' or "
                "'earns_at_most'."
            )
        if (self.rate or self.steps) and not self.at_most:
            fix = "For no limit, leave it out."
            raise ValueError(f"With 'at_most: 0', late work loses nothing. {fix}")
        if not ways and self.is_limited:
            fix = "Remove it or, for the best score that late work can get, use 'earns_at_most'."
            raise ValueError(f"'at_most' limits a penalty, and there is none. {fix}")
        if not ways and self.not_below:
            raise ValueError("'not_below' limits a penalty, and there is none. Remove it.")
        if (self.not_below or 0) >= (self.earns_at_most or 1):
            fix = "Lower it, or use 'earns_at_most' alone."
            raise ValueError(f"'not_below' is so high that the penalty takes nothing. {fix}")
        if self.is_in_points and self.of == "score":
            raise ValueError("A penalty in points is no share of the score. Remove 'of'.")
        if self.prorate and self.rate is None:
            raise ValueError("'prorate' needs 'per_day' or 'per_hour'. Give one, or remove it.")
        if self.holidays and "working_days" not in self.model_fields_set:
            fix = "Add 'working_days: true', which also leaves out Saturdays and Sundays."
            raise ValueError(f"'holidays' are left out only of working time. {fix}")
        return self


class Replace(Section):
    """A retake, or the final, standing in for a lower score."""

    items: Names = Field(description="The items whose scores can be replaced.")
    by: Name = Field(description="The item whose percentage stands in, when it is higher.")
    which: AnyCase[Literal["one", "all"]] = key(
        "one", "`one` replaces the score where it helps most; `all` every lower one."
    )
    up_to: Ceiling | None = key(None, "The stand-in counts as this percentage at most.")
    share: Annotated[Fraction, Field(gt=0, le=1)] = key(
        1, "The part of the gap to the stand-in that is made up."
    )
    even_if_lower: bool = key(False, "The stand-in counts even if it is lower than the score.")
    if_attempted: bool = key(False, "Only a score that exists is replaced, and not a blank.")
    by_standing: bool = key(
        False, "The stand-in is the score with the same z in the class, not the same percentage."
    )

    @property
    def names_one_item(self) -> bool:
        """Whether `items` is a single name, and not a list or a pattern."""
        return len(self.items) == 1 and "*" not in self.items[0]

    @model_validator(mode="after")
    def _says_what_is_lowered(self) -> Self:
        if self.even_if_lower and self.which == "one" and not self.names_one_item:
            fix = "Name one item, or add 'which: all'."
            raise ValueError(f"With 'even_if_lower', it must be clear what is replaced. {fix}")
        if self.even_if_lower and self.by_standing:
            problem = "A stand-in 'by_standing' can be under 0, so it cannot count 'even_if_lower'."
            raise ValueError(f"{problem} Remove one of them.")
        return self


def _under_full_marks(floor: float) -> float:
    if not 0 <= floor < 1:
        raise ValueError(f"A floor is under 100%, and this is {100 * floor:g}%. Write it like 50%.")
    return floor


_Lowest = Annotated[Fraction, AfterValidator(_under_full_marks)]


class MissingFloor(Section):
    """A floor under missing work alone."""

    missing: _Lowest = Field(description="What a blank counts as, in the place of 0.")


def _form_of_floor(typed: object) -> str:
    return "map" if isinstance(typed, dict | MissingFloor) else "floor"


Floor = Annotated[
    Annotated[_Lowest, Tag("floor")] | Annotated[MissingFloor, Tag("map")],
    Discriminator(_form_of_floor),
]


class Minimum(Section):
    """A score that a student must reach to earn more than a certain letter."""

    item: Name | None = key(None, "The item, or a pattern for several.")
    category: Name | None = key(None, "Or the category.")
    score: Percentage = Field(description="The percentage that must be reached.")
    count: Annotated[Count, Field(ge=1)] | None = key(
        None, "Asks for this many items at `score` or above, in the place of an average or all."
    )
    cap: Name = Field(description="The best letter for a student who is under it.")

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.item is None) == (self.category is None):
            raise ValueError("Give either 'item' or 'category'.")
        if 0 < self.score < 1:
            raise ValueError(f"The score is a percentage. Write {self.score * 100:g}%.")
        if not 0 < self.score <= 100:
            who = "everyone" if self.score else "nobody"
            problem = f"The score is a percentage, so {who} would be under {self.score:g}."
            raise ValueError(f"{problem} Write it like 40%.")
        return self
