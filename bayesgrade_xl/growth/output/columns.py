"""A study's forecast columns, and the table that has them in one row for each child."""

from collections.abc import Sequence

import numpy as np

from bayesgrade_xl.growth.reading.table_shapes import ABSENCE, CHANCE, FORECAST, HIGH, LOW, SEAT
from bayesgrade_xl.growth.results import GrowthResults
from bayesgrade_xl.output.columns import NewColumn, cell_texts, numbers
from bayesgrade_xl.spreadsheet.delimited import as_text, delimited
from bayesgrade_xl.spreadsheet.grid import Dialect


def forecast_columns(results: GrowthResults) -> list[NewColumn]:
    """Return the columns, from left to right."""
    study, forecasts = results.study, results.forecasts
    columns = [
        numbers(heading.format(name), values[:, at], study.decimals[at] + 1)
        for at, name in enumerate(study.measures)
        for heading, values in zip(
            (FORECAST, LOW, HIGH), (forecasts.mean, forecasts.low, forecasts.high), strict=True
        )
    ]
    if results.chance is not None:
        columns.append(numbers(CHANCE, 100 * results.chance, 1))
    if plan := results.plan:
        seats = np.where(plan.seats, "yes", np.where(plan.candidates, "no", ""))
        columns.append(NewColumn(SEAT, [seat or None for seat in seats.tolist()]))
    if study.is_absent.any():
        columns.append(NewColumn(ABSENCE, [absence or None for absence in study.absences]))
    return columns


def forecast_table(results: GrowthResults, columns: Sequence[NewColumn]) -> tuple[str, bytes]:
    """Return the file's name and contents, with the separator and decimal mark of the scores."""
    study, sheet = results.study, results.study.sheet
    schools, classrooms = zip(*study.homes, strict=True)
    who = [
        NewColumn("student", [child.id for child in study.children]),
        NewColumn("name", [child.name for child in study.children]),
        NewColumn("school", schools),
        NewColumn("classroom", classrooms),
    ]
    delimiter, mark = sheet.grid.dialect.delimiter, sheet.decimal_mark
    # Excel reads a file as UTF-8 only if it starts with a byte order mark.
    is_plain = all(str(value).isascii() for each in who for value in each.values)
    is_plain &= "".join(study.measures).isascii()
    dialect = Dialect(delimiter, "utf_8" if is_plain else "utf_8_sig")
    texts = [[as_text(each.heading), *cell_texts(each, mark)] for each in (*who, *columns)]
    return f"{study.paths[0].stem}-forecasts.csv", delimited(zip(*texts, strict=True), dialect)
