"""The output folder is written whole or not at all, and harms nothing else."""

import csv
import errno
import json
import os
from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, grade, parse_policy, write_results
from bayesgrade_xl.output.file_names import file_stems

BOOK = "Student,ID,HW\nPoints Possible,,10\nAda,007,9\nBo,008,7\n"
LATER = "Student,ID,HW\nPoints Possible,,10\nAda,007,5\nCy,009,7\n"


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def rows_of(path, **options):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, **options))


def test_a_csv_keeps_its_cells_separator_and_decimal_mark(graded):
    book = 'Student;ID;Notes;HW\nPoints Possible;;;10,0\n=1+1;007;"a;\nb";6,50\n'
    copy = rows_of(write_results(graded(book), reports=False) / "grades.csv", delimiter=";")
    assert [row[:4] for row in copy] == rows_of("grades.csv", delimiter=";")
    assert copy[0][4:] == [
        "Traditional",
        *(f"Bayes {each}" for each in ("Estimate", "SD", "Low", "High", "Letter", "All")),
        *("Official", "Official Letter"),
    ]
    assert copy[2][4] == "65,00"
    assert {path.name for path in contents("grades-bayes")} == {"grades.csv", ".bayesgrade.json"}


def test_a_second_run_replaces_our_columns_in_place(graded):
    first = write_results(
        graded(BOOK, "official: higher\ncategories: {HW: }"), "one", reports=False
    )
    lines = (first / "grades.csv").read_text(encoding="utf-8").splitlines()
    ends = ["Bayes notes", "", "keep", "me"]
    Path("again.csv").write_text(
        "".join(f"{line},x,{end}\n" for line, end in zip(lines, ends, strict=True))
        .replace("Letter,x", "Letter,Mine")
        .replace(",,x,", ",,,"),
        encoding="utf-8",
    )
    second = write_results(
        grade("again.csv", parse_policy("official: bayes\ncategories: {Work: {items: HW}}")),
        "two",
        reports=False,
    )
    header, _, ada, _ = rows_of(second / "again.csv")
    assert header[8:] == ["Bayes Letter", "Bayes Work", "Mine", "Bayes notes"]
    assert (ada[3], ada[-1]) == ("90.00", "keep")


def test_the_teachers_own_columns_survive_any_number_of_runs(graded):
    book = "Student,ID,Official,HW\nPoints Possible,,,10\nAda,007,mine,9\n"
    for policy in ("", "official: higher", "official: higher"):
        copy = write_results(graded(book, policy), reports=False) / "grades.csv"
        book = copy.read_text(encoding="utf-8")
    header, _, ada = rows_of(copy)
    assert (ada[2], header.count("Official"), ada[-2]) == ("mine", 2, "90.00")


def test_a_rerun_removes_the_reports_of_students_who_left_and_nothing_else(graded):
    folder = write_results(graded(BOOK))
    (folder / "reports" / "mine.html").write_text("my own", encoding="utf-8")
    write_results(graded(LATER))
    assert sorted(path.name for path in (folder / "reports").iterdir()) == [
        "007.html",
        "009.html",
        "mine.html",
    ]


@pytest.mark.parametrize(
    "failure",
    [
        KeyboardInterrupt(),
        PermissionError(errno.EACCES, "In use"),
        OSError(errno.ENOSPC, "Disk full"),
    ],
)
@pytest.mark.parametrize("call", ["replace", "open"])
@pytest.mark.parametrize("own_file", ["mine.txt", "reports/mine.txt"])
def test_a_failure_at_any_step_leaves_everything_as_it_was(
    graded, monkeypatch, failure, call, own_file
):
    (write_results(graded(BOOK)) / own_file).write_text("my own", encoding="utf-8")
    results, real = graded(LATER), getattr(os, call)
    before = contents()
    for step in range(100):
        calls = iter(range(10_000))

        def failing(path, *more, calls=calls, step=step, **options):
            if (
                "grades-bayes" in str(path)
                and not str(path).rpartition("/")[2].startswith(".staging")
                and next(calls) == step
            ):
                raise failure
            return real(path, *more, **options)

        with monkeypatch.context() as patch:
            patch.setattr(os, call, failing)
            try:
                write_results(results)
                break
            except (BayesgradeError, KeyboardInterrupt):
                assert contents() == before
    assert 5 < step < 99


@pytest.mark.parametrize("reports", [True, False])
def test_scores_typed_into_our_copy_are_kept_aside(graded, reports):
    notices = []
    for _ in range(2):
        copy = write_results(graded(BOOK), reports=reports, notify=notices.append) / "grades.csv"
    edited = copy.read_bytes() + b"Di,010,8\n"
    copy.write_bytes(edited)
    write_results(graded(BOOK), reports=reports, notify=notices.append)
    assert copy.with_stem("grades (edited 1)").read_bytes() == edited != copy.read_bytes()
    assert len(notices) == 1


def test_the_input_is_never_replaced(graded):
    with pytest.raises(BayesgradeError, match="Is an input, and the output would replace it"):
        write_results(graded(BOOK), ".")
    assert contents() == {Path("grades.csv"): BOOK.encode().replace(b"\n", os.linesep.encode())}


def test_a_file_of_the_users_own_is_never_replaced(graded):
    Path("out").mkdir()
    Path("out/grades.csv").write_text("last year's marks", encoding="utf-8")
    with pytest.raises(BayesgradeError, match="Was not written by bayesgrade"):
        write_results(graded(BOOK), "out")
    assert list(contents("out").values()) == [b"last year's marks"]


def test_a_manifest_cannot_name_files_outside_the_folder(graded):
    folder = write_results(graded(BOOK))
    manifest = {"reports_are_current": True, "files": {"reports/../../grades.csv": 0}}
    (folder / ".bayesgrade.json").write_text(json.dumps(manifest), encoding="utf-8")
    write_results(graded(BOOK))
    assert Path("grades.csv").exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows folders inherit their permissions")
def test_outputs_are_private(graded):
    folder = write_results(graded(BOOK))
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*"))} == {0}


def test_names_stay_text_in_pages_and_paths(graded):
    folder = write_results(graded("Student,HW\nPoints Possible,10\n<b>Lee</b>,9\n=1+1,8\n../x,7\n"))
    students = json.loads((folder / "results.json").read_bytes())["students"]
    assert [each["name"] for each in students] == ["<b>Lee</b>", "=1+1", "../x"]
    assert {folder / each["report"] for each in students} == set((folder / "reports").iterdir())
    page = (folder / students[0]["report"]).read_text(encoding="utf-8")
    assert "&lt;b&gt;Lee" in page
    assert "<b>Lee" not in page


def test_file_names_are_safe_and_distinct_on_windows_too():
    ids = [
        "0012345",
        "Lee, Sam",
        "ab",
        "AB",
        "CON",
        "nul.x",
        "a/b",
        "a:b",
        "x.",
        "é" * 300,
        "é" * 301,
    ]
    stems = file_stems(ids)
    assert stems[:2] == ids[:2]
    assert len({stem.casefold() for stem in stems}) == len(ids)
    for stem in stems:
        assert stem.split(".")[0].upper() not in ("CON", "NUL")
        assert not set(stem) & set("/:\\")
        assert len(stem.encode()) < 200
