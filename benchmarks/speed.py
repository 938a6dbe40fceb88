"""Time every command and the Python API as whole processes, in turns with the peers.

Usage: python benchmarks/speed.py [--finalgrade PROGRAM] [--sizes 30x12,300x40] [--jobs WORD]

Every run of this script invents new classes. Needs Linux or macOS, for the peak memory.
"""

import argparse
import csv
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
BAYESGRADE = str(Path(sys.executable).with_name("bayesgrade"))

POLICY = """categories:
  Homework: {items: "HW*", weight: 30, sigma: 0.15, drop_lowest: 2}
  Quizzes: {items: "Quiz*", weight: 20, sigma: 0.12, drop_lowest: 1}
  Exams: {items: "Exam*", weight: 50, kind: exam}
"""
PEER_POLICY = """category:
  weight: {hw: 30, quiz: 20, exam: 50}
  drop_low: {hw: 2, quiz: 1}
"""
STUDY_POLICY = """growth:
  occasions: {fall: [0, 2.75], winter: [2.75, 6.5], spring: [6.5, 10]}
  benchmark: {measure: LW, score: 400}
"""
OUR_API = """
import sys
from bayesgrade_xl import grade, write_results
write_results(grade(sys.argv[1], "policy.yaml"), "out", reports=False)
"""
LOAD_AND_SAVE = "import openpyxl; openpyxl.load_workbook('canvas.xlsx').save('out.xlsx')"
AS_WORKBOOK = """
import csv, openpyxl
for name in ("canvas", "midterm", "upload"):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    with open(name + ".csv", newline="", encoding="utf-8") as file:
        for row in csv.reader(file):
            sheet.append([float(cell) if "." in cell[-3:] else cell or None for cell in row])
    book.save(name + ".xlsx")
"""


class Job(NamedTuple):
    name: str
    ours: list[str]
    peer: list[str] | None = None
    before: list[str] | None = None


def ours(words: str) -> list[str]:
    return [BAYESGRADE, *words.split()]


def fixed_jobs() -> list[Job]:
    return [
        Job("--help", ours("--help")),
        Job("demo", ours("demo -o out")),
        Job("templates", ours("templates -o out")),
        Job("export syllabus", ours("export syllabus -p policy.yaml")),
        Job("export schema", ours("export schema")),
    ]


def class_jobs(kind: str, finalgrade: str | None) -> list[Job]:
    book = f"canvas.{kind} -p policy.yaml"
    grades = reports = None
    if kind == "xlsx":
        grades = [sys.executable, "-c", LOAD_AND_SAVE]
    elif finalgrade:
        grades = [finalgrade, "grade", "peer/canvas.csv", "-q", "--policy", "peer.yaml"]
        reports = [*grades, "--per_student"]
    jobs = [
        Job("grade --no-reports", ours(f"grade {book} -o out --no-reports"), grades),
        Job("API, no reports", [sys.executable, "-c", OUR_API, f"canvas.{kind}"], grades),
        Job("grade", ours(f"grade {book} -o out"), reports),
        Job("grade, forecast", ours(f"grade midterm.{kind} -p forecast.yaml -o out --no-reports")),
        Job("init", ours(f"init canvas.{kind} -o out.yaml")),
        Job("check", ours(f"check {book}")),
        Job("export upload", ours(f"export upload upload.{kind} -p policy.yaml -o out.csv")),
        Job("export workbook", ours(f"export workbook {book} -o out.xlsx")),
        Job("backtest", ours(f"backtest {book}")),
        Job("calibrate", ours(f"calibrate {book} -o out.yaml")),
    ]
    if kind == "csv":
        jobs += [
            Job("grade --xlsx", ours(f"grade {book} -o out --no-reports --xlsx")),
            Job(
                "email, preview",
                ours("email out --address {login}"),
                before=ours(f"grade {book} -o out"),
            ),
            Job("growth", ours("growth study.csv -p study.yaml -o out")),
        ]
    return [job._replace(name=f"{job.name}, {kind}") for job in jobs]


