"""The policy's keys, their defaults and their meanings."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from bayesgrade_xl.errors import Place, did_you_mean
from bayesgrade_xl.policy.file_settings import Encoding, IdentityColumns
from bayesgrade_xl.policy.forecast import ForecastSettings
from bayesgrade_xl.policy.growth import GrowthSettings
from bayesgrade_xl.policy.letters import CANVAS_LETTERS, best_first
from bayesgrade_xl.policy.rules import Curve, Late, Meaning, Minimum, Replace
from bayesgrade_xl.policy.source import Source
from bayesgrade_xl.policy.values import (
    Count,
    Date,
    Fraction,
    Name,
    Names,
    Percentage,
    Points,
    Probability,
    Section,
    is_switch,
    keyword,
    number_and_sign,
    one_or_many,
)

Sigma = Annotated[Fraction, Field(ge=0.001, le=1)]
_ANY_CASE = BeforeValidator(keyword)
_ONE_OR_MANY = BeforeValidator(one_or_many)


class Prior(Section):
    """What is believed of a student's ability before any score: a normal curve cut to 0-1."""

    mean: Annotated[Fraction, Field(ge=0, le=1)] = Field(0.7, description="Its centre.")
    sd: Annotated[Fraction, Field(ge=0.001, le=100)] = Field(0.3, description="Its spread.")


class Quantile(Section):
    """An estimator that reports a chosen point of the posterior."""

    quantile: Annotated[Probability, Field(ge=0.001, le=0.999)] = Field(
        description="Above 0.5 gives students the benefit of the doubt."
    )


def _word_or_map(typed: object, words: tuple[str, ...], example: str) -> object:
    if isinstance(typed, dict | Section):
        return typed
    if keyword(typed) not in words:
        choices = f"Use {', '.join(words)} or {example}."
        raise ValueError(f"'{typed}' is not a choice. {did_you_mean(str(typed), words)}{choices}")
    return keyword(typed)


class CategoryPolicy(Section):
    """One line of the syllabus's grading table."""

    items: Names | None = Field(
        None, description="Item names or `*` patterns; the category's name plus `*` by default."
    )
    weight: Percentage | None = Field(
        None, description="Its percentage of the course. With no weights, points decide."
    )
    sigma: Sigma | None = Field(None, description="Overrides the course's sigma.")
    prior: Prior | None = Field(None, description="Overrides the course's prior, or part of it.")
    drop_lowest: Count = Field(0, description="Drops the scores whose loss helps most.")
    drop_highest: Count = Field(0, description="Then drops the scores whose loss hurts most.")
    keep_best: Annotated[Count, Field(ge=1)] | None = Field(
        None, description="Keeps this many scores, besides `never_drop`, and drops the rest."
    )
    never_drop: Names = Field((), description="Items that no rule drops.")
    within: Literal["points", "equal"] | dict[Name, Percentage] = Field(
        "points", description="How items weigh: by `points`, `equal`, or a map of item to weight."
    )
    extra_credit: bool | Names = Field(
        False,
        description="Items that add points but no points possible; or `true`, for a category "
        "that is added on top of the others.",
    )
    expected: Count | None = Field(
        None, description="How many items it will have by the end of term, besides extra credit."
    )
    kind: Annotated[Literal["coursework", "exam"], _ANY_CASE] = Field(
        "coursework", description="Tells the forecast what to expect of work not yet seen."
    )

    def patterns(self, name: str) -> tuple[str, ...]:
        """Return the names and patterns of the items of the category called `name`."""
        return (f"{name}*",) if self.items is None else self.items

    @field_validator("within", mode="before")
    @classmethod
    def _within(cls, typed: object) -> object:
        return _word_or_map(typed, ("points", "equal"), "a map like {Midterm: 40, Final: 60}")

    @field_validator("extra_credit", mode="before")
    @classmethod
    def _switch_or_items(cls, typed: object) -> object:
        return one_or_many(typed) if is_switch(typed) is None else is_switch(typed)


