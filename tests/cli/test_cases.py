"""Small courses with their right answers, run through the command under default settings."""

import json
from pathlib import Path

import pytest
import yaml

from tests.conftest import ROOT

CASES = yaml.safe_load((ROOT / "tests/data/cases/default-settings.yaml").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_grades_are_right_or_the_run_stops_and_says_why(bayesgrade, case):
    for name, text in {**case["files"], "rules.yaml": case.get("policy", "")}.items():
        Path(name).write_text(text, encoding="utf-8")
    options = [*case.get("options", []), *["-p", "rules.yaml"] * ("policy" in case)]

    run = bayesgrade("grade", *case["files"], *options, "--no-reports", "--json")

    if case.get("must_stop"):
        assert run.exit_code == 1
        assert any(word in run.stderr for word in case["stops_naming"])
    else:
        students = json.loads(run.stdout)["students"]
        fields = case.keys() & {"traditional", "official", "official_letter"}
        assert fields
        assert {key: [each[key] for each in students] for key in fields} == {
            key: case[key] for key in fields
        }
