"""A replacement by standing goes by the real class, whichever work is being graded."""

import numpy as np
import pytest

from bayesgrade_xl.grading.evaluation import evaluate
from bayesgrade_xl.grading.needed import needed_scores
from tests.rules.small_course import said

POLICY = """official: traditional
letters: {A: 90, B: 80, C: 70, D: 60, F: 0}
categories: {Midterm: {weight: 50}, Final: {weight: 50}}
replace: {items: Midterm, by: Final, by_standing: true, share: 50%}
"""
MIDTERMS, FINALS = [40, 50, 60, 70, 80], [80, 65, 70, 75, 60]


def book(midterms=MIDTERMS, finals=FINALS):
    rows = (
        f"{at},{one},{two}\n" for at, (one, two) in enumerate(zip(midterms, finals, strict=True))
    )
    return "ID,Midterm,Final\nPoints Possible,100,100\n" + "".join(rows)


def test_the_score_with_the_same_z_makes_up_its_share(graded):
    results = graded(book(), POLICY)
    assert results.traditional.tolist() == [70, 57.5, 65, 72.5, 70]
    figures = (
        "On Final, the 5 scores in the class had a mean of 70 and an sd of 7.071. "
        "On Midterm, the 5 scores in the class had a mean of 60 and an sd of 14.142."
    )
    assert said(results)[0][1] == (
        "Raised from 40 to 60 by your standing on Final. The same standing here is 80. "
        f"{figures} It makes up 50% of the gap to 80."
    )
    assert "classmates' scores affect a grade" in results.warnings[0]
    assert figures in results.warnings[0]


def test_blanks_and_withdrawn_students_are_not_in_the_figures(graded):
    larger = book([*MIDTERMS, "", 0], [*FINALS, "", 100])
    results = graded(larger, POLICY, "- {student: 6, withdrawn: true}", final=True)
    assert results.traditional[:6].tolist() == [70, 57.5, 65, 72.5, 70, 0]


def test_a_few_rows_keep_the_whole_classs_figures(graded):
    results = graded(book(), POLICY)
    alone = evaluate(results.plan, results.work.of(np.array([0])))
    assert alone.belief.official == pytest.approx([70])


def test_nothing_is_replaced_while_all_have_the_same_score(graded):
    results = graded(book(finals=[70.1] * 5), POLICY)
    assert results.earned[:, 0].tolist() == MIDTERMS
    assert "nobody has a standing" in results.warnings[0]


def test_a_report_in_a_tiny_class_gives_no_figures_away(graded):
    [(_, text)] = said(graded(book([40, 60], [80, 50]), POLICY))
    assert "The same standing here is 60." in text
    assert "mean" not in text


def test_the_needed_score_joins_the_scores_that_are_in(graded):
    policy = POLICY + "open: Final"
    needed = needed_scores(graded(book(finals=["", *FINALS[1:]]), policy)).to_rise[0]
    enough, less = (
        graded(book(finals=[each, *FINALS[1:]]), policy) for each in (needed, needed - 1)
    )
    assert (enough.official_letter[0], less.official_letter[0]) == ("D", "F")
    assert needed < 80  # which it would take without the replacement


def test_the_needed_score_counts_on_no_standing_before_the_class_has_one(graded):
    assert needed_scores(graded(book(finals=[""] * 5), POLICY)).to_rise[0] == 80


def test_the_forecast_foresees_the_replacement(graded):
    before_final = book(list(range(30, 90, 2)), [""] * 30)
    policy = POLICY.replace("50%}", "100%}") + "forecast: true"
    without = "\n".join(line for line in policy.splitlines() if not line.startswith("replace"))
    gain = graded(before_final, policy).forecast.mean - graded(before_final, without).forecast.mean
    assert gain.min() >= 0
    assert gain[:10].mean() > max(2, 2 * gain[-10:].mean())
