"""Drafts a study's policy from its table."""

import datetime

import numpy as np

from bayesgrade_xl.growth.reading.occasions import Calendar, calendar_of
from bayesgrade_xl.growth.reading.records import RecordReader, Records
from bayesgrade_xl.growth.reading.table_shapes import StudyLayout, find_layout, words
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.editing import Commented, inline, new_policy
from bayesgrade_xl.policy.growth import GrowthSettings
from bayesgrade_xl.spreadsheet.grid import Grid


def draft_growth(grid: Grid, encoding: str | None = None) -> str | None:
    """Return a commented policy, or None if the table is not a study's."""
    layout = find_layout(grid, Policy())
    if layout is None or not _is_a_study(grid, layout):
        return None
    records = RecordReader(grid, layout, Policy()).read()
    if not (measures := records.measures):
        return None
    unit, is_guess = _unit(records)
    calendar = calendar_of(records, GrowthSettings.model_validate({"time_unit": unit}))
    unit_choices = "day, week, month or year" + (". This is a guess" if is_guess else "")
    growth = {
        "time_unit": Commented(unit, unit_choices),
        "occasions": _occasions(calendar),
        "measures": Commented(
            {name: Commented({}) for name in measures},
            above=[
                "Add each one's published reliability, and a title for parents, like",
                "{reliability: 0.9, title: Word reading}.",
            ],
            below=[
                "The score to reach at the last occasion:",
                f"benchmark: {inline(_example_benchmark(records))}",
                "An earlier cohort's table makes a mid-year forecast much better:",
                "history: [last-year.csv]",
                "To propose children for support (objective: benchmark, shortfall or reserved):",
                "support: {seats: 20, effect: {mean: 0.3, sd: 0.1}, objective: shortfall}",
            ],
        ),
    }
    opening = "A growth study, drafted from its table. Check each line before you run it."
    reading = {"encoding": encoding} if encoding else {}
    course = Commented(grid.path.stem, above=[opening])
    return new_policy({"course": course, **reading, "growth": growth})


def _occasions(calendar: Calendar) -> Commented:
    """Return the windows, and one to come. That is a comment, unless there is only one other."""
    typed = datetime.date.fromisoformat if calendar.has_dates else float

    def window(*times: float) -> list[object]:
        return [typed(calendar.written(time)) for time in times]

    pairs = zip(calendar.names, calendar.windows, strict=True)
    windows = {name: Commented(window(*times)) for name, times in pairs}
    start, end = calendar.windows[-1]
    coming, last = window(end, 2 * end - start), calendar.names[-1]
    if len(windows) == 1:
        windows["next"] = Commented(coming)
    else:
        windows[last] = Commented(windows[last].value, below=[f"next: {inline(coming)}"])
    advice = "Each window is [from, to). The last occasion is the one that is forecast, so add"
    return Commented(windows, above=[advice, "any that are still to come."])


def _example_benchmark(records: Records) -> dict[str, object]:
    """Return the last measure that has a score, with its median."""
    scored = np.flatnonzero(~np.isnan(records.score))
    measure = records.measure.codes[scored[-1]]
    median = np.median(records.score[scored][records.measure.codes[scored] == measure])
    return {"measure": records.measure.distinct[measure], "score": float(f"{median:g}")}


def _is_a_study(grid: Grid, layout: StudyLayout) -> bool:
    """A wide table is a study only if it plainly repeats its measures."""
    if layout.shape == "long":
        return True
    rows = grid.rows[layout.header_row + 1 :]
    if any(fold(cell) == "points possible" for row in rows[:3] for cell in row):
        return False
    if layout.shape == "by child":
        names = [fold(name) for block in layout.blocks for name in block.measures]
        return len(set(names)) < len(names) > 2 * len(layout.unread)
    who = [layout.fields[f] for f in ("id", "student", "name", "last_name") if f in layout.fields]
    children = [key for row in rows if any(key := tuple(row[at] for at in who))]
    return len(children) > 1.3 * len(set(children))


def _unit(records: Records) -> tuple[str, bool]:
    """Return the unit of time, and whether it is only a guess from the size of the times."""
    times = records.time[~np.isnan(records.time)]
    if records.has_dates or not len(times):
        return "month", False
    header = records.grid.rows[records.layout.header_row]
    timed = [block.fields["time"] for block in records.layout.blocks if "time" in block.fields]
    said = " ".join(words(header[at]) for at in timed)
    for unit in ("day", "week", "month", "year"):
        if unit in said:
            return unit, False
    rounds = len(calendar_of(records, GrowthSettings()).names)
    gap = np.ptp(times) / max(rounds - 1, 1)
    if 0 < gap <= 1.5:
        return "year", True
    return "month" if gap <= 13 else "week" if gap <= 30 else "day", True
