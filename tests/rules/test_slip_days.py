"""Slip days have a limit on each item, and can go where they help most."""

import itertools
import json
import random

import pytest

from bayesgrade_xl import BayesgradeError
from bayesgrade_xl.grading.needed import needed_scores
from tests.rules.small_course import said
from tests.rules.test_late import gradescope

WEIGHTED = "official: traditional\ncategories: {HW: {weight: 10}, Project: {weight: 90}}\n"


def work(**days):
    """Full marks on each item, an hour short of some days late, with no times."""
    return {
        name.replace("_", " "): (100, 100, "", f"{max(24 * late - 1, 0)}:00:00")
        for name, late in days.items()
    }


def test_one_item_takes_no_more_than_its_limit(graded):
    policy = "late: {per_day: 25%, slip_days: 4, slip_days_per_item: 2}"
    assert graded(gradescope(work(HW_1=3, HW_2=2)), policy).traditional == 87.5


def test_the_best_use_needs_no_dates(graded):
    book, rule = gradescope(work(HW_1=2, Project=2)), "late: {per_day: 10%, slip_days: 2"
    with pytest.raises(BayesgradeError, match="does not say when this was due"):
        graded(book, WEIGHTED + rule + "}")
    assert graded(book, WEIGHTED + rule + ", spend: best}").traditional == 98


def test_the_best_use_is_not_the_greedy_one(graded):
    """The first day saves nothing on the project, and the second saves all of it."""
    policy = WEIGHTED + "late: {zero_after: 0, slip_days: 2, spend: best}"
    assert graded(gradescope(work(HW_1=1, HW_2=1, Project=2)), policy).traditional == 90


def test_among_equal_uses_the_earliest_work_gets_the_days(graded):
    results = graded(
        gradescope(work(HW_10=1, HW_2=1)), "late: {per_day: 5%, slip_days: 1, spend: best}"
    )
    assert ("HW 2", "Used 1 slip day.") in said(results)


def test_no_day_is_spent_on_a_score_that_is_replaced_anyway(graded):
    policy = WEIGHTED + "late: {per_day: 10%, slip_days: 1, spend: best}\n"
    book = gradescope(work(HW_1=1, Project=1, Retake=0))
    assert graded(book, policy + "replace: {items: Project, by: Retake}").traditional == 100


def test_the_needed_score_moves_the_days_to_late_work_that_is_not_marked_yet(graded):
    book = gradescope(
        work(HW_1=2) | {"Project": ("", 100, "2026-11-22 11:00:00 +0000", "47:00:00")}
    )
    results = graded(book, WEIGHTED + "late: {per_day: 10%, slip_days: 2, spend: best}")
    assert (results.traditional, needed_scores(results).best) == (100, 98)


def test_work_that_only_another_track_owes_spends_no_days(graded):
    policy = (
        "categories: {HW: {weight: 100}, Project: {weight: 0}}\n"
        "tracks: {graduate: {weights: {HW: 50, Project: 50}}}\n"
        "late: {per_day: 10%, slip_days: 1}\ndue: {Project: 2026-10-01, HW 1: 2026-11-01}"
    )
    book = gradescope(work(HW_1=1, Project=1), work(HW_1=1, Project=1))
    assert graded(book, policy, "- {student: 2, track: graduate}").traditional.tolist() == [100, 95]


def test_too_many_ways_are_refused(graded):
    book = gradescope(work(**{f"HW_{at}": 3 for at in range(30)}, Retake=0))
    policy = "late: {per_day: 1%, slip_days: 20, spend: best}\nreplace: {items: HW *, by: Retake}"
    with pytest.raises(BayesgradeError, match="over 100,000 ways"):
        graded(book, policy)


