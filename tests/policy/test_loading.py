"""Policies as people type them."""

import random
import re

import pytest

from bayesgrade_xl import BayesgradeError, describe_plan, load_policy, parse_policy, to_json
from tests.conftest import ROOT


def test_names_stay_text():
    policy = parse_policy(
        "course: 0012\nletters: {A+: 97, No: 50, 1.10: 0}\nignore: [010, Off, 1:30]"
    )
    assert (policy.course, list(policy.letters)) == ("0012", ["A+", "No", "1.10"])
    assert policy.ignore == ("010", "Off", "1:30")


@pytest.mark.parametrize(
    "typed",
    [
        "sigma: 0.15",
        "sigma: 15%",
        "sigma: 15 %",
        "sigma: １５％",
        "```yaml\nsigma: 0.15\n```",
        "sigma: 0,15",
        "sigma: 1.5e-1",
        "sigma:\t.15",
        "sigma:\u00a00.15",
        "sigma: “15%”",
        "\ufeffsigma: 0.15\r\nprior:\r\n",
        "---\nsigma: 0.15 # noisy",
    ],
)
def test_a_value_can_be_typed_in_many_ways(typed):
    assert parse_policy(typed).sigma == pytest.approx(0.15)


@pytest.mark.parametrize("encoding", ["utf_8", "utf_8_sig", "utf_16", "cp1252"])
def test_a_policy_can_be_saved_by_notepad(tmp_path, encoding):
    (tmp_path / "p.yaml").write_bytes("course: Économie générale\r\n".encode(encoding))
    assert load_policy("p.yaml").course == "Économie générale"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("\nsimga: 0.1", "line 2: 'simga' is not a key here. Did you mean 'sigma'?"),
        (
            "categories:\n  sigma:\n    drop_lwoest: 1",
            "line 3: 'drop_lwoest' is not a key here. Did you mean 'drop_lowest'?",
        ),
        ("estimator: {quantil: 0.6}", "Did you mean 'quantile'?"),
        (
            "late:\n  - per_day: 5%\n  - per_dya: 5%",
            "line 3: 'per_dya' is not a key here. Did you mean 'per_day'?",
        ),
        ("sigma: 0.1\nsigma: 0.2", "line 2: 'sigma' is repeated; it is also on line 1."),
        ("sigma: 6", "line 1: sigma: 6 is not a fraction. Write 0.06 or 6%."),
        ("sigma: 0", "line 1: sigma: This should be greater than or equal to 0.001"),
        ("sigma: nan", "'nan' is not a number."),
        ("\n\ncombine: poled", "line 3: combine: 'poled' is not a choice. Did you mean 'pooled'?"),
        ("estimator: medain", "Did you mean 'median'?"),
        (
            "categories:\n  A: {weight: 60}\n  B: {weight: 50}",
            "line 1: The weights add up to 110 (60 + 50), not 100.",
        ),
        ("categories:\n  A: {weight: 100}\n  B: {}", "line 3: 'B' has no weight"),
        ("categories:\n  A:\n    within: {X: many}", "line 3: X: 'many' is not a number."),
        (
            "categories:\n  A: {drop_lowest: 1.5}",
            "line 2: drop_lowest: This should be a whole number",
        ),
        ("categories: {Letter: }", "'Bayes Letter' is the heading of another column."),
        ("letters: {A: 90, B: 80}", "No letter starts at 0."),
        ("letters: {A: 0.9, F: 0}", "Write 90, not 0.9."),
        ("prior: {mean: 0,7}", "write decimals with a dot"),
        ("prior: {mean:0.7}", "Put a space after the colon."),
        ("ignore:\n  - Quiz #1", "line 2: YAML cuts 'Quiz #1' at the #."),
        ("ignore: [*draft]", "Put quotes around a value that starts with a symbol"),
        ("course: Exam 1: Limits", "line 1: 'course: Exam 1: Limits' is not valid YAML"),
        ("prior:\n\tmean: 0.7\n  sd: 0.3", "Some lines are indented with tabs."),
        ("points: {HW: }", "'HW' has no value."),
        ("forecast: maybe", "'maybe' is not a choice."),
        ("just some words", "This should be keys with values"),
        ("course: !!python/object/apply:os.getcwd []", "course: This should be a name"),
    ],
)
def test_a_mistake_is_reported_with_its_line_and_fix(typed, message):
    with pytest.raises(BayesgradeError) as error:
        parse_policy(typed)
    assert message in str(error.value)


