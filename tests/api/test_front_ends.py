"""The API saves and prints nothing unasked, and gives its caller progress and places."""

import os
import shutil
from pathlib import Path

import pytest

import bayesgrade_xl as api
from bayesgrade_xl.progress import Progress, progress
from tests.conftest import ROOT

BOOK = """\
Student,ID,Email,HW 1,HW 2
Points Possible,,,10,10
Ana Ruiz,1,ana@example.edu,9,8
Ben Cole,2,ben@example.edu,7,6
"""
COURSE = ("examples/course/grades.csv", "examples/course/policy.yaml")
READING_AND_PREPARING = {
    "read_gradebook": lambda: api.read_gradebook(COURSE[0]),
    "grade": lambda: api.grade(*COURSE),
    "describe_plan": lambda: api.describe_plan(api.grade(*COURSE)),
    "refuse_forgotten_decisions": lambda: api.refuse_forgotten_decisions(api.grade("book.csv")),
    "draft_policy": lambda: api.draft_policy(COURSE[0], None),
    "export_syllabus": lambda: api.export_syllabus(COURSE[1]),
    "prepare_email": lambda: api.prepare_email(
        "book-bayes", sender="teacher@example.edu", smtp="127.0.0.1:2525"
    ),
    "fit_growth": lambda: api.fit_growth("examples/study/scores.csv", "examples/study/policy.yaml"),
    "calibrate": lambda: api.calibrate([COURSE[0]], COURSE[1]),
}


@pytest.fixture(autouse=True)
def _files(_own_folders):
    shutil.copytree(ROOT / "examples", "examples")
    Path("book.csv").write_text(BOOK, encoding="utf-8")


def everything():
    roots = (Path(), Path(os.environ["BAYESGRADE_HOME"]).parent)
    return {path: path.stat().st_mtime_ns for root in roots for path in root.rglob("*")}


@pytest.mark.parametrize("function", READING_AND_PREPARING)
def test_reading_or_preparing_saves_and_prints_nothing(function, capfd):
    api.write_results(api.grade("book.csv"))
    before = everything()
    READING_AND_PREPARING[function]()
    assert (everything(), capfd.readouterr()) == (before, ("", ""))


def test_a_listener_hears_each_step_of_a_task_and_nothing_outside_its_block():
    heard = []
    with api.report_progress(heard.append):
        assert list(progress("ab", "Reading")) == ["a", "b"]
    list(progress("ab", "Later"))
    steps = [Progress("Reading", done, 2) for done in range(3)]
    assert heard == [*steps, Progress("Reading", 2, 2, has_ended=True)]


def test_a_listener_can_stop_the_writing_of_reports_and_nothing_is_left():
    def cancel(progress):
        if "reports" in progress.label and progress.done == 1 and not progress.has_ended:
            raise InterruptedByUser

    class InterruptedByUser(Exception):
        pass

    results = api.grade("book.csv")
    with api.report_progress(cancel), pytest.raises(InterruptedByUser):
        api.write_results(results, "out")
    assert not Path("out").exists()


def test_a_problem_in_a_policy_gives_its_file_line_and_key():
    Path("p.yaml").write_text("course: Algebra\nsigma: wide\n", encoding="utf-8")
    with pytest.raises(api.BayesgradeError) as stop:
        api.grade("book.csv", "p.yaml")
    (problem,) = stop.value.problems
    assert isinstance(problem, api.Problem) and isinstance(problem.place, api.Place)
    place = problem.place
    assert (place.file, place.line, place.key) == (Path("p.yaml"), 2, ("sigma",))


def test_a_problem_in_a_gradebook_gives_its_file_and_cell():
    Path("book.csv").write_text(BOOK.replace("7,6", "7,six"), encoding="utf-8")
    with pytest.raises(api.BayesgradeError) as stop:
        api.grade("book.csv")
    place = stop.value.problems[0].place
    assert (place.file, place.cell) == (Path("book.csv"), "E4")


def test_every_public_name_exists_and_is_described():
    assert "grade" in api.__all__
    for name in api.__all__:
        assert getattr(api, name).__doc__, name
