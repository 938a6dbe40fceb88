"""Works out each late student's own deadline, on the clock of the export's time zone."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook.dates import read_times
from bayesgrade_xl.gradebook.model import Column, Companions, Gradebook

_MINUTE = datetime.timedelta(minutes=1)
_ON_TIME_SAMPLES = 15


class Deadlines(NamedTuple):
    """Students by columns."""

    due_at: Floats
    """What the clock showed, as `on_the_clock` counts it. NaN where the export does not say."""
    clock_change: Floats
    """The minutes by which the clocks went forward between the deadline and the submission."""


def on_the_clock(time: datetime.datetime) -> float:
    """Return the minutes since 1970 began, going by the clock's face and not its time zone."""
    return time.replace(tzinfo=datetime.UTC).timestamp() / 60


def read_deadlines(gradebook: Gradebook, columns: Sequence[int], minutes_late: Floats) -> Deadlines:
    """Take the lateness from each submission time, so that an extension in the LMS counts too."""
    shape = minutes_late.shape
    texts = np.array([_times(gradebook, gradebook.columns[at]) for at in columns], dtype=object).T
    is_late = minutes_late > 0
    # The last work that was on time shows whether the deadline fell in summer time.
    on_time = [
        text
        for own, late in zip(texts.T, is_late.T, strict=True)
        for text in sorted(own[~late])[-_ON_TIME_SAMPLES:]
    ]
    times = read_times([*texts[is_late], *on_time])
    clock = np.array([on_the_clock(each) if each else np.nan for each in times])
    offset = np.array([((each and each.utcoffset()) or 0 * _MINUTE) / _MINUTE for each in times])
    due_at, clock_change = np.full(shape, np.nan), np.zeros(shape)
    if (is_known := ~np.isnan(clock)).any():
        late = slice(int(is_late.sum()))
        due = (clock - offset)[late] - minutes_late[is_late]
        offset_when_due = _nearest((clock - offset)[is_known], offset[is_known], due)
        due_at[is_late] = due + offset_when_due
        clock_change[is_late] = np.where(is_known[late], offset[late] - offset_when_due, 0)
    return Deadlines(due_at, clock_change)


def _times(gradebook: Gradebook, column: Column) -> list[str]:
    """Return each student's submission time as it is written, from whichever file has it."""
    found = [""] * len(gradebook.students)
    for number, position in ((column.sheet, column.position), *column.also):
        sheet = gradebook.sheets[number]
        beside = sheet.layout.companions.get(position, Companions())
        if beside.handed_in is not None and beside.lateness is not None:
            own = (sheet.grid.rows[row][beside.handed_in] * (row >= 0) for row in sheet.rows)
            found = [earlier or text for earlier, text in zip(found, own, strict=True)]
    return found


def _nearest(moments: Floats, values: Floats, wanted: Floats) -> Floats:
    """Return the value at the moment that is nearest to each of those wanted."""
    order = np.lexsort((values, moments))
    halfway = (moments[order][:-1] + moments[order][1:]) / 2
    return values[order][np.searchsorted(halfway, wanted)]