def test_all_mistakes_are_reported_at_once():
    with pytest.raises(BayesgradeError) as error:
        parse_policy("round: two\nsimga: 1\nprior: {mean: 70}")
    assert [problem.place for problem in error.value.problems] == [
        f"policy, line {k}" for k in (1, 2, 3)
    ]


ALIAS_EXPLOSION = "a0: &a0 [x, x]\n" + "".join(
    f"a{k}: &a{k} [{', '.join([f'*a{k - 1}'] * 9)}]\n" for k in range(1, 15)
)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (ALIAS_EXPLOSION, "more than 100,000 values"),
        ("ignore: &self [*self]", "nested deeper than the limit of 20"),
        ("ignore: " + "[" * 500_000, "nested deeper than the limit of 20"),
        ("#" * 2_000_000, "larger than the limit of 1 MB"),
    ],
    ids=["aliases", "cycle", "depth", "size"],
)
def test_a_policy_past_the_limits_is_refused(tmp_path, typed, message):
    (tmp_path / "p.yaml").write_text(typed, encoding="utf-8")
    with pytest.raises(BayesgradeError, match=message):
        load_policy("p.yaml")


@pytest.mark.parametrize("name", ["cautious", "driscoll", "total-points", "weighted"])
def test_a_ready_made_policy_for_any_course_grades_the_example(bayesgrade, name):
    path = ROOT / "policies" / f"{name}.yaml"
    run = bayesgrade("check", ROOT / "examples/course/grades.csv", "-p", path)
    assert (run.exit_code, "No errors" in run.output) == (0, True)


EVERY_KEY = """course: X
prior: {mean: 0.7, sd: 0.3}
estimator: {quantile: 0.6}
official: higher
interval: 90%
combine: weighted
missing: auto
open: [E2]
closed: [H1]
letters: {A: 90, F: 0}
round: 2
score_range: [0%, 150%]
categories:
  H: {items: "H*", weight: 30, sigma: 0.15, drop_lowest: 1, drop_highest: 0, expected: 4}
  E: {items: [E1, E2], weight: 70, within: {E1: 40, E2: 60}, never_drop: [E1], extra_credit: no}
points: {"H*": 10}
words: {absent: 0}
due: {H1: 2027-01-15}
curves: {E1: {add: 5, multiply: 1.1, up_to: 100%}}
replace: {items: "H*", by: E2, which: one}
weightings: {Other: {H: 10, E: 90}}
minimums: {category: E, score: 50, cap: F}
"""
SCRAPS = [
    *"[]{}:,*&#%\"'-\n\t\x00é",
    "",
    "0",
    "1",
    "-1",
    "1e308",
    "1e-300",
    "true",
    "[]",
    "{}",
    "E1",
    "H*",
    "equal",
    "~",
]


def mangled(rng):
    words = re.findall(r"[\w.%*]+|\W", EVERY_KEY)
    for _ in range(rng.randint(1, 2)):
        words[rng.randrange(len(words))] = rng.choice([rng.choice(SCRAPS), rng.choice(words)])
    return "".join(words)


def test_a_mangled_policy_gives_a_result_or_a_clear_error(graded):
    book = "Student,H1,H2,E1,E2\nPoints Possible,10,10,99,99\nAda,9,absent,80,\nBo,,,,\nCy,9,7,EX,9"
    rng, outcomes = random.Random(0), set()
    for _ in range(600):
        try:
            results = graded(book, mangled(rng))
            outcomes.add(bool(to_json(results) and describe_plan(results)))
        except BayesgradeError as error:
            outcomes.add(not error.problems)
    assert outcomes == {True, False}


def test_a_percentage_is_exactly_its_fraction():
    assert parse_policy("interval: 99.9%").interval == 0.999
