"""Tracks, and the pass mark."""

import json

import pytest

from bayesgrade_xl import BayesgradeError, to_json
from bayesgrade_xl.grading.needed import needed_scores

BOOK = """\
Student,ID,Section,HW 1,Exam,Project
Points Possible,,,100,100,100
Ann,1,C100,90,70,
Bo,2,C200,90,70,80
Cy,3,C100,60,80,
"""
POLICY = """\
letters: {A: 90, B: 80, C: 70, D: 60, F: 0}
official: traditional
categories: {HW: {weight: 40}, Exam: {weight: 60}, Project: {weight: 0}}
tracks:
  graduate:
    sections: [C200]
    weights: {HW: 20, Exam: 50, Project: 30}
    letters: {A: 85, B: 75, F: 0}
  pass-fail: {letters: {P: 70, NP: 0}}
"""
PASS_FAIL = "- {student: 3, track: pass-fail}"


def test_a_graduate_track_and_a_pass_fail_student(graded):
    results = graded(BOOK, POLICY, PASS_FAIL, final=True)
    assert results.traditional.tolist() == [78, 77, 72]
    assert results.official_letter == ["C", "B", "P"]
    chances = [each["letter_probabilities"] for each in json.loads(to_json(results))["students"]]
    assert ["".join(each) for each in chances] == ["ABCDF", "ABF", "PNP"]
    assert [sum(each.values()) for each in chances] == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("combine", ["weighted", "pooled"])
def test_a_track_is_graded_as_a_course_with_its_weights_would_be(graded, combine):
    book = BOOK.replace("70,\n", "70,10\n")
    both = graded(book, f"{POLICY}combine: {combine}").belief
    for row, weights in enumerate([(40, 60, 0), (20, 50, 30)]):
        own = "categories: {HW: {weight: %d}, Exam: {weight: %d}, Project: {weight: %d}}" % weights  # noqa: UP031
        alone = graded(book, f"{own}\ncombine: {combine}").belief
        assert both.estimate.grade[row] == pytest.approx(alone.estimate.grade[row])
        assert both.spread.low[row] == pytest.approx(alone.spread.low[row])


def test_work_of_another_track_is_neither_missing_nor_to_come(graded):
    for final in (False, True):
        results = graded(BOOK, POLICY, final=final)
        assert not (results.missed.any() or results.provisional)


def test_a_tracks_blank_counts_once_the_rest_of_the_track_is_marked(graded):
    book = BOOK + "Di,4,C200,90,70,60\nEd,5,C200,90,70,\n"
    assert graded(book, POLICY).traditional[4] == 18 + 35


def test_a_tracks_weights_replace_the_other_weightings_too(graded):
    results = graded(BOOK, POLICY + "weightings: {All homework: {HW: 100}}")
    assert results.traditional.tolist() == [90, 77, 72]


def test_a_track_can_have_weights_where_points_decide_for_the_others(graded):
    policy = "categories: {HW: , Exam: }\nignore: Project\n"
    policy += "tracks: {exam only: {sections: C200, weights: {Exam: 100}}}"
    assert graded(BOOK, policy).traditional.tolist() == [80, 70, 70]


@pytest.mark.parametrize(
    ("cap", "letters"), [("B", ["C", "B", "P"]), ("C", ["C", "F", "P"]), ("D", ["D", "F", "NP"])]
)
def test_a_cap_means_its_cut_off_unless_the_track_has_the_letter(graded, cap, letters):
    policy = f"{POLICY}minimums: {{item: Exam, score: 85, cap: {cap}}}"
    assert graded(BOOK, policy, PASS_FAIL).official_letter == letters


def test_the_needed_score_is_for_the_tracks_letters(graded):
    needed = needed_scores(graded(BOOK.replace("90,70,80", "90,80,"), POLICY))
    assert needed.applies.tolist() == [False, True, False]
    assert (needed.to_keep[1], needed.to_rise[1]) == (57, 90)  # 58 and 30% of the project


def test_an_adjustment_comes_before_the_section(graded):
    decided = "- {student: 2, track: none}\n- {student: 1, track: Graduate}"
    assert graded(BOOK, POLICY, decided, final=True).traditional.tolist() == [53, 78, 72]


def test_a_student_in_several_sections_is_on_the_track_of_one(graded):
    assert graded(BOOK.replace("C200", "Lab 3 and c200"), POLICY).tracks.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("mark", "fails"), [("", [0, 0, 0]), ("C", [0, 0, 0]), ("B", [1, 0, 1]), ("A", [1, 1, 1])]
)
def test_the_chance_of_failing_follows_the_pass_mark(graded, mark, fails):
    results = graded(BOOK, f"{POLICY}forecast: true\npass_mark: {mark}", PASS_FAIL, final=True)
    assert results.forecast.fail_chance.tolist() == fails


def test_the_chance_of_failing_is_that_of_the_letters_under_the_pass_mark(graded):
    book = "ID,HW 1,HW 2,HW 3,HW 4\nPoints Possible,10,10,10,10\na,7,7,,\nb,9,8,,\nc,6,8,,\n"
    forecast = graded(book, "forecast: true\npass_mark: C-").forecast
    assert forecast.fail_chance == pytest.approx(forecast.letter_probabilities[:, 8:].sum(axis=1))
    assert forecast.fail_chance[0] > forecast.letter_probabilities[0, -1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[C200]", "[C20]", "line 6: Nobody is in the section 'C20'. Did you mean 'C200'"),
        ("Project: 30", "Projects: 30", "line 7: 'Projects' is no category"),
        ("Project: 30", "Project: 20", "line 7: The weights add up to 90"),
        ("NP: 0", "NP: 10", "letters of 'pass-fail': No letter starts at 0"),
        ("letters: {P: 70, NP: 0}", "sections: C100", "line 9: .*changes nothing"),
        ("letters: {P", "sections: C*, letters: {P", r"more than one track: Bo \(C200\)"),
        ("official: traditional", "pass_mark: P", "line 2: The pass mark 'P' is not a letter"),
        ("official: traditional", "pass_mark: F", "nobody could fail"),
    ],
)
def test_misuse_is_refused(graded, old, new, message):
    with pytest.raises(BayesgradeError, match=message):
        graded(BOOK, POLICY.replace(old, new))


def test_a_track_that_the_policy_lacks_is_refused(graded):
    with pytest.raises(
        BayesgradeError, match=r"no track called 'audit'\. Use one of none, graduate"
    ):
        graded(BOOK, POLICY, "- {student: 3, track: audit}")
