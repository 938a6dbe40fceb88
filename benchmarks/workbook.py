"""Time a sheet formatted to its last row, and the live workbook's export and recalculation.

Usage: python benchmarks/workbook.py [--live 300x40] [--runs 3]

Times are CPU seconds.
Needs Linux or macOS, and LibreOffice for the recalculation.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from speed import BAYESGRADE, HERE, POLICY, invent_class

sys.path.insert(0, str(HERE.parent))
from tests.workbook.libreoffice import Session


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
    parser.add_argument("--live", default="300x40,3000x60")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("policy.yaml").write_text(POLICY, encoding="utf-8")
        invent_class(Path.cwd(), 30, 12)
        for cells in (0, 10):
            format_to_the_last_row(33, cells)
            report("30x12", f"1,048,576 rows, {cells} cells", cost(grade("deep.xlsx"), 1))
        for size in filter(None, args.live.split(",")):
            invent_class(Path.cwd(), *map(int, size.split("x")))
            export = ["export", "workbook", "canvas.csv", "-p", "policy.yaml", "-o", "live.xlsx"]
            report(size, "export workbook", cost([BAYESGRADE, *export], args.runs))
            report(size, "its size", f"{Path('live.xlsx').stat().st_size / 1e6:6.2f} MB")
            if program := shutil.which("soffice"):
                report(size, "full recalculation", recalculation(program, args.runs))
        os.chdir(HERE)


if __name__ == "__main__":
    main()
