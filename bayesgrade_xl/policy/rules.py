"""The rules of a syllabus that change a score or a letter."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from bayesgrade_xl.policy.values import (
    AnyCase,
    Count,
    Name,
    Names,
    Number,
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


class Late(Section):
    """A penalty for late work, where the export has lateness."""

    items: Names = key(("*",), "The items that it applies to.")
    per_day: Share = Field(
        description="The share of the item's points lost for each day or part of a day."
    )
    at_most: Share = key(1, "The largest share that an item can lose.")
    grace_minutes: Points = key(0, "Lateness that is overlooked on each item.")
    slip_days: Count = key(
        0, "Free late days for the term, spent on the earliest late items first."
    )

    @model_validator(mode="after")
    def _can_cost_something(self) -> Self:
        if self.per_day and not self.at_most:
            fix = "For no limit, leave it out."
            raise ValueError(f"With 'at_most: 0', late work loses nothing. {fix}")
        return self


class Replace(Section):
    """A retake, or the final, standing in for a lower score."""

    items: Names = Field(description="The items whose scores can be replaced.")
    by: Name = Field(description="The item whose percentage stands in, when it is higher.")
    which: AnyCase[Literal["one", "all"]] = key(
        "one", "`one` replaces the score where it helps most; `all` every lower one."
    )


class Minimum(Section):
    """A score that a student must reach to earn more than a certain letter."""

    item: Name | None = key(None, "The item, or a pattern for several.")
    category: Name | None = key(None, "Or the category.")
    score: Percentage = Field(description="The percentage that must be reached.")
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
