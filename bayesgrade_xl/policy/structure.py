"""The terms of a school year, and the tracks on which some students are graded differently."""

from typing import Self

from pydantic import Field, model_validator

from bayesgrade_xl.policy.values import Date, Name, Names, Percentage, Section, key


class TermPolicy(Section):
    """A quarter, a semester or an exam that has a grade of its own."""

    weight: Percentage = Field(description="Its percentage of the course.")
    items: Names = key((), "Its items, whatever their sheet or date.")
    sheet: Name | None = key(None, "The workbook's sheet that holds its items.")
    due: tuple[Date, Date] | None = key(None, "The first and the last day on which they are due.")

    @model_validator(mode="after")
    def _says_which_items(self) -> Self:
        if not (self.items or self.sheet or self.due):
            raise ValueError("Say which items are in it, with 'items', 'sheet' or 'due'.")
        if self.sheet and self.due:
            raise ValueError("Give 'sheet' or 'due', and not both.")
        if self.due and self.due[0] > self.due[1]:
            raise ValueError("Under 'due', the first day comes before the last.")
        return self


class TrackPolicy(Section):
    """Other weights or letters for some students, such as those who take it for graduate credit."""

    sections: Names = key((), "Its sections. `track` in the adjustments adds single students.")
    weights: dict[Name, Percentage] = key(
        {}, "The weights of the top-level categories. One that is left out has weight 0."
    )
    letters: dict[Name, Percentage] = key({}, "The lowest score of each of its letters.")

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.weights or self.letters):
            raise ValueError("This track changes nothing. Give it 'weights', 'letters' or both.")
        return self