class Policy(Section):
    """How a course is graded or a study fitted. It is data only, with nothing on any student."""

    course: Name | None = Field(None, description="Its title; the gradebook's name by default.")
    prior: Prior = Field(default_factory=lambda: Prior.model_construct(), description="The prior.")
    sigma: Sigma = Field(0.06, description="How far one score strays from a student's ability.")
    estimator: Literal["mean", "mode", "median"] | Quantile = Field(
        "mean", description="The number reported from each posterior."
    )
    official: Annotated[Literal["bayes", "traditional", "higher"], _ANY_CASE] = Field(
        "higher", description="Which figure is the student's grade."
    )
    interval: Annotated[Probability, Field(le=0.999)] = Field(
        0.9, description="The probability inside the central interval."
    )
    combine: Annotated[Literal["weighted", "pooled"], _ANY_CASE] = Field(
        "weighted", description="One posterior for each category, or one for the course."
    )
    missing: Annotated[Literal["auto", "zero", "skip"], _ANY_CASE] = Field(
        "auto", description="Whether a blank counts as 0: once marked, always, or never."
    )
    open: Names = Field((), description="Items whose blanks do not count yet.")
    closed: Names = Field((), description="Items whose blanks count as 0.")
    letters: dict[Name, Percentage] = Field(
        CANVAS_LETTERS, description="The lowest score of each letter; Canvas's by default."
    )
    round: Annotated[int, Field(ge=0, le=6)] = Field(2, description="Decimals shown.")
    total_weight: Percentage = Field(100, description="What the weights must add up to.")
    score_range: tuple[float, float] = Field(
        (0, 1.5), description="A score outside this share of its points is taken for a typo."
    )
    categories: dict[Name, CategoryPolicy] = Field(
        {}, description="The categories; by default one, called All, with every item."
    )
    ignore: Names = Field((), description="Columns that do not count.")
    points: dict[Name, Points] = Field(
        {}, description="Points possible, where the file has none or to override it."
    )
    due: dict[Name, Date] = Field({}, description="Due dates, which put the items in time order.")
    words: dict[Name, Meaning] = Field(
        {}, description="What words in score cells mean, like `{absent: 0, complete: 100%}`."
    )
    curves: dict[Name, Curve] = Field({}, description="A curve for each item named.")
    late: Annotated[tuple[Late, ...], _ONE_OR_MANY] = Field((), description="Late penalties.")
    replace: Annotated[tuple[Replace, ...], _ONE_OR_MANY] = Field(
        (), description="Retakes, and finals that replace a lower score."
    )
    weightings: dict[Name, dict[Name, Percentage]] = Field(
        {}, description="Other sets of category weights, by name. Each student gets their best."
    )
    minimums: Annotated[tuple[Minimum, ...], _ONE_OR_MANY] = Field(
        (), description="Scores that cap the letter when they are not reached."
    )
    adjustments: Name | None = Field(
        None, description="The adjustments file, used unless `--adjustments` names another."
    )
    overrides: Annotated[Literal["keep", "replace"], _ANY_CASE] | None = Field(
        None,
        description="Asked when most of the class has an override in the LMS: `keep` if they are "
        "your decisions, `replace` if they are an earlier upload. `replace` lapses once an upload "
        "is recorded.",
    )
    same_item: dict[Name, Names] = Field(
        {}, description="Other names of an item, across files or weeks. The first name is used."
    )
    encoding: Encoding | None = Field(
        None, description="The encoding of a CSV file that is not Unicode, like `windows-1250`."
    )
    sheet: Name | None = Field(None, description="The workbook's sheet that holds the gradebook.")
    columns: IdentityColumns | None = Field(
        None, description="The identity columns, where their headings are unusual."
    )
    decimal: Annotated[Literal["dot", "comma"], _ANY_CASE] | None = Field(
        None, description="The file's decimal mark, where its numbers can be read two ways."
    )
    note_column: Name | None = Field(
        None, description="A column whose text is shown to each student as a personal note."
    )
    forecast: ForecastSettings | None = Field(
        None, description="`true`, or settings, to forecast the end of term."
    )
    growth: GrowthSettings | None = Field(None, description="A growth study.")

    _source: Source = PrivateAttr(Source(None, "", {}))

    @property
    def categories_or_all(self) -> dict[str, CategoryPolicy]:
        """The categories or, if the policy has none, one with every item."""
        return self.categories or {"All": CategoryPolicy(items=("*",))}

    @property
    def source(self) -> Source:
        """The file and text that this was read from."""
        return self._source

    def place(self, *keys: str | int) -> Place:
        """Name the file and line of a value, such as `place("categories", "Exams", "sigma")`."""
        return self._source.place(*keys)

    def path_to(self, name: str) -> Path:
        """Resolve a path that the policy gives."""
        return self._source.path.parent / name if self._source.path else Path(name)

    @field_validator("estimator", mode="before")
    @classmethod
    def _estimator(cls, typed: object) -> object:
        return _word_or_map(typed, ("mean", "mode", "median"), "{quantile: 0.6}")

    @field_validator("forecast", mode="before", json_schema_input_type=bool | ForecastSettings)
    @classmethod
    def _switch_or_settings(cls, typed: object) -> object:
        if isinstance(typed, str) and is_switch(typed) is None:
            raise ValueError(f"'{typed}' is not a choice. Use true, false or {{history: [...]}}.")
        return {None: typed, True: {}, False: None}[is_switch(typed)]

    @field_validator("letters", mode="wrap")
    @classmethod
    def _letters(cls, typed: object, read: ValidatorFunctionWrapHandler) -> dict[str, float]:
        has_signs = isinstance(typed, dict) and any("%" in str(each) for each in typed.values())
        return best_first(read(typed), has_percent_signs=has_signs)

    @field_validator("curves", mode="before")
    @classmethod
    def _curves(cls, typed: object) -> object:
        """An item that is listed without a value has no curve yet."""
        if not isinstance(typed, dict):
            return typed
        return {name: curve for name, curve in typed.items() if curve is not None}

    @field_validator(
        "score_range", mode="before", json_schema_input_type=tuple[float | str, float | str]
    )
    @classmethod
    def _score_range(cls, typed: object) -> tuple[float, float]:
        if not isinstance(typed, list | tuple) or len(typed) != 2:
            raise ValueError("Give the lowest and the highest score, like [0%, 150%].")
        ends = [number_and_sign(end) for end in typed]
        # Nobody means "scores above 9% are typos", so small bare numbers are fractions.
        are_percent = ends[1][0] >= 10 and isinstance(typed[1], str)
        low, high = (end / 100 if signed or are_percent else end for end, signed in ends)
        if low >= high:
            raise ValueError("The lowest score comes first, like [0%, 150%].")
        return low, high
