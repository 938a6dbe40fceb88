"""The columns that we add to a gradebook, and where they go."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from bayesgrade_xl import headings
from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.grading import Results
from bayesgrade_xl.rules.letters import as_shown, on_scale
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


def result_columns(results: Results, without: Collection[str] = ()) -> list[NewColumn]:
    """Return the columns, on the course's scale. The terms in `without` get none of their own."""
    plan, belief, decimals = results.plan, results.belief, results.plan.policy.round

    def grades(heading: str, values: Floats, decimals: int = decimals) -> NewColumn:
        return numbers(heading, on_scale(plan, values), decimals)

    def of_categories(own: Results) -> Iterator[NewColumn]:
        [tree], belief = own.plan.reported, own.belief
        for _, group in tree.descendants():
            heading = headings.CATEGORY_PREFIX + f"{tree.name} {group.name}".lstrip()
            yield grades(heading, belief.of_group(group, belief.estimator))

    columns = [
        numbers(headings.TRADITIONAL, results.shown.traditional, decimals),
        numbers(headings.ESTIMATE, results.shown.estimate, decimals),
        grades(headings.SD, belief.sd, max(decimals, 2)),
        grades(headings.LOW, belief.spread.low),
        grades(headings.HIGH, belief.spread.high),
        NewColumn(headings.LETTER, results.letter),
    ]
    has_terms = bool(plan.terms) and plan.term is None
    if not has_terms:
        columns += of_categories(results)
    if plan.policy.official != "bayes" or results.has_set_letter.any():
        columns += [
            numbers(headings.OFFICIAL, results.shown.official, decimals),
            NewColumn(headings.OFFICIAL_LETTER, results.official_letter),
        ]
    if forecast := results.forecast:
        columns += [
            grades(headings.FORECAST, forecast.mean),
            grades(headings.FORECAST_LOW, forecast.low),
            grades(headings.FORECAST_HIGH, forecast.high),
        ]
    for term, own in zip(plan.terms, results.terms, strict=True) if has_terms else ():
        if term.name not in without:
            *titles, letter = (
                f"{headings.CATEGORY_PREFIX}{term.name} {each}" for each in headings.OF_TERM
            )
            columns += (numbers(*each, decimals) for each in zip(titles, own.shown, strict=True))
            columns += (NewColumn(letter, own.official_letter), *of_categories(own))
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
