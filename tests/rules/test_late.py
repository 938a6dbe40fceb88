"""Slip days follow the calendar, and lateness that is already known counts."""

import pytest

from bayesgrade_xl import BayesgradeError, grade, parse_policy
from bayesgrade_xl.grading.needed import needed_scores
from tests.rules.small_course import BOOK, said

ENDINGS = ("", " - Max Points", " - Submission Time", " - Lateness (H:M:S)")


def gradescope(*students):
    """Each student is a map of item to its score, points, submission time and lateness."""
    lines = [["Name", "SID", "Email", *(name + end for name in students[0] for end in ENDINGS)]]
    for number, items in enumerate(students, start=1):
        who = [f"Student {number}", str(number), f"s{number}@example.edu"]
        lines.append(who + [str(cell) for cells in items.values() for cell in cells])
    return "\n".join(map(",".join, lines))


def two_late_items(project_time, homework_time):
    return gradescope(
        {
            "Project 1": (100, 100, project_time, "47:00:00"),
            "HW 9": (20, 20, homework_time, "47:00:00"),
        }
    )


SLIP_DAYS = """categories: {HW: {weight: 10}, Project: {weight: 90}}
late: {per_day: 10%, slip_days: 2}
"""
SEPTEMBER, NOVEMBER = "2026-09-13 11:00:00 +0000", "2026-11-22 11:00:00 +0000"


def test_slip_days_go_by_the_exports_deadlines(graded):
    assert graded(two_late_items(SEPTEMBER, NOVEMBER), SLIP_DAYS).traditional == [98]
    assert graded(two_late_items(NOVEMBER, SEPTEMBER), SLIP_DAYS).traditional == [82]


def test_the_policys_dates_come_before_the_exports(graded):
    policy = SLIP_DAYS + "due: {HW 9: 2026-09-01}"
    assert graded(two_late_items(SEPTEMBER, NOVEMBER), policy).traditional == [82]


def test_an_unknown_order_is_asked_for_only_where_it_changes_a_grade(graded):
    book = two_late_items("", "")
    with pytest.raises(BayesgradeError, match="does not say when this was due: HW 9, Project 1"):
        graded(book, SLIP_DAYS)
    assert graded(book, SLIP_DAYS.replace("slip_days: 2", "slip_days: 4")).traditional == [100]
    assert graded(book, SLIP_DAYS.replace("slip_days: 2", "slip_days: 0")).traditional == [80]


def test_one_numbered_series_needs_no_dates(graded):
    book = gradescope({"HW 10": (10, 10, "", "47:00:00"), "HW 9": (90, 90, "", "47:00:00")})
    assert graded(book, "late: {per_day: 10%, slip_days: 2}").traditional == [98]


def essays(third):
    marked = {f"Essay {number}": (85, 100, SEPTEMBER, "00:00:00") for number in (1, 2)}
    return gradescope(marked | {"Essay 3": (third, 100, NOVEMBER, "71:00:00")})


ESSAYS = """official: traditional
letters: {A: 90, B: 80, C: 70, F: 0}
late: {per_day: 10%}
forecast: true
categories: {Essay: {expected: 3}}
"""


def test_known_lateness_counts_in_the_needed_score_and_the_forecast(graded):
    results = graded(essays(""), ESSAYS)
    needed = needed_scores(results)
    # Three days cost 30 points, so full marks end on (85 + 85 + 70) / 3.
    assert (needed.to_keep[0], needed.best[0]) == (100, 80)
    assert results.forecast.high[0] <= 80
    assert graded(essays(100), ESSAYS).official_letter == ["B"]
    assert graded(essays(99), ESSAYS).official_letter == ["C"]


def test_late_optional_work_takes_no_slip_day_from_work_that_is_owed(graded):
    retake, project = (1, 100, SEPTEMBER, "47:00:00"), (100, 100, NOVEMBER, "47:00:00")
    policy = "late: {per_day: 10%, slip_days: 2}\nreplace: {items: Project, by: Retake}"
    assert graded(gradescope({"Retake": retake, "Project": project}), policy).traditional == [100]


def test_a_late_retake_takes_no_slip_day_from_other_optional_work(graded):
    work = {
        "Quiz": (70, 100, SEPTEMBER, "00:00:00"),
        "Retake": (1, 100, SEPTEMBER, "47:00:00"),
        "Bonus": (10, 10, NOVEMBER, "47:00:00"),
    }
    policy = (
        "categories: {All: {items: [Quiz, Bonus], extra_credit: [Bonus]}}\n"
        "late: {per_day: 10%, slip_days: 2}\nreplace: {items: Quiz, by: Retake}"
    )
    assert graded(gradescope(work), policy).traditional == [80]


@pytest.mark.parametrize("name", ["HW", "Worksheet"])
def test_of_two_items_due_together_the_weightier_gets_the_slip_days(graded, name):
    book = two_late_items(SEPTEMBER, SEPTEMBER).replace("HW", name)
    assert graded(book, SLIP_DAYS.replace("HW", name)).traditional == [98]


def late_work(tmp_path, *lateness):
    header, row = ["Name", "SID", "Email"], ["Ada", "7", "ada@example.edu"]
    for number, late in reversed(list(enumerate(lateness, start=1))):
        header += [
            f"HW {number}{end}"
            for end in ("", " - Max Points", " - Submission Time", " - Lateness (H:M:S)")
        ]
        row += ["8", "10", f"2027-0{number + 1}-10 01:04:00 -0500", late]
    (tmp_path / "scope.csv").write_text(f"{','.join(header)}\n{','.join(row)}\n", encoding="utf-8")
    return tmp_path / "scope.csv"


@pytest.mark.parametrize(
    ("late", "expected"),
    [("00:15:00", 80), ("00:15:01", 70), ("24:15:00", 70), ("24:15:01", 60), ("225:00:00", 30)],
)
def test_late_days_start_after_the_grace_period(tmp_path, late, expected):
    policy = parse_policy("late: {per_day: 10%, at_most: 50%, grace_minutes: 15}")
    assert grade(late_work(tmp_path, late), policy).traditional == [expected]


def test_slip_days_go_to_the_earliest_items(tmp_path):
    book = late_work(tmp_path, "25:00:00", "30:00:00")
    policy = parse_policy("late: {per_day: 10%, slip_days: 3}")
    assert sorted(said(grade(book, policy))) == [
        ("HW 1", "Used 2 slip days."),
        ("HW 2", "Lowered from 8 to 7 for 1 late day."),
        ("HW 2", "Used 1 slip day."),
    ]
    for entry in ("slip_days: 1", "on_time: HW 1"):
        (tmp_path / "a.yaml").write_text(
            f"- {{student: ada@example.edu, {entry}}}", encoding="utf-8"
        )
        assert grade(book, policy, adjustments=tmp_path / "a.yaml").traditional == [80]


def test_a_late_rule_needs_lateness(graded):
    with pytest.raises(BayesgradeError, match="line 1: The gradebook does not say how late"):
        graded(BOOK, "late: {per_day: 10%}")
