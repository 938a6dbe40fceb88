"""A rule that is written in one place shows everywhere, and the live workbook refuses it."""

from dataclasses import dataclass

import numpy as np
import pytest

from bayesgrade_xl import (
    BayesgradeError,
    describe_plan,
    export_syllabus,
    export_workbook,
    parse_policy,
    write_results,
)
from bayesgrade_xl.course import Change
from bayesgrade_xl.course.rule import ScoreRule
from bayesgrade_xl.grading.needed import needed_scores
from bayesgrade_xl.rules import RULES

BOOK = "Student,HW 1,HW 2,HW 3\nPoints,10,10,10\nAda,2,9,\n"
POLICY = "official: traditional\nletters: {A: 90, B: 70, C: 60, F: 0}\nforecast: true"


@dataclass(frozen=True)
class HalfMarks(ScoreRule):
    key = "half_marks"
    order = 75
    label = "Lifted"

    @classmethod
    def bind(cls, binding):
        return cls(tuple(range(len(binding.items))))

    def apply(self, course, work, earned):
        lifted = np.where(work.counted, np.maximum(earned, course.points / 2), earned)
        change = Change("lifted", lifted > earned, lambda *_: "Lifted to half.", earned, lifted)
        return lifted, [change]

    @classmethod
    def describe(cls, policy):
        return ["No score counts as under half."]


@pytest.fixture(autouse=True)
def _in_force():
    RULES.append(HalfMarks)
    yield
    RULES.remove(HalfMarks)


def test_it_changes_the_grade_the_needed_score_and_the_forecast(graded):
    results = graded(BOOK, POLICY)

    assert results.traditional == [70]  # 5 + 9 of 20
    assert needed_scores(results).to_keep[0] == 70  # 21 of 30
    assert results.forecast.low[0] >= 63.3  # 19 of 30, if nothing more is handed in


def test_its_words_are_in_the_check_the_syllabus_and_the_report(graded):
    results = graded(BOOK, POLICY)
    report = (write_results(results) / "reports" / "Ada.html").read_text(encoding="utf-8")

    for text in (describe_plan(results), export_syllabus(parse_policy(POLICY)), report):
        assert "No score counts as under half." in text
    assert "Lifted to half." in report


def test_the_live_workbook_refuses_it(graded):
    graded(BOOK)
    with pytest.raises(BayesgradeError, match="Formulas cannot follow 'half_marks'"):
        export_workbook("grades.csv", parse_policy(POLICY), "live.xlsx")


def test_the_rules_apply_in_the_order_that_the_manual_gives():
    assert [rule.key for rule in RULES if rule.topic in ("scores", "letters")][:6] == [
        *("curves", "each_at_most", "late", "replace", "floor", "minimums")
    ]
