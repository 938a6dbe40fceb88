"""Time the xlsx copy beside openpyxl, and the live workbook's export and recalculation.

Usage: python benchmarks/workbook.py [--sizes 30x12,300x40] [--live 300x40] [--runs 3]

Times are CPU seconds.
Needs Linux or macOS, and LibreOffice for the recalculation.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from speed import BAYESGRADE, HERE, LOAD_AND_SAVE, POLICY

sys.path.insert(0, str(HERE.parent))
from tests.workbook.libreoffice import Session

OURS = (
    "from bayesgrade_xl import grade, write_results; "
    "write_results(grade('canvas.xlsx', 'policy.yaml'), reports=False)"
)
AS_WORKBOOK = """
import csv, openpyxl
book = openpyxl.Workbook(write_only=True)
sheet = book.create_sheet()
for row in csv.reader(open("canvas.csv", newline="", encoding="utf-8")):
    sheet.append([float(cell) if "." in cell[-3:] else cell or None for cell in row])
book.save("canvas.xlsx")
"""


def cost(command: list[str], runs: int) -> str:
    """Run a whole process, and describe its least CPU time and its peak memory."""
    measured = []
    for _ in range(runs):
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            raise SystemExit(f"Failed: {command}")
        measured.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss))
    seconds, peak = min(measured)
    return f"{seconds:6.2f} s {peak >> (20 if sys.platform == 'darwin' else 10):5} MB"


def in_process(code: str, runs: int) -> str:
    """Time a statement once its imports are done."""
    timer = f"min(timeit.repeat({code!r}, timer=time.process_time, number=1, repeat={runs + 1}))"
    command = [sys.executable, "-c", f"import time, timeit; print({timer})"]
    return f"{float(subprocess.check_output(command)):6.3f} s"


def invent(size: str) -> None:
    seed = str(random.randrange(10**6))
    script = HERE / "make_gradebook.py"
    subprocess.run([sys.executable, script, *size.split("x"), ".", "--seed", seed], check=True)
    subprocess.run([sys.executable, "-c", AS_WORKBOOK], check=True)


def grade(name: str, *options: str) -> list[str]:
    return [BAYESGRADE, "grade", name, "-p", "policy.yaml", "--no-reports", *options]


def format_to_the_last_row(first: int, cells: int) -> None:
    """Write deep.xlsx, in which every further row has a format and some formatted cells."""
    with (
        zipfile.ZipFile("canvas.xlsx") as source,
        zipfile.ZipFile("deep.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            head, end, tail = source.read(name).partition(b"</sheetData>")
            with target.open(name, "w") as part:
                part.write(head)
                for row in range(first, 1_048_577) if end else ():
                    empty = "".join(f'<c r="{chr(65 + at)}{row}" s="0"/>' for at in range(cells))
                    part.write(f'<row r="{row}" s="0" customFormat="1">{empty}</row>'.encode())
                part.write(end + tail)


def recalculation(program: str, runs: int) -> str:
    """Compare a session that recalculates once with one that does so several times more."""
    seconds = []
    for times in (1, 1 + runs):
        office = Session(program, Path.cwd())
        office.open("live.xlsx")
        office.do(f"For run = 1 To {times} : doc.calculateAll() : Next")
        office.close()
        office.prepare()
        before = os.times()
        office.run()
        seconds.append(sum(os.times()[2:4]) - sum(before[2:4]))
    return f"{(seconds[1] - seconds[0]) / runs:6.2f} s"


def report(size: str, job: str, figures: str) -> None:
    print(f"{size:>9}  {job:26}{figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", default="30x12,300x40,3000x60,30000x60")
    parser.add_argument("--live", default="300x40,3000x60")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("policy.yaml").write_text(POLICY, encoding="utf-8")
        for size in filter(None, args.sizes.split(",")):
            invent(size)
            for job, command in {
                "grade, xlsx in and out": grade("canvas.xlsx"),
                "grade, CSV with --xlsx": grade("canvas.csv", "--xlsx"),
                "openpyxl, load and save": [sys.executable, "-c", LOAD_AND_SAVE],
            }.items():
                report(size, job, cost(command, args.runs))
            if int(size.partition("x")[0]) <= 300:  # start-up is most of these
                report(size, "ours, after start-up", in_process(OURS, args.runs))
                report(size, "openpyxl, after start-up", in_process(LOAD_AND_SAVE, args.runs))
        invent("30x12")
        for cells in (0, 10) if args.sizes else ():
            format_to_the_last_row(33, cells)
            report("30x12", f"1,048,576 rows, {cells} cells", cost(grade("deep.xlsx"), 1))
        for size in filter(None, args.live.split(",")):
            invent(size)
            export = ["export", "workbook", "canvas.csv", "-p", "policy.yaml", "-o", "live.xlsx"]
            report(size, "export workbook", cost([BAYESGRADE, *export], args.runs))
            report(size, "its size", f"{Path('live.xlsx').stat().st_size / 1e6:6.2f} MB")
            if program := shutil.which("soffice"):
                report(size, "full recalculation", recalculation(program, args.runs))
        os.chdir(HERE)


if __name__ == "__main__":
    main()
