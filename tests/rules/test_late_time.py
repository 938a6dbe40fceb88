"""What lateness costs under steps, rates, cut-offs, working days and extensions."""

import pytest

from bayesgrade_xl import BayesgradeError, export_syllabus, parse_policy
from tests.rules.small_course import said
from tests.rules.test_late import gradescope


def essays(*handed_in, score=60):
    """Each student has one essay, given as its submission time and lateness."""
    return gradescope(*({"Essay": (score, 100, *each)} for each in handed_in))


def late_by(*lengths, score=60):
    return essays(*(("", length) for length in lengths), score=score)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        # On time, then 1 second, 12, 24, 30, 72 and 73 hours late.
        ("steps: {1 day: 10%, 3 days: 50%}", [60, 50, 50, 50, 10, 10, 0]),
        ("steps: {72 hours: 50%, 12 hours: 0%}, of: score", [60, 60, 60, 30, 30, 30, 0]),
        ("steps: {1 day: 10%, 1 week: 50%}, zero_after: 30 h", [60, 50, 50, 50, 10, 0, 0]),
        ("per_day: 10%, zero_after: 3 days", [60, 50, 50, 50, 40, 30, 0]),
        ("per_day: 10%, at_most: 20%, zero_after: 3 days", [60, 50, 50, 50, 40, 40, 0]),
        ("per_day: 24%, prorate: true", [60, 60, 48, 36, 30, 0, 0]),
        ("per_hour: 1%", [60, 59, 48, 36, 30, 0, 0]),
        ("per_day: 10%, of: score", [60, 54, 54, 54, 48, 42, 36]),
        ("zero_after: 0, slip_days: 3", [60, 60, 60, 60, 60, 60, 0]),
        ("steps: {1 day: 10%}, slip_days: 1, grace_minutes: 5", [60, 60, 60, 60, 50, 0, 0]),
        ("earns_at_most: 55%", [60, 55, 55, 55, 55, 55, 55]),
        ("earns_at_most: 70%, zero_after: 3 days", [60, 60, 60, 60, 60, 60, 0]),
        ("per_day: 10%, earns_at_most: 45%", [60, 45, 45, 45, 40, 30, 20]),
        ("per_day: 10%, not_below: 40%, zero_after: 3 days", [60, 50, 50, 50, 40, 40, 0]),
        ("per_day: 10%, not_below: 65%", [60, 60, 60, 60, 60, 60, 60]),
    ],
)
def test_each_kind_of_penalty(graded, rule, expected):
    book = late_by("0:00:00", "0:00:01", "12:00:00", "24:00:00", "30:00:00", "72:00:00", "73:00:00")
    assert graded(book, f"late: {{{rule}}}").traditional.tolist() == expected


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("steps: {7 days: 50%}, of: score", "Lowered from 60 to 30 for being 1 day 6 hours late."),
        ("per_hour: 1%", "Lowered from 60 to 30 for 30 late hours."),
        ("zero_after: 1 day", "Lowered from 60 to 0, as it counts as more than 1 day late."),
    ],
)
def test_the_student_is_told_what_was_charged(graded, rule, text):
    assert said(graded(late_by("30:00:00"), f"late: {{{rule}}}")) == [("Essay", text)]


DUE_ON_FRIDAY_AT_NOON = essays(
    ("2026-10-11 18:00:00 +0100", "54:00:00"),  # 12 working hours
    ("2026-10-12 12:00:00 +0100", "72:00:00"),  # 24
    ("2026-10-13 13:00:00 +0100", "97:00:00"),  # 49
    ("2026-10-19 11:00:00 +0100", "239:00:00"),  # 143
)
WORKING = "late: {per_day: 5%%, of: score, working_days: true, zero_after: 5 days%s}"


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", [57, 57, 51, 0]),
        (", holidays: 2026-10-12", [57, 57, 54, 45]),
        # Two days move the deadline to Sunday, which saves just Friday afternoon.
        (", slip_days: 2", [60, 57, 54, 0]),
    ],
)
def test_weekends_and_holidays_do_not_count(graded, more, expected):
    assert graded(DUE_ON_FRIDAY_AT_NOON, WORKING % more).traditional.tolist() == expected


def test_no_slip_day_is_spent_on_a_day_that_does_not_count(graded):
    results = graded(DUE_ON_FRIDAY_AT_NOON, WORKING % ", slip_days: 5")
    assert said(results) == [("Essay", "Used 1 slip day.")]


def test_working_time_starts_at_the_students_own_deadline(graded):
    """Gradescope gave the last student until Wednesday, and counts their lateness from then."""
    monday, saturday = "2026-10-12 12:00:00 +0000", "2026-10-17 12:00:00 +0000"
    book = essays((monday, "72:00:00"), (monday, "72:00:00"), (saturday, "72:00:00"))
    assert graded(book, WORKING % "").traditional.tolist() == [57, 57, 51]


