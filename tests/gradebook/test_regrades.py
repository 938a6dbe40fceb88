"""A score that was changed in one file alone is a question, which `prefer` answers for good."""

from pathlib import Path

import pytest

from bayesgrade_xl import draft_policy, grade, parse_policy
from tests.gradebook.reading import averages, read, refusal, saved

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW (901)
    Points Possible,,,,,10
"Ruiz, Ana",51,1001,aruiz,A,7
"Cole, Ben",52,1002,bcole,A,
"Dunn, Cy",53,1003,cdunn,A,5
"""
GRADESCOPE = (
    "Name,SID,HW,HW - Max Points\nAna Ruiz,1001,9,10\nBen Cole,1002,6,10\nCy Dunn,1003,5,10\n"
)
OWN = "Name,Student ID,HW\nPoints Possible,,10\nAna Ruiz,1001,8\nBen Cole,1002,4\n"


def files(canvas=CANVAS):
    return [saved(canvas, "week 3.csv"), saved(GRADESCOPE, "scores.csv")]


def test_it_is_a_question_that_suggests_the_file_with_the_higher_scores():
    [question] = read(files()).questions
    [case] = question.cases
    assert [each.edits for each in case.choices] == [
        {("prefer",): "Gradescope"},
        {("prefer",): "Canvas"},
    ]
    assert "on HW has 7 in Canvas and 9 in Gradescope" in refusal(files())


@pytest.mark.parametrize(("answer", "ana"), [("canvas", 70), ("Gradescope", 90), ("week *", 70)])
def test_the_preferred_file_wins_and_the_other_still_fills_its_blanks(answer, ana):
    assert averages(files(), f"prefer: {answer}") == {"1001": ana, "1002": 60, "1003": 50}
    warnings = read(files(), f"prefer: {answer}").warnings
    assert any(f"so {ana // 10} counts" in each for each in warnings)


def test_a_name_that_fits_no_file_settles_nothing():
    assert "prefers Canvass" in refusal(files(), "prefer: Canvass")


def test_with_three_files_the_first_that_has_the_score_wins():
    three = [*files(), saved(OWN, "own.csv")]
    assert "prefer: [Canvas, Gradescope]" in refusal(three, "prefer: Canvas")
    assert averages(three, "prefer: [Canvas, own.csv]") == {"1001": 70, "1002": 40, "1003": 50}


def test_an_excusal_in_the_lms_stands():
    results = grade(files(CANVAS.replace("A,5", "A,EX")), parse_policy("prefer: Gradescope"))
    assert results.official_letter[2] is None


def test_a_draft_asks_and_its_answer_lasts():
    draft_policy(files(), "p.yaml", ask=lambda question: [question.cases[0].answer("Canvas")])
    assert grade(files(CANVAS.replace("A,5", "A,3")), "p.yaml").traditional.tolist() == [70, 60, 30]
    assert "prefer: TODO" in draft_policy(files()).text
    draft_policy(files(), "q.yaml", yes=True)
    assert "prefer: Gradescope" in Path("q.yaml").read_text()


def test_a_draft_for_three_files_asks_until_all_is_settled():
    three = [*files(), saved(OWN, "own.csv")]
    draft_policy(three, "p.yaml", ask=lambda question: [question.cases[0].choices[1]])
    assert grade(three, "p.yaml").traditional.tolist() == [70, 40, 50]