@pytest.mark.parametrize("seed", range(30))
def test_no_other_use_gives_a_higher_grade(graded, seed):
    """Every use is tried in a class of copies, who get their days as extensions."""
    dice = random.Random(seed)
    names = ["HW 1", "HW 2", "HW 3", "Lab 1", "Lab 2"]
    row = {
        name: (dice.randint(3, 10) * size, 10 * size, "", f"{dice.choice([0, 5, 30, 60])}:00:00")
        for name in names
        for size in [dice.choice([1, 2, 5])]
    } | {"Exam": (dice.randint(30, 90), 100, "", "0:00:00")}
    penalties = [{"per_day": "20%"}, {"zero_after": "0"}, {"steps": {"1 day": 0.1, "2 days": 0.6}}]
    rules = [
        {"items": items, "of": dice.choice(["points", "score"]), **dice.choice(penalties)}
        for items in dice.choice([[["HW *", "Lab *"]], [["HW *"], ["Lab *"]]])
    ]
    categories = {"HW": {"weight": 30}, "Lab": {"weight": 30}, "Exam": {"weight": 40}}
    categories["HW"] |= dice.choice([{}, {"full_credit": "60%"}, {"within": "equal"}])
    policy = {"categories": categories}
    for key, value in {
        "floor": "40%",
        "weightings": {"Other": {"HW": 10, "Lab": 70, "Exam": 20}},
        "replace": {"items": dice.choice(["HW *", "Lab 1"]), "by": dice.choice(["Exam", "Lab 2"])},
    }.items():
        policy |= {key: value} if dice.random() < 0.4 else {}
    days, per_item, extra = dice.randint(0, 3), dice.randint(1, 3), dice.randint(0, 2)

    def is_allowed(use):
        by_rule = [sum(use)] if len(rules) == 1 else [sum(use[:3]), sum(use[3:])]
        return sum(max(each - days, 0) for each in by_rule) <= extra

    uses = list(filter(is_allowed, itertools.product(range(per_item + 1), repeat=len(names))))
    extensions = [
        {
            "student": at,
            "extension": {name: f"{n} days" for name, n in zip(names, use, strict=True)},
        }
        for at, use in enumerate(uses, 1)
    ]
    copies = gradescope(*[row] * len(uses))
    tried = graded(copies, json.dumps(policy | {"late": rules}), json.dumps(extensions))
    slips = {"slip_days": days, "slip_days_per_item": per_item, "spend": "best"}
    best = json.dumps(policy | {"late": [rule | slips for rule in rules]})
    found = graded(gradescope(row), best, f"- {{student: 1, slip_days: {extra}}}")
    assert found.belief.traditional.grade[0] == pytest.approx(tried.belief.traditional.grade.max())


def test_the_first_late_items_are_forgiven_however_late_and_spend_no_slip_day(graded):
    book = gradescope(work(HW_1=0, HW_2=30, HW_3=1, HW_4=3))
    policy = "late: {per_day: 10%, zero_after: 5 days, forgive_first: 1, slip_days: 2}"
    results = graded(book, policy)
    assert results.traditional == (100 + 100 + 100 + 80) / 4
    assert ("HW 2", "No penalty: your first late item is forgiven.") in said(results)


def test_forgiveness_asks_which_work_came_first_only_if_that_matters(graded):
    book = gradescope(work(HW_1=2, Project=2))
    with pytest.raises(BayesgradeError, match="earliest late work is forgiven"):
        graded(book, WEIGHTED + "late: {per_day: 10%, forgive_first: 1}")
    assert graded(book, WEIGHTED + "late: {per_day: 10%, forgive_first: 2}").traditional == 100


@pytest.mark.parametrize("spend", ["earliest", "best"])
@pytest.mark.parametrize(("days", "expected"), [(-1, 99), (-3, 89), (-9, 80)])
def test_days_taken_from_a_student_come_off_the_rules_in_turn(graded, spend, days, expected):
    rules = (
        f"\n  - {{items: {name}, per_day: 10%, slip_days: 2, spend: {spend}}}"
        for name in ("HW 1", "Project")
    )
    book = gradescope(work(HW_1=2, Project=2), work(HW_1=2, Project=2))
    results = graded(
        book, f"{WEIGHTED}late:{''.join(rules)}", adjustments=f"- {{student: 1, slip_days: {days}}}"
    )
    assert results.traditional.tolist() == [expected, 100]
    assert results.reasons[0][0].text.startswith(f"Your instructor took away {-days} slip day")
    assert any("more slip days than the 4" in each for each in results.warnings) == (days < -4)
