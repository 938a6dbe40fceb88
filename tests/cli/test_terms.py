"""A school year with terms, nested categories, a track and its own scale, through the command."""

import csv
import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from bayesgrade_xl import calibrate, export_schema, parse_policy
from bayesgrade_xl.calibration.text import calibrated_policy

BOOK = """\
Student,ID,Section,Q1 HW,Q1 Lab,Q1 Test,Q2 HW,Q2 Test
Points Possible,,,10,10,100,10,100
Ann,1,R,10,6,70,5,90
Bo,2,H,6,6,80,10,60
"""
POLICY = """\
official: traditional
grade_out_of: 20
letters: {A: 16, B: 14, F: 0}
categories:
  Work:
    weight: 50
    categories:
      HW: {items: "* HW", weight: 50}
      Lab: {items: "* Lab", weight: 50}
  Tests: {items: "* Test", weight: 50}
terms:
  Q1: {items: "Q1 *", weight: 60}
  Q2: {items: "Q2 *", weight: 40}
tracks:
  honors: {sections: H, weights: {Tests: 100}, letters: {H: 15, P: 10, F: 0}}
"""


@pytest.fixture
def run(bayesgrade):
    Path("g.csv").write_text(BOOK, encoding="utf-8")
    Path("p.yaml").write_text(POLICY, encoding="utf-8")

    def command(name, *words, gradebook="g.csv"):
        result = bayesgrade(name, gradebook, "-p", "p.yaml", *words)
        assert result.exit_code == 0, result.output
        return result

    return command


def rows(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))[1:]


def test_each_term_gets_its_columns_on_the_courses_scale(run):
    run("grade", "--no-reports")
    ann, bo = rows("g-bayes/g.csv")
    wanted = ("Traditional", "Bayes Q1 Traditional", "Bayes Q2 Official", "Bayes Q1 Letter")
    assert [ann[each] for each in wanted] == ["14.60", "15.00", "14.00", "B"]
    assert [bo[each] for each in wanted] == ["14.40", "16.00", "12.00", "H"]
    assert "Bayes Q1 Work" in ann and "Bayes Q2 Lab" not in ann


@pytest.mark.parametrize("renamed", ["Q1", "Autumn"])
def test_a_second_run_replaces_the_terms_columns(run, renamed):
    run("grade", "--no-reports", "-o", "one")
    Path("p.yaml").write_text(POLICY.replace("Q1:", f"{renamed}:"), encoding="utf-8")
    run("grade", "--no-reports", "-o", "two", gradebook="one/g.csv")
    first, second = (rows(f"{each}/g.csv")[0] for each in ("one", "two"))
    assert {key.replace("Bayes Q1", f"Bayes {renamed}"): first[key] for key in first} == second


def test_the_json_has_each_term_from_0_to_100(run):
    results = json.loads(run("grade", "--no-reports", "--json").stdout)
    ann, bo = results["students"]
    assert results["terms"][0] == {"name": "Q1", "weight": 60, "provisional": False}
    assert (ann["traditional"], ann["shown"]["traditional"]) == (73, 14.6)
    assert [each["traditional"] for each in ann["terms"].values()] == [75, 70]
    assert ann["terms"]["Q1"]["categories"]["Work"]["percent"] == pytest.approx(80)
    assert ann["terms"]["Q2"]["categories"]["Lab"]["percent"] is None
    assert ann["categories"]["Work"]["percent"] == pytest.approx(68)
    assert (ann["track"], bo["track"]) == (None, "honors")


def test_a_term_has_a_folder_of_its_own(run):
    results = json.loads(run("grade", "--no-reports", "--json", "--term", "q2", "--final").stdout)
    assert (results["term"], results["students"][0]["official"]) == ("Q2", 70)
    run("grade", "--no-reports", "--term", "Q1")
    assert [rows(f"g-{each}-bayes/g.csv")[0]["Official"] for each in ("Q1", "Q2")] == [
        "15.00",
        "14.00",
    ]


def test_check_shows_the_terms_the_tree_and_who_is_on_each_track(run):
    output = " ".join(run("check", "--term", "Q2").output.split())
    for words in (
        "Q1 60% 3 0",
        "HW: weight 50% of Work",
        "Items in Q2: Q2 HW",
        "Track honors: 1 student Bo Weights: Work 0%, Tests 100% Letters: H 15, P 10, F 0",
        "grade g.csv -p p.yaml --term Q2",
    ):
        assert words in output
    assert "Items in Q1" not in output


def test_the_schema_follows_the_nesting():
    validator = jsonschema.Draft7Validator(json.loads(export_schema()))
    by_date = POLICY.replace('items: "Q1 *"', 'due: ["2026-09-01", "2026-10-30"]')
    assert validator.is_valid(yaml.safe_load(by_date))
    assert not validator.is_valid(yaml.safe_load(POLICY.replace('items: "* Lab"', "item: Lab")))


def test_calibration_fits_a_nested_category_over_all_its_terms():
    names = [f"Q{term} {kind}" for term in (1, 2) for kind in ("a HW", "b HW", "Lab", "Test")]
    # Each student is steady within a term, and 30 points apart between the terms.
    scores = [[40 + n + 30 * (at > 3) + 2 * (-1) ** (n + at) for at in range(8)] for n in range(20)]
    table = [
        ["ID", *names],
        ["Points Possible", *[100] * 8],
        *([n, *row] for n, row in enumerate(scores)),
    ]
    Path("past.csv").write_text(
        "\n".join(",".join(map(str, row)) for row in table), encoding="utf-8"
    )

    fitted = parse_policy(calibrated_policy(calibrate("past.csv", parse_policy(POLICY))))

    assert fitted.categories["Work"].categories["HW"].sigma == pytest.approx(
        0.04 / 2**0.5, abs=0.003
    )
