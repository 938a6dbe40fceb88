"""The columns that we add to a gradebook, and where they go."""

from collections.abc import Sequence
from typing import NamedTuple

from bayesgrade_xl import headings
from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.grading import Results
from bayesgrade_xl.rules.letters import as_shown
from bayesgrade_xl.spreadsheet.delimited import as_text


class NewColumn(NamedTuple):
    """One new column, with a value or None for each student."""

    heading: str
    values: Sequence[float | str | None]
    decimals: int | None = None
    """None for text. Numbers are rounded already."""


def numbers(heading: str, values: Floats, decimals: int) -> NewColumn:
    """Make a column of rounded numbers, empty where they are NaN."""
    shown = as_shown(values, decimals).tolist()
    return NewColumn(heading, [value if value == value else None for value in shown], decimals)


def cell_texts(column: NewColumn, decimal_mark: str = ".") -> list[str]:
    """Return a column's values as they are written in a delimited file."""
    distinct = set(column.values) - {None}
    if column.decimals is None:
        texts = {value: as_text(str(value)) for value in distinct}
    else:
        spec = f".{column.decimals}f"
        texts = {value: format(value, spec).replace(".", decimal_mark) for value in distinct}
    return [texts.get(value, "") for value in column.values]


def result_columns(results: Results) -> list[NewColumn]:
    plan, belief, decimals = results.plan, results.belief, results.plan.policy.round
    by_category = belief.by_category(belief.estimator)
    columns = [
        numbers(headings.TRADITIONAL, results.traditional, decimals),
        numbers(headings.ESTIMATE, results.estimate, decimals),
        numbers(headings.SD, belief.sd, max(decimals, 2)),
        numbers(headings.LOW, belief.spread.low, decimals),
        numbers(headings.HIGH, belief.spread.high, decimals),
        NewColumn(headings.LETTER, results.letter),
        *(
            numbers(headings.CATEGORY_PREFIX + category.name, by_category[:, number], decimals)
            for number, category in enumerate(plan.categories)
        ),
    ]
    if plan.policy.official != "bayes" or results.has_set_letter.any():
        columns += [
            numbers(headings.OFFICIAL, results.official, decimals),
            NewColumn(headings.OFFICIAL_LETTER, results.official_letter),
        ]
    if forecast := results.forecast:
        columns += [
            numbers(headings.FORECAST, forecast.mean, decimals),
            numbers(headings.FORECAST_LOW, forecast.low, decimals),
            numbers(headings.FORECAST_HIGH, forecast.high, decimals),
        ]
    return columns


def place_columns(sheet: Sheet, new_headings: Sequence[str]) -> tuple[list[int], list[int]]:
    """Return each column's place, which stays that of an earlier run, and the places left over."""
    header = [heading.strip() for heading in sheet.grid.rows[sheet.layout.header_row]]
    earlier = {header[at]: at for at in sheet.own_columns}
    taken = {earlier.get(heading) for heading in new_headings}
    free = [at for at in sheet.own_columns if at not in taken]
    right = iter(range(len(header), len(header) + len(new_headings)))
    positions = [
        earlier[heading] if heading in earlier else free.pop(0) if free else next(right)
        for heading in new_headings
    ]
    return positions, free
