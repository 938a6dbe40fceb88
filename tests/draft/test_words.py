"""Words in score cells: no advice zeroes anyone, and no remark reaches the class."""

from pathlib import Path

import pytest

from bayesgrade_xl import draft_policy, parse_policy
from tests.gradebook.reading import averages, refusal, saved


def sheet(*cells):
    rows = (f"Pupil{k} Lee,{k},8,{cell}\n" for k, cell in enumerate(cells))
    return saved("Name,ID,HW 1 /10,HW 2 /10\n" + "".join(rows))


@pytest.mark.parametrize("word", ["A", "B+", "in hospital", "absent", "8.5*"])
def test_the_advice_for_a_word_zeroes_nobody(word):
    said = refusal(sheet(word, 9))
    assert f"'{word}' is not a score" in said
    assert ": 0" not in said


@pytest.mark.parametrize("word", ["A", "absent", "incomplete", "fail"])
def test_a_draft_zeroes_nobody_for_a_word_that_may_mean_otherwise(word):
    path = sheet(word, 9)
    assert averages(path, draft_policy(path, yes=True).text) == {"0": 80, "1": 85}


def test_incomplete_beside_complete_is_no_credit():
    path = sheet("incomplete", "complete")
    assert averages(path, draft_policy(path, yes=True).text) == {"0": 40, "1": 90}


@pytest.mark.parametrize("remark", ["in hospital", "cheated", "ask Pupil"])
def test_a_remark_is_reported_to_the_instructor_and_stays_out_of_the_draft(remark):
    draft = draft_policy(sheet(remark, 9))
    assert remark.lower() not in draft.text.lower()
    assert "Pupil" not in draft.text
    assert f"cell D2 (Pupil0 Lee, HW 2): '{remark}' is not a score" in str(draft.problems[0])


def test_a_remark_in_the_policy_stays_out_of_the_syllabus(bayesgrade):
    words = "words: {in hospital: excused, cheated: 0, absent: 0, check plus: 100%}"
    assert len(parse_policy(words).words) == 4
    saved("categories: {HW: }\n" + words, "policy.yaml")
    bayesgrade("export", "syllabus", "-p", "policy.yaml", "-o", "syllabus.md")
    text = Path("syllabus.md").read_text(encoding="utf-8")
    shown = [word in text for word in ("hospital", "cheated", "absent", "check plus")]
    assert shown == [False, False, True, True]
