"""Uploads, overrides and the LMS's total, under terms, tracks and another scale."""

from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, export_upload, reconcile

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Q1 Test (11),Q2 Test (12),Bayes Estimate (13),\
Current Score,Override Score
    Points Possible,,,,,100,100,100,(read only),
"Ruiz, Ana",501,001,ana,A,90,70,,80,
"Cole, Ben",502,002,ben,B,60,80,,70,
"Dorn, Cy",503,003,cy,A,50,50,,50,
"""
OVERRIDDEN = CANVAS.replace(",50,\n", ",50,87.5\n")
PLAIN = "official: traditional\n"
TERMS = PLAIN + 'terms: {Q1: {items: "Q1 *", weight: 50}, Q2: {items: "Q2 *", weight: 50}}\n'
SCALE = PLAIN + "grade_out_of: 4\nletters: {A: 3.5, B: 2.5, F: 0}\n"


def uploaded(results, **options):
    Path("up.csv").unlink(missing_ok=True)
    return export_upload(results, "up.csv", **options)


def test_a_term_is_uploaded_to_a_column_and_never_as_the_course_grade(graded):
    results = graded(CANVAS, TERMS, term="Q1")
    assert list(uploaded(results).grades.values()) == [90, 60, 50]
    with pytest.raises(
        BayesgradeError, match="override is for the course, and these grades are for Q1"
    ):
        uploaded(results, override=True)


def test_an_override_is_for_the_course_or_for_the_period_in_its_heading(graded):
    results = graded(OVERRIDDEN, TERMS, term="Q1")
    assert (results.official[2], results.whole.official[2]) == (50, 87.5)
    assert "is for the course, and not for Q1, for: Dorn, Cy" in " ".join(results.warnings)

    of_period = OVERRIDDEN.replace("Override Score", "Override Score (Q1)")
    assert graded(of_period, TERMS, term="Q1").official[2] == 87.5
    assert uploaded(graded(of_period, TERMS, term="Q1"), override=True).grades == {0: 90, 1: 60}
    with pytest.raises(BayesgradeError, match="period 'Fall', which is none of the terms"):
        graded(of_period.replace("(Q1)", "(Fall)"), TERMS)


def test_an_override_is_a_percentage_and_is_shown_on_the_scale(graded):
    results = graded(OVERRIDDEN, SCALE)
    assert (results.official[2], results.shown.official[2]) == (87.5, 3.5)
    assert results.official_letter[2] == "A"
    assert "set your grade to 3.5" in results.reasons[2][-1].text


def test_an_upload_is_out_of_what_its_column_is_out_of(graded):
    assert list(uploaded(graded(CANVAS, SCALE)).grades.values()) == [80, 70, 50]
    out_of_4 = CANVAS.replace("100,100,100", "100,100,4")
    assert list(uploaded(graded(out_of_4, SCALE)).grades.values()) == [3.2, 2.8, 2]


def test_a_tracks_letter_is_no_mark_and_is_not_left_to_the_lms(graded):
    results = graded(CANVAS, PLAIN + "tracks: {pass-fail: {sections: B, letters: {P: 70, NP: 0}}}")
    assert uploaded(results).grades == {0: 80, 1: 70, 2: 50}
    assert uploaded(results, override=True).grades == {0: 80, 2: 50}


def test_one_term_is_compared_with_the_lms_as_the_whole_course(graded):
    assert reconcile(graded(CANVAS, TERMS, term="Q1")).all_agree
    unequal = TERMS.replace("50", "75", 1).replace("50", "25")
    assert "The policy weighs its terms" in str(reconcile(graded(CANVAS, unequal)).differences()[0])


def test_a_tracks_weights_explain_its_difference_from_the_lms(graded):
    policy = "categories: {Q1: , Q2: }\ntracks: {late: {sections: B, weights: {Q2: 100}}}"
    [difference] = reconcile(graded(CANVAS, policy)).differences()
    assert "The weights of the track 'late' are used" in str(difference)