def test_working_days_need_a_deadline(graded):
    with pytest.raises(BayesgradeError, match=r"Only working days count.*when this was due: Essay"):
        graded(late_by("60:00:00"), WORKING % "")
    assert (
        graded(late_by("60:00:00"), WORKING % "" + "\ndue: {Essay: 2026-10-09}").traditional == 57
    )
    assert (
        graded(late_by("60:00:00"), WORKING % "" + "\ndue: {Essay: 2026-10-05}").traditional == 51
    )


# Due on Friday at 17:00. The clocks go back on Sunday, and it comes in on Monday at 16:30.
CLOCKS_GO_BACK = essays(
    ("2026-10-23 16:00:00 +0100", "00:00:00"), ("2026-10-26 16:30:00 +0000", "72:30:00")
)


@pytest.mark.parametrize(
    ("rule", "adjustments", "expected"),
    [
        ("per_day: 10%, working_days: true", None, 50),
        ("per_day: 10%", "- {student: 2, extension: {Essay: 3 days}}", 60),
        ("zero_after: 0, slip_days: 3", None, 60),
        ("per_day: 10%, slip_days: 3", None, 50),
    ],
)
def test_days_are_those_of_the_exports_clock(graded, rule, adjustments, expected):
    assert graded(CLOCKS_GO_BACK, f"late: {{{rule}}}", adjustments).traditional[1] == expected


def test_an_extension_moves_one_students_deadline_before_any_slip_day(graded):
    book = late_by("50:00:00", "50:00:00", "50:00:00", score=90)
    adjustments = (
        "- {student: 1, extension: {Essay: 1 day}, reason: Illness.}\n"
        "- {student: 3, extension: {Essay: 2 days 2 hours}}"
    )
    results = graded(book, "late: {per_day: 10%, slip_days: 1}", adjustments)
    assert results.traditional.tolist() == [80, 70, 90]
    assert said(results)[0] == ("Essay", "Your deadline was extended by 1 day. Illness.")
    assert len(said(results, 2)) == 1


def test_an_extension_that_does_nothing_is_pointed_out(graded):
    book, adjustments = late_by("50:00:00"), "- {student: 1, extension: {Essay: 1 day}}"
    assert "an extension changes nothing on: Essay" in graded(book, "", adjustments).warnings[-1]


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ("per_day: 5%, per_hour: 1%", "Give one of"),
        ("slip_days: 3", "Give one of"),
        ("steps: {1 day: 50%, 2 days: 10%}", "Later work would lose less"),
        ("steps: {1 day: 10%, 24 hours: 20%}", "same length"),
        ("steps: {1: 10%}", "steps: '1' is not a length of time"),
        ("steps: {1 day: 10%}, prorate: true", "'prorate' needs"),
        ("zero_after: 5 working days", "also set 'working_days: true'"),
        ("zero_after: 9999 weeks", "longer than the limit"),
        ("per_day: 5%, holidays: 2026-10-12", "Add 'working_days: true'"),
    ],
)
def test_a_rule_without_one_meaning_is_refused(rule, problem):
    with pytest.raises(BayesgradeError, match=problem):
        parse_policy(f"late: {{{rule}}}")


@pytest.mark.parametrize(
    ("rule", "scores", "words"),
    [
        ("per_day: 2 points", [16, 10], "loses 2 points for each day"),
        ("per_day: 2 points, at_most: 25%", [16, 13], "up to 25%."),
        ("per_day: 10%, at_most: 1 pt", [17, 17], "up to 1 point."),
        ("steps: {1 day: 0, 1 week: 3 marks}", [18, 15], "3 points if up to 7 days late"),
    ],
)
def test_a_penalty_in_points(graded, rule, scores, words):
    book = gradescope(*({"Essay": (18, 20, "", late)} for late in ("5:00:00", "90:00:00")))
    policy = parse_policy(text := f"late: {{{rule}}}")
    assert graded(book, text).traditional.tolist() == [5 * each for each in scores]
    assert words in export_syllabus(policy)
    stored = policy.model_dump_json(exclude_unset=True)
    assert graded(book, stored).traditional.tolist() == [5 * each for each in scores]


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("earns_at_most: 50%", "Lowered from 60 to 50, as late work earns 50% at most."),
        (
            "per_day: 15%, not_below: 40%",
            "Lowered from 60 to 40 for 2 late days, as the penalty stops at 40%.",
        ),
    ],
)
def test_a_limit_on_late_work_is_explained(graded, rule, text):
    assert said(graded(late_by("30:00:00"), f"late: {{{rule}}}")) == [("Essay", text)]


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ("per_day: 2 points, of: score", "no share of the score"),
        ("per_day: -2 points", "without the minus sign"),
        ("steps: {1 day: 10%, 2 days: 5 points}", "every step in points"),
        ("zero_after: 0, not_below: 40%", "there is none"),
        ("per_day: 5%, not_below: 70%, earns_at_most: 70%", "takes nothing"),
        ("earns_at_most: 70", "Write 0.7 or 70%"),
    ],
)
def test_limits_that_cannot_be_meant_are_refused(rule, problem):
    with pytest.raises(BayesgradeError, match=problem):
        parse_policy(f"late: {{{rule}}}")
