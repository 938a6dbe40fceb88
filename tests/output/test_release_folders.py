"""What release 0.1.0 wrote still opens, and is graded into without loss."""

import json
import shutil
from pathlib import Path

import pytest

from bayesgrade_xl import fit_growth, grade, load_policy, prepare_email, write_growth
from tests.conftest import ROOT
from tests.output.test_output_folder import contents

RELEASE = ROOT / "tests" / "data" / "release-0.1.0"
GRADE = ("grade", "grades.csv", "-p", "rules.yaml")
POLICIES = sorted({path.name for path in (RELEASE / "policies").iterdir()} - {"adjustments.yaml"})


@pytest.fixture(autouse=True)
def _course(_own_folders):
    shutil.copytree(RELEASE / "folders", ".", dirs_exist_ok=True)


def correct(old, new):
    Path("grades.csv").write_bytes(Path("grades.csv").read_bytes().replace(old, new))


@pytest.mark.parametrize("name", POLICIES)
def test_its_policies_open(name):
    assert load_policy(RELEASE / "policies" / name).model_fields_set


def test_its_adjustments_give_the_same_grades():
    results = grade("grades.csv", "rules.yaml", adjustments=RELEASE / "policies/adjustments.yaml")
    # 0.4 * 90 + 0.6 * 85, and 0.4 * 75 + 0.6 * 80
    assert results.traditional[:2].tolist() == [87, 78]
    assert results.official_letter[1:] == ["A", None]


def test_its_folder_can_be_mailed():
    assert len(prepare_email("with-reports").recipients) == 3


def test_its_folder_is_replaced_without_fuss(bayesgrade):
    before = set(contents("with-reports"))
    correct(b"5,6,55", b"5,6,65")
    run = bayesgrade(*GRADE, "--adjustments", "decided.yaml", "-o", "with-reports")
    assert (run.exit_code, set(contents("with-reports"))) == (0, before)
    cy = json.loads(Path("with-reports/results.json").read_bytes())["students"][2]
    assert cy["traditional"] == 61  # 0.4 * 55 + 0.6 * 65


def test_its_folder_shows_that_there_were_adjustments(bayesgrade):
    assert "adjustments for 1 student" in bayesgrade(*GRADE, "-o", "with-reports").stderr


@pytest.mark.parametrize("folder", ["with-reports", "no-reports"])
def test_its_folder_shows_that_there_was_a_policy(bayesgrade, folder):
    run = bayesgrade("grade", "grades.csv", "--no-adjustments", "-o", folder)
    assert f"{folder}: The last run of this class had a policy" in run.stderr


def test_its_lone_copy_is_replaced_if_it_holds_nothing_that_the_new_one_lacks(bayesgrade):
    assert bayesgrade(*GRADE, "--no-adjustments", "--no-reports", "-o", "no-reports").exit_code == 0
    assert [path.name for path in Path("no-reports").glob("*.csv")] == ["grades.csv"]


@pytest.mark.parametrize(
    ("folder", "word"), [("with-reports", "edited"), ("no-reports", "earlier")]
)
def test_an_edit_in_its_copy_is_kept(bayesgrade, folder, word):
    copy = Path(folder, "grades.csv")
    edited = copy.read_bytes().replace(b"7,8,70", b"7,8,77")
    copy.write_bytes(edited)
    bayesgrade(*GRADE, "--no-adjustments", "-o", folder)
    assert copy.with_stem(f"grades ({word} 1)").read_bytes() == edited


@pytest.mark.parametrize("folder", ["with-reports", "no-reports"])
def test_its_output_is_set_aside_for_another_subject_in_the_same_file(bayesgrade, folder):
    before = contents(folder)
    for old, new in ((b"9,2,85", b"4,7,60"), (b"7,8,70", b"9,9,91"), (b"5,6,55", b"8,3,74")):
        correct(old, new)
    assert "may be another class's" in bayesgrade(*GRADE, "-o", folder).stdout
    kept = {path.name: data for path, data in contents(Path(folder, "earlier 1")).items()}
    assert [path.name for path, data in before.items() if kept[path.name] != data] in (
        [],
        [".bayesgrade.json"],
    )


def test_its_stale_reports_go_with_the_next_run(bayesgrade):
    bayesgrade(*GRADE, "--no-adjustments", "--no-reports", "-o", "with-reports")
    assert {path.name for path in contents("with-reports")} == {".bayesgrade.json", "grades.csv"}


def test_a_study_knows_its_folder_from_a_manifest_that_lists_only_files():
    study = fit_growth(ROOT / "examples/study/scores.csv", ROOT / "examples/study/policy.yaml")
    path = write_growth(study) / ".bayesgrade.json"
    before, manifest = contents(path.parent), json.loads(path.read_bytes())
    del manifest["runs"]
    path.write_text(json.dumps(manifest), encoding="utf-8")
    assert contents(write_growth(study)) == before
