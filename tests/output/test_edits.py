"""An edit is told by a file's contents and is kept, and nothing stale passes for current."""

import datetime
import json
import os
import shutil
from pathlib import Path

import pytest

from bayesgrade_xl import backtest, fit_growth, write_calibration_plot, write_growth, write_results
from tests.conftest import ROOT
from tests.output.test_output_folder import BOOK, LATER, contents

CANVAS = ROOT / "examples" / "canvas" / "export.csv"
EXPORTS = {
    "syllabus.md": ["export", "syllabus", "-p", "p.yaml"],
    "syllabus.html": ["export", "syllabus", "-p", "p.yaml"],
    "schema.json": ["export", "schema"],
    "upload.csv": ["export", "upload", CANVAS, "-p", "p.yaml", "--new-column"],
}


def edit(path):
    """Change a file and put its time on a whole second, as a memory stick does."""
    edited = Path(path).read_bytes() + b"\n"
    Path(path).write_bytes(edited)
    os.utime(path, (1_700_000_000, 1_700_000_000))
    return edited


def names_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in contents(folder))


def save_on(path, *day):
    os.utime(path, (0, datetime.datetime(*day, 12).timestamp()))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = shutil.copytree(ROOT / "examples" / "study", tmp_path_factory.mktemp("study") / "a")
    return fit_growth(folder / "scores.csv", folder / "policy.yaml")


@pytest.mark.parametrize("reports", [True, False])
@pytest.mark.parametrize("name", ["grades.csv", "grades.xlsx"])
def test_an_edited_copy_is_kept_whatever_its_time(graded, reports, name):
    copy = write_results(graded(BOOK), reports=reports, xlsx=True) / name
    edited = edit(copy)
    write_results(graded(BOOK), reports=reports, xlsx=True)
    assert copy.with_stem("grades (edited 1)").read_bytes() == edited != copy.read_bytes()


def test_a_copy_that_was_only_touched_is_replaced_without_a_word(graded):
    folder, notices = write_results(graded(BOOK), reports=False), []
    os.utime(folder / "grades.csv", (1_700_000_000.5, 1_700_000_000.5))
    write_results(graded(LATER), reports=False, notify=notices.append)
    assert (names_in(folder), notices) == ([".bayesgrade.json", "grades.csv"], [])


@pytest.mark.parametrize("reports", [True, False])
@pytest.mark.parametrize("name", ["class.html", "reports/007.html", "reports/008.html"])
def test_an_edited_page_is_kept_whether_it_is_replaced_or_removed(graded, reports, name):
    page, notices = write_results(graded(BOOK)) / name, []
    edited = edit(page)
    write_results(graded(LATER), reports=reports, notify=notices.append)
    kept = page.with_stem(f"{page.stem} (edited 1)")
    assert kept.read_bytes() == edited
    assert str(kept) in notices[0]


def test_an_edited_mail_merge_sheet_outlives_the_preview(bayesgrade, graded):
    results = graded("Student,Email,HW\nPoints Possible,,10\nAda,ada@example.edu,9\n")
    folder = write_results(results)
    assert bayesgrade("email", folder).exit_code == 0
    edited = edit(folder / "email" / "mail-merge.csv")
    write_results(results)
    assert list(contents(folder / "email").values()) == [edited]


def test_a_studys_edited_table_is_kept(study):
    table = write_growth(study, reports=False) / "scores-forecasts.csv"
    edited = edit(table)
    write_growth(study, reports=False)
    assert table.with_stem("scores-forecasts (edited 1)").read_bytes() == edited


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_replaces_an_unedited_one_and_keeps_an_edited_one(bayesgrade, name):
    def export(decimals):
        Path("p.yaml").write_text(f"round: {decimals}", encoding="utf-8")
        run = bayesgrade(*EXPORTS[name], "-o", Path("out", name))
        assert run.exit_code == 0, run.output
        return run.stderr

    export(0)
    export(1)
    assert names_in(Path("out")) == [name]
    edited, said = edit(Path("out", name)), export(2)
    (kept,) = Path("out").glob("* (earlier 1).*")
    assert (kept.read_bytes(), str(kept) in said) == (edited, True)


def test_an_edited_plot_is_kept_and_another_picture_is_refused(bayesgrade):
    course = ROOT / "examples" / "driscoll"
    record = backtest(course / "grades.csv", course / "policy.yaml")
    edited = edit(write_calibration_plot(record, "plot.svg"))
    write_calibration_plot(record, "plot.svg")
    assert Path("plot (earlier 1).svg").read_bytes() == edited
    Path("logo.svg").write_text("<svg/>", encoding="utf-8")
    run = bayesgrade("backtest", course / "grades.csv", "-o", "logo.svg")
    assert "logo.svg: Exists already" in run.stderr


def test_a_run_without_reports_leaves_nothing_of_the_run_before(bayesgrade, graded):
    folder, notices = write_results(graded(BOOK), xlsx=True), []
    write_results(graded(LATER), reports=False, notify=notices.append)
    assert sorted(path.name for path in folder.iterdir()) == [".bayesgrade.json", "grades.csv"]
    assert "have been removed" in notices[0]
    assert "no reports" in bayesgrade("email", folder).stderr


def test_the_copy_under_the_gradebooks_old_name_is_removed(bayesgrade):
    for name in ("week 1.csv", "week 2.csv"):
        Path(name).write_text(BOOK, encoding="utf-8")
        bayesgrade("grade", name, "-o", "out", "--no-reports")
    assert names_in(Path("out")) == [".bayesgrade.json", "week 2.csv"]


def test_a_studys_pages_do_not_outlive_its_tables(study):
    write_growth(study)
    folder = write_growth(study, reports=False)
    assert names_in(folder) == [".bayesgrade.json", "scores-forecasts.csv", "scores.csv"]


def test_every_page_shows_the_date_of_its_gradebook(graded, study):
    results = graded(BOOK)
    for path in ("grades.csv", study.study.paths[0]):
        save_on(path, 2026, 10, 5)
    pages = [*write_results(results).rglob("*.html"), *write_growth(study).rglob("*.html")]
    assert len(pages) == (2 + 1) + (len(study.study.children) + 1)
    assert all(b"Scores as of 5 October 2026<" in page.read_bytes() for page in pages)


def test_the_users_own_page_is_dated_by_the_frame_and_by_both_files(bayesgrade):
    Path("own").mkdir()
    page = '{% extends "base.html" %}{% block body %}Hello{% endblock %}'
    Path("own/student.html").write_text(page, encoding="utf-8")
    for name, item, day in (("a.csv", "HW", 5), ("b.csv", "Exam", 9)):
        Path(name).write_text(BOOK.replace("HW", item), encoding="utf-8")
        save_on(name, 2026, 10, day)
    bayesgrade("grade", "a.csv", "b.csv", "--templates", "own")
    assert b"5 October 2026 to 9 October 2026" in Path("a-bayes/reports/007.html").read_bytes()


def test_the_same_input_gives_the_same_folder(graded):
    results = graded(BOOK)
    first = contents(write_results(results))
    assert contents(write_results(results)) == first
    assert str(Path.cwd()) not in json.dumps([data.decode() for data in first.values()])
