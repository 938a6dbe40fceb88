"""When an item was due, from a row of dates or from its late work's time less its lateness."""

from datetime import UTC, date, datetime

import pytest

from bayesgrade_xl.gradebook.dates import read_dates
from tests.gradebook.reading import read, saved, scores


def due(*texts, policy=""):
    names = ",".join(f"Task {k} /10" for k in range(len(texts)))
    cells = ",".join(f'"{text}"' for text in texts)
    return [
        each.due
        for each in read(f"ID,{names}\nDue,{cells}\n1{',8' * len(texts)}\n", policy).columns
    ]


@pytest.mark.parametrize(
    ("texts", "order"),
    [
        (("Sep 5 11:59 PM", "Nov 7 9:00 AM"), [0, 1]),
        (("Nov 7 9:00 AM", "Sep 5 at 11:59pm EST"), [1, 0]),
        (("Jan 12", "Fri, Nov 20", "5-Dec"), [1, 2, 0]),
        (("1/12 23:59", "11/20 9:00", "12/5"), [1, 2, 0]),
        (("12.1.", "20.11.", "5.12."), [1, 2, 0]),
        (("Mar 2", "Feb 29", "Jan 30"), [2, 1, 0]),
        (("Sep 1", "Oct 1", "Feb 1", "Apr 1", "Jun 20"), [0, 1, 2, 3, 4]),
    ],
)
def test_dates_without_a_year_fall_in_order_within_one_course(texts, order):
    days = due(*texts)
    assert sorted(range(len(days)), key=days.__getitem__) == order
    assert (max(days) - min(days)).days < 300


def test_a_missing_year_comes_from_the_other_dates_or_the_policy():
    assert due("Dec 5", "Jan 12, 2020") == [date(2019, 12, 5), date(2020, 1, 12)]
    assert due("", "Jan 12", policy="due: {Task 0: 2019-11-01}")[1] == date(2020, 1, 12)


@pytest.mark.parametrize(
    "text",
    ["Mar 4, 2026 11:59 PM", "Due 4 March 2026", "4 de marzo de 2026", "4-Mar-26", "2026/03/04"],
)
def test_a_date_is_read_however_it_is_written(text):
    assert due(text) == [date(2026, 3, 4)]


@pytest.mark.parametrize("text", ["TBA", "Week 3", "12", "11:59 PM", "March 2026", "2026-13-45"])
def test_what_names_no_day_is_no_date(text):
    assert due(text) == [None]


def test_a_time_of_day_is_never_taken_for_the_year():
    assert read_dates(["Sep 5 11:59 PM", "9/15 10:00"]) == [None, None]


HEADER = "SID,HW,HW - Max Points,HW - Submission Time,HW - Lateness (H:M:S)\n"


def export(*submissions, score=8):
    rows = (f"{k},{score},10,{time},{late}\n" for k, (time, late) in enumerate(submissions, 1))
    return HEADER + "".join(rows)


def deadline(*submissions):
    return read(export(*submissions)).columns[0].deadline


def test_the_deadline_keeps_its_time_zone():
    found = deadline(("2026-09-13 22:59:00 -0400", "47:00:00"))
    assert found == datetime(2026, 9, 12, 3, 59, tzinfo=UTC)
    assert found.date() == date(2026, 9, 11)


def test_one_students_extension_does_not_move_the_deadline():
    extended, usual = ("2026-10-20 13:00:00 +0000", "1:00:00"), ("2026-10-09 14:00:10Z", "2:00:11")
    assert deadline(extended, usual) == datetime(2026, 10, 9, 12, tzinfo=UTC)


def test_the_deadline_is_unknown_without_late_work_or_a_readable_time():
    assert deadline(("2026-09-13 11:00:00 +0000", "00:00:00")) is None
    assert deadline(("soon", "1:00:00")) is None


def test_times_that_a_spreadsheet_saved_again_give_the_deadline():
    assert deadline(("3/4/2026 11:00", "48:00:00"), ("3/31/2026 9:00", "0")).day == 2
    assert deadline(("3/4/2026 11:00", "48:00:00"), ("31/3/2026 9:00", "0")).day == 1


def test_a_time_saved_again_keeps_its_hour():
    found = deadline(("9/13/2026 11:30 PM", "0:30:00"))
    assert found == datetime(2026, 9, 13, 23, tzinfo=UTC)


def test_a_join_keeps_the_deadline_and_the_lateness_of_unmarked_work():
    late = saved(export(("2026-09-13 11:00:00 +0000", "47:00:00"), score=""), "b.csv")
    book = read([saved("SID,HW /10\n1,\n", "a.csv"), late])
    assert book.columns[0].deadline == datetime(2026, 9, 11, 12, tzinfo=UTC)
    assert (scores(book), book.minutes_late.tolist()) == ({"1": ["pending"]}, [[47 * 60]])
