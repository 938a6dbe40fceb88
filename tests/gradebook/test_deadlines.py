"""An item's deadline is its late work's submission time less its lateness."""

from datetime import UTC, date, datetime

from tests.gradebook.reading import read, saved, scores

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
