"""Editing policies as people type them."""

import datetime

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bayesgrade_xl import BayesgradeError, parse_policy
from bayesgrade_xl.policy.editing import Commented, new_policy, with_comment, with_value, without
from bayesgrade_xl.policy.source import read_yaml
from tests.conftest import ROOT
from tests.policy.test_loading import EVERY_KEY

TYPED = """\
# STAT 101, as in the “syllabus”
course:   0012      # keep the zeros
sigma: 15 %

# The table on page 2
categories:
    Homework:   {items: "HW #*", weight: 30}   # weekly
    Exams:      # three of them
        items:
        - Midterm *     # two
        - 'Final: Part 1'
        weight: 70
        expected:       # ask the office

# Lateness
late:
  - per_day: 5%
    slip_days: 2   # agreed in week 1
  - {items: Project,
     per_day: 10%}
ignore: [
  Old,     # last year's
  Notes
]
replace: {items: Midterm *, by: Retake}
"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "a: {b: 1}\n"),
        ("# only this", "# only this\na: {b: 1}\n"),
        ("a:  # empty\n", "a: {b: 1}  # empty\n"),
        ("a: {}", "a: {b: 1}\n"),
        ("a: {c: [x, y],}", "a: {c: [x, y], b: 1,}\n"),
        ("a: {b: '6%'}  # was", "a: {b: 1}  # was\n"),
        ("a:\n\tc: “x: y”\n", "a:\n\tc: “x: y”\n\tb: 1\n"),
        ("a:\r\n  c:\r\n    - x\r\n", "a:\r\n  c:\r\n    - x\r\n  b: 1\r\n"),
        ("c: 2", "c: 2\na: {b: 1}\n"),
        ("c: &s 2\na: {b: *s}", "c: &s 2\na: {b: 1}\n"),
        ("c: &s {d: 2}\na: *s", "c: &s {d: 2}\na: {<<: *s, b: 1}\n"),
        ("---\n# nothing yet\n", "---\n# nothing yet\na: {b: 1}\n"),
        ("```yaml\nc:\u00a02\n```\n", "```yaml\nc:\u00a02\na: {b: 1}\n```\n"),
        ("a: true  # on\n", "a: {b: 1}  # on\n"),
        (
            "a:\n  c: |\n    text\n\n# next\nd: 2\n",
            "a:\n  c: |\n    text\n  b: 1\n\n# next\nd: 2\n",
        ),
        ("é𝛔: 統計\na: {b: 2}\n", "é𝛔: 統計\na: {b: 1}\n"),
    ],
)
def test_a_value_is_set_in_any_style_of_yaml(before, after):
    assert with_value(before, ("a", "b"), 1) == after


@pytest.mark.parametrize(
    ("keys", "value", "old", "new"),
    [
        (("course",), "Exam 1: Limits", "0012 ", '"Exam 1: Limits" '),
        (("categories", "Homework", "weight"), 25.0, "weight: 30", "weight: 25"),
        (("categories", "Homework", "sigma"), 0.1, "30}", "30, sigma: 0.1}"),
        (("categories", "Exams", "expected"), 3, "expected: ", "expected: 3 "),
        (("categories", "Exams", "kind"), "exam", "office\n", "office\n        kind: exam\n"),
        (("categories", "Exams", "items", 2), "Oral", "1'\n", "1'\n        - Oral\n"),
        (("categories", "Labs", "weight"), 0, "office\n", "office\n    Labs: {weight: 0}\n"),
        (("late", 0, "slip_days"), 3, "days: 2", "days: 3"),
        (("late", 1, "at_most"), "50%", "10%}", "10%, at_most: 50%}"),
        (("ignore", 2), "Quiz #1", "Notes", 'Notes, "Quiz #1"'),
        (("replace", 0, "by"), "Resit", "Retake", "Resit"),
        (("due", "HW 1"), datetime.date(2027, 3, 1), "take}\n", "take}\ndue: {HW 1: 2027-03-01}\n"),
        (
            ("categories", "Exams", "items"),
            "Exam *",
            "items:\n        - Midterm *     # two\n        - 'Final: Part 1'\n",
            'items: "Exam *"\n',
        ),
    ],
)
def test_setting_a_value_changes_nothing_else(keys, value, old, new):
    assert with_value(TYPED, keys, value) == TYPED.replace(old, new)


@pytest.mark.parametrize(
    ("keys", "old", "new"),
    [
        (("sigma",), "sigma: 15 %\n", ""),
        (("categories", "Homework", "items"), 'items: "HW #*", ', ""),
        (("categories", "Homework", "weight"), ", weight: 30", ""),
        (("categories", "Exams", "items", 0), "        - Midterm *     # two\n", ""),
        (("categories", "Exams", "expected"), "        expected:       # ask the office\n", ""),
        (("late", 0, "per_day"), "- per_day: 5%\n", "-\n"),
        (("late", 1), "  - {items: Project,\n     per_day: 10%}\n", ""),
        (("ignore", 1), "  Notes\n", ""),
        (("replace", 0), "replace: {items: Midterm *, by: Retake}\n", ""),
        (("categories", "Labs", "weight"), "", ""),
    ],
)
def test_removing_a_key_keeps_the_comments_around_it(keys, old, new):
    assert without(TYPED, keys) == TYPED.replace(old, new)


def test_a_map_or_list_that_is_emptied_stays_one():
    assert without("points:  # mine\n  HW: 5\n", ("points", "HW")) == "points: {}  # mine\n"
    assert without("ignore:\n- Old\nround: 1\n", ("ignore", 0)) == "ignore: []\nround: 1\n"


def test_a_comment_is_added_replaced_and_removed():
    text = 'a: "x # y"\nb:  # old\n  - z\n'
    assert with_comment(text, ("a",), "new") == text.replace('y"', 'y"' + " " * 19 + "# new")
    assert with_comment(text, ("b",), "1\n2") == text.replace("  # old", " " * 27 + "# 1 2")
    assert with_comment(text, ("b",), "") == text.replace("  # old", "")
    with pytest.raises(BayesgradeError, match="Has no 'c' to comment on"):
        with_comment(text, ("c",), "new")


SHARED = "a: &s {prior: {mean: 0.5, sd: 0.2}}\nb:\n  <<: *s\n"


def test_the_rest_of_a_shared_section_survives_an_override():
    values, _ = read_yaml(with_value(SHARED, ("b", "prior", "mean"), 0.7), None)
    assert values["a"]["prior"] == {"mean": "0.5", "sd": "0.2"}
    assert values["b"]["prior"] == {"mean": "0.7", "sd": "0.2"}


@pytest.mark.parametrize(
    ("edit", "line"),
    [
        (lambda: with_value(SHARED, ("a", "prior", "sd"), 0.3), 1),
        (lambda: without(SHARED, ("a",)), 1),
        (lambda: without(SHARED, ("b", "prior")), 2),
    ],
)
def test_an_edit_that_would_change_something_else_is_refused(edit, line):
    with pytest.raises(BayesgradeError, match="without changing something else") as error:
        edit()
    assert error.value.problems[0].place.line == line


SAMPLES = [*sorted(ROOT.glob("policies/*.yaml")), *sorted(ROOT.glob("examples/*/*.yaml"))]


@pytest.mark.parametrize(
    "text",
    [TYPED, TYPED.replace("\n", "\r\n"), EVERY_KEY, *(p.read_text("utf-8") for p in SAMPLES)],
    ids=["typed", "crlf", "every key", *(f"{p.parent.name}/{p.stem}" for p in SAMPLES)],
)
def test_every_key_of_a_real_policy_can_be_edited(text):
    own_lines = {line for line in text.splitlines() if line.startswith("#")}
    long_list = [f"Reading response {number}" for number in range(6)]
    for keys in read_yaml(text, None)[1].lines:
        assert "# checked" in with_comment(text, keys, "checked")
        assert own_lines <= set(without(text, keys).splitlines())
        for value in ("a: b", long_list):
            found = yaml.load(with_value(text, keys, value), yaml.BaseLoader)
            for key in keys:
                found = found[key]
            assert found == value


@given(st.text("aN1 .*:#\"'\\,[{“”‘’\u00a0\u200b\u2028\t\né-%~<`?", min_size=1).filter(str.strip))
def test_any_name_is_read_back_as_it_was_given(name):
    text = with_value("ignore: [Old]\n", ("ignore", 1), name)
    policy = parse_policy(with_value(text, ("points", name), 5))
    assert (policy.ignore, policy.points) == (("Old", name.strip()), {name.strip(): 5})


def test_a_new_policy_has_its_comments_in_place():
    homework = {"items": Commented("HW *", "guessed"), "weight": Commented(None, below=["inner"])}
    policy = {
        "course": Commented("null", above=["Title", ""]),
        "letters": {"A+": 97.0, "F": 0},
        "categories": Commented({"Homework": homework}, "by name", above=[""], below=["outer"]),
    }
    assert new_policy(policy).splitlines() == [
        "# Title",
        "",
        "course: 'null'",
        "letters: {A+: 97, F: 0}",
        "",
        "categories:                  # by name",
        "  Homework:",
        '    items: "HW *"            # guessed',
        "    weight:",
        "    # inner",
        "# outer",
    ]