def invent_class(folder: Path, students: int, items: int) -> None:
    seed = f"--seed={random.randrange(10**6)}"
    for script, *arguments in (
        (HERE / "make_gradebook.py", str(students), str(items), folder, seed),
        (
            HERE.parent / "tests/growth/simulate_study.py",
            f"--students={students}",
            "--out=study.csv",
            seed,
        ),
    ):
        subprocess.run(
            [sys.executable, script, *arguments], cwd=folder, check=True, capture_output=True
        )
    (folder / "study.yaml").write_text(STUDY_POLICY, encoding="utf-8")
    with (folder / "canvas.csv").open(newline="", encoding="utf-8") as file:
        header, points, *rows = csv.reader(file)
    unseen = {at for at in range(5, 5 + items) if at % 2}
    midterm = [["" if at in unseen else cell for at, cell in enumerate(row)] for row in rows]
    for name, table in (
        ("midterm.csv", [header, points, *midterm]),
        (
            "upload.csv",
            [[*header, "Bayes Estimate (99)"], [*points, "100"], *([*row, ""] for row in rows)],
        ),
    ):
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(table)
    subprocess.run([sys.executable, "-c", AS_WORKBOOK], cwd=folder, check=True)


def run_once(
    command: list[str], folder: Path, before: list[str] | None = None
) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of a run that starts with no earlier output."""
    for path in [*folder.glob("out*"), *folder.glob("peer")]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    if (folder / "canvas.csv").exists():
        (folder / "peer").mkdir()
        shutil.copy(folder / "canvas.csv", folder / "peer")
    environment = os.environ | {"BAYESGRADE_HOME": str(folder / "home")}
    if before:
        subprocess.run(before, cwd=folder, env=environment, check=True, capture_output=True)
    # On Linux a child's peak memory starts at its parent's, so a bare process starts the clock.
    timed = subprocess.run(
        [sys.executable, __file__, "--time", *command],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    if timed.returncode:
        raise RuntimeError(timed.stderr.strip().splitlines()[-1])
    seconds, megabytes = map(float, timed.stdout.split())
    return seconds, megabytes


def time_process(command: list[str]) -> None:
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    megabyte = 1 << (20 if sys.platform == "darwin" else 10)
    print(time.perf_counter() - start, usage.ru_maxrss / megabyte)
    sys.exit(bool(status))


def measure(job: Job, size: str, folder: Path, runs: int) -> None:
    mine, theirs = [], []
    try:
        while len(mine) < runs and sum(seconds for seconds, _ in mine + theirs) < 2 * runs:
            mine.append(run_once(job.ours, folder, job.before))
            theirs += [run_once(job.peer, folder)] if job.peer else []
    except RuntimeError as error:
        print(f"| {job.name} | {size} | {error} | | | |", flush=True)
        return
    seconds = statistics.median(seconds for seconds, _ in mine)
    peer = statistics.median(seconds for seconds, _ in theirs) if theirs else None
    versus = f"{peer:.2f} | {peer / seconds:.2f}" if peer else "|"
    print(
        f"| {job.name} | {size} | {seconds:.3f} | {max(m for _, m in mine):.0f} | {versus} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--finalgrade", help="the finalgrade program, in an environment of its own")
    parser.add_argument("--sizes", default="30x12,300x40,3000x60,30000x60")
    parser.add_argument(
        "--jobs", nargs="+", default=[""], help="only jobs with one of these in their name"
    )
    parser.add_argument("--runs", type=int, default=7, help="fewer are made of slow jobs")
    options = parser.parse_args()
    print(
        "| Job | Size | Seconds | Peak MB | Peer's seconds | Times as fast |\n" + "|---" * 6 + "|"
    )
    for size in ["", *options.sizes.split(",")]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for file, text in (
                ("policy", POLICY),
                ("peer", PEER_POLICY),
                ("forecast", POLICY + "forecast: true"),
            ):
                (folder / f"{file}.yaml").write_text(text, encoding="utf-8")
            jobs = fixed_jobs()
            if size:
                invent_class(folder, *map(int, size.split("x")))
                jobs = [
                    job for kind in ("csv", "xlsx") for job in class_jobs(kind, options.finalgrade)
                ]
            for job in jobs:
                if any(word in job.name for word in options.jobs):
                    measure(job, size, folder, options.runs)


if __name__ == "__main__":
    time_process(sys.argv[2:]) if sys.argv[1:2] == ["--time"] else main()
