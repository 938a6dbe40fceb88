"""Sheets that people keep. Each gives the right grades or stops, and its suggestions are right."""

import csv
import json
from pathlib import Path

import pytest
import yaml

from tests.conftest import ROOT
from tests.gradebook.reading import with_formulas

CASES = yaml.safe_load((ROOT / "tests/data/cases/teachers-sheets.yaml").read_bytes())


def write(case):
    for name, content in case["files"].items():
        if isinstance(content, str):
            Path(name).write_text(content, encoding="utf-8")
        else:
            sheets = {k: list(csv.reader(x.splitlines())) for k, x in content["sheets"].items()}
            hidden = content.get("hidden_columns", ()), content.get("hidden_rows", ())
            with_formulas(sheets, *hidden, name=name)


def graded(bayesgrade, case, *options):
    options = [*options, *case.get("options", []), "--no-reports", "--json"]
    return bayesgrade("grade", *case["files"], *options)


def grades_in(run):
    assert run.exit_code == 0, run.output
    return [each["traditional"] for each in json.loads(run.stdout)["students"]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.parametrize("is_drafted", [False, True])
def test_the_grades_are_right_or_the_run_stops_and_says_why(bayesgrade, case, is_drafted):
    write(case)
    run = bayesgrade("init", *case["files"], "-o", "draft.yaml") if is_drafted else None
    if not (run and run.exit_code):
        run = graded(bayesgrade, case, *["-p", "draft.yaml"] * is_drafted)

    if run.exit_code or case.get("must_stop"):
        assert run.exit_code == 1
        assert any(word.lower() in run.stderr.lower() for word in case["stops_naming"])
    else:
        assert grades_in(run) == case["traditional"]


@pytest.mark.parametrize("case", [x for x in CASES if x.get("suggests")], ids=lambda x: x["name"])
def test_the_suggestions_give_the_right_grades(bayesgrade, case):
    write(case)
    assert bayesgrade("init", *case["files"], "--yes").exit_code == 0
    assert grades_in(graded(bayesgrade, case, "-p", "policy.yaml")) == case["traditional"]
