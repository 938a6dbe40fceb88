"""A policy or an adjustment is never forgotten without a word."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, grade, write_results
from tests.conftest import ROOT

BOOK = "Student,ID,HW 1,HW 2\nPoints Possible,,10,10\nAda,007,9,2\nBo,008,7,8\nCy,009,5,6\n"
NEXT_WEEK = (
    "Student,ID,HW 1,HW 2,HW 3\nPoints Possible,,10,10,10\nAda,007,9,2,7\nBo,008,7,8,7\n"
    "Cy,009,5,6,7\n"
)
EXCUSAL = '- {student: "007", excuse: HW 2}'
ADJUSTED = ("grade", "grades.csv", "-p", "rules.yaml", "--adjustments", "decided.yaml")
COMMANDS = [
    ["grade"],
    ["check"],
    ["export", "upload", "-o", "upload.csv"],
    ["export", "workbook", "-o", "live.xlsx"],
]


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def adas_average(run):
    assert run.exit_code == 0, run.output
    return json.loads(run.stdout)["students"][0]["traditional"]


@pytest.fixture(autouse=True)
def _course(_own_folders):
    write("grades.csv", BOOK)
    write("rules.yaml", "sigma: 0.1")
    write("decided.yaml", EXCUSAL)


@pytest.mark.parametrize("first", [[], ["--no-reports"], ["-o", "week 1"]])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_run_that_would_undo_the_last_runs_adjustments_stops(bayesgrade, first, command):
    assert adas_average(bayesgrade(*ADJUSTED, *first, "--json")) == 90
    before = sorted(Path().rglob("*"))
    run = bayesgrade(*command, "grades.csv", "-p", "rules.yaml")
    assert run.exit_code == 1
    assert "Add 'adjustments: decided.yaml' to rules.yaml" in run.stderr
    assert sorted(Path().rglob("*")) == before


def test_adjustments_are_dropped_when_that_is_meant_and_then_stay_dropped(bayesgrade):
    bayesgrade(*ADJUSTED)
    assert adas_average(bayesgrade(*ADJUSTED[:4], "--no-adjustments", "--json")) == 55
    assert adas_average(bayesgrade(*ADJUSTED[:4], "--json")) == 55


def test_a_trial_without_adjustments_does_not_excuse_the_real_folder(bayesgrade):
    bayesgrade(*ADJUSTED)
    assert bayesgrade(*ADJUSTED[:4], "--no-adjustments", "-o", "trial").exit_code == 0
    assert "would undo them" in bayesgrade(*ADJUSTED[:4]).stderr


def test_the_lasting_fix_works_and_can_be_overruled(bayesgrade):
    bayesgrade(*ADJUSTED)
    write("rules.yaml", "adjustments: decided.yaml")
    assert adas_average(bayesgrade(*ADJUSTED[:4], "--json")) == 90
    assert adas_average(bayesgrade(*ADJUSTED[:4], "--no-adjustments", "--json")) == 55


def test_the_policys_file_does_not_silently_take_the_place_of_the_last_runs(bayesgrade):
    write("rules.yaml", "adjustments: old.yaml")
    write("old.yaml", '- {student: "008", excuse: HW 1}')
    assert adas_average(bayesgrade(*ADJUSTED, "--json")) == 90
    assert "old.yaml lacks some of it" in bayesgrade(*ADJUSTED[:4]).stderr
    assert adas_average(bayesgrade(*ADJUSTED[:5], "old.yaml", "--json")) == 55


def test_adjustments_are_remembered_for_an_export_under_a_new_name(bayesgrade):
    bayesgrade(*ADJUSTED)
    write("Downloads/grades (1).csv", NEXT_WEEK)
    run = bayesgrade("grade", "Downloads/grades (1).csv", "-p", "rules.yaml")
    assert "would undo them" in run.stderr


def test_adjustments_for_a_student_who_has_left_are_not_missed(bayesgrade):
    bayesgrade(*ADJUSTED)
    write("grades.csv", BOOK.replace("Ada,007,9,2\n", ""))
    assert bayesgrade(*ADJUSTED[:4]).exit_code == 0


def test_another_subjects_decisions_are_no_concern(bayesgrade):
    bayesgrade(*ADJUSTED)
    write("art.csv", BOOK.replace("9,2", "4,4").replace("7,8", "10,9"))
    assert adas_average(bayesgrade("grade", "art.csv", "--json")) == 40


@pytest.mark.parametrize("first", [[], ["--no-reports"]])
def test_a_run_that_would_drop_the_last_runs_policy_stops(bayesgrade, first):
    bayesgrade(*ADJUSTED[:4], *first)
    assert 'Give -p "rules.yaml", or --no-policy' in bayesgrade("grade", "grades.csv").stderr
    assert bayesgrade("grade", "grades.csv", "--no-policy").exit_code == 0


@pytest.mark.parametrize("policy", ["math/policy.yaml", "math/Policy.yml", "policy.yaml"])
@pytest.mark.parametrize("command", [*COMMANDS, ["export", "syllabus"], ["calibrate"]])
def test_a_policy_at_hand_must_be_named_or_declined(bayesgrade, policy, command):
    write("math/grades.csv", BOOK)
    write(policy, "sigma: 0.1")
    assert f'-p "{Path(policy)}"' in bayesgrade(*command, "math/grades.csv").stderr
    assert "--no-policy" not in bayesgrade(*command, "math/grades.csv", "--no-policy").stderr


def test_a_study_needs_its_own_policy_and_a_course_ignores_that_one(bayesgrade):
    shutil.copytree(ROOT / "examples" / "study", ".", dirs_exist_ok=True)
    assert "--no-policy" in bayesgrade("growth", "scores.csv").stderr
    assert adas_average(bayesgrade("grade", "grades.csv", "--json")) == 55


@pytest.mark.parametrize("name", ["rules/adjustments.yaml", "adjustments.yml"])
@pytest.mark.parametrize("command", COMMANDS)
def test_adjustments_at_hand_must_be_named_or_declined(bayesgrade, name, command):
    write("rules/math.yaml", "sigma: 0.1")
    write(name, EXCUSAL)
    words = [*command, "grades.csv", "-p", "rules/math.yaml"]
    assert "nothing names it" in bayesgrade(*words).stderr
    assert "nothing names it" not in bayesgrade(*words, "--no-adjustments").stderr


@pytest.mark.parametrize("text", ["# none yet", '- {student: "555", withdrawn: true}'])
def test_an_adjustments_file_about_nobody_in_the_class_stops_nothing(bayesgrade, text):
    write("adjustments.yaml", text)
    assert adas_average(bayesgrade(*ADJUSTED[:4], "--json")) == 55


def test_the_command_that_check_suggests_goes_through(bayesgrade):
    write("policy.yaml", "sigma: 0.1")
    write("adjustments.yaml", EXCUSAL)
    hint = bayesgrade("check", "grades.csv", "--no-policy", "--no-adjustments").stdout
    assert adas_average(bayesgrade(*shlex.split(hint.splitlines()[-1])[1:], "--json")) == 55


@pytest.mark.parametrize("option", ["--no-policy", "--no-adjustments"])
def test_naming_and_declining_at_once_is_refused(bayesgrade, option):
    assert "not both" in bayesgrade(*ADJUSTED, option).stderr


def test_a_program_needs_no_policy_but_cannot_write_over_decisions_unawares():
    write("policy.yaml", "sigma: 0.1")
    plain = grade("grades.csv")
    assert plain.traditional[0] == 55
    write_results(grade("grades.csv", "policy.yaml", adjustments="decided.yaml"))
    with pytest.raises(BayesgradeError) as stop:
        write_results(plain)
    assert len(stop.value.problems) == 2
    assert write_results(plain, no_policy=True, no_adjustments=True) == Path("grades-bayes")


CURVES = {
    "one of two items": NEXT_WEEK.replace("9,2", "9,3").replace("7,8", "7,9").replace("5,6", "5,7"),
    "every item": NEXT_WEEK.replace("9,2", "10,3").replace("7,8", "8,9").replace("5,6", "6,7"),
}


@pytest.mark.parametrize("curve", CURVES)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_curve_in_a_newly_named_download_forgets_no_adjustment(bayesgrade, curve, command):
    bayesgrade(*ADJUSTED)
    write("week 2.csv", CURVES[curve])
    assert "would undo them" in bayesgrade(*command, "week 2.csv", "-p", "rules.yaml").stderr


@pytest.mark.parametrize(("curve", "average"), [("one of two items", 80), ("every item", 85)])
def test_a_curve_in_a_newly_named_download_may_go_into_the_same_folder(bayesgrade, curve, average):
    bayesgrade(*ADJUSTED, "-o", "out")
    write("week 2.csv", CURVES[curve])
    run = bayesgrade("grade", "week 2.csv", *ADJUSTED[2:], "-o", "out", "--json")
    assert adas_average(run) == average  # HW 2 is excused, and HW 3 is 7.


@pytest.mark.parametrize("option", ["--adjustments", "-p"])
def test_a_second_file_does_not_silently_take_the_place_of_the_first(bayesgrade, option):
    write("more.yaml", "# nothing yet")
    assert f"{option} takes one file" in bayesgrade(*ADJUSTED, option, "more.yaml").stderr


def test_what_an_upload_used_is_remembered_until_it_is_declined(bayesgrade):
    top = "Student,ID,SIS User ID,SIS Login ID,Section,HW 1 (1),HW 2 (2)\n"
    write("grades.csv", top + 'Points Possible,,,,,10,10\n"Park, Ada",11,007,ada,A,9,2\n')
    upload = ("export", "upload", "grades.csv", "-p", "rules.yaml", "--new-column", "-o", "up.csv")
    assert bayesgrade(*upload, "--adjustments", "decided.yaml").exit_code == 0
    for words in (upload, ADJUSTED[:4]):
        assert "up.csv: The last run of this class had adjustments" in bayesgrade(*words).stderr
    assert bayesgrade(*upload, "--no-adjustments").exit_code == 0
    assert adas_average(bayesgrade(*ADJUSTED[:4], "--json")) == 55


@pytest.mark.parametrize(("title", "is_graded"), [("course: Math", False), ("", True)])
def test_another_subjects_adjustments_file_stops_nothing(bayesgrade, title, is_graded):
    write("adjustments.yaml", EXCUSAL)
    write("math.yaml", f"{title}\nadjustments: adjustments.yaml")
    write("art.csv", BOOK.replace("9,2", "4,4").replace("7,8", "10,9"))
    if is_graded:
        assert adas_average(bayesgrade("grade", "grades.csv", "-p", "math.yaml", "--json")) == 90
    assert adas_average(bayesgrade("grade", "art.csv", "-p", "rules.yaml", "--json")) == 40


def test_the_advice_on_adjustments_of_unknown_origin_names_the_doubt(bayesgrade):
    write("adjustments.yaml", EXCUSAL)
    advice = bayesgrade(*ADJUSTED[:4]).stderr
    assert advice.index("another subject's") < advice.index("If they are this class's, add")


@pytest.mark.parametrize("name", ["grades.csv", "grades (1).csv"])
def test_a_trial_in_another_folder_is_noted_and_stops_only_an_export(bayesgrade, name):
    bayesgrade(*ADJUSTED[:4])
    assert adas_average(bayesgrade(*ADJUSTED, "-o", "what-if", "--json")) == 90
    write(name, NEXT_WEEK)
    assert "would undo them" in bayesgrade(*COMMANDS[2], name, "-p", "rules.yaml").stderr
    run = bayesgrade("grade", name, "-p", "rules.yaml", "--json")
    assert adas_average(run) == 60
    assert "The run in what-if had a policy or adjustments" in run.stderr
