"""Time `read_gradebook` on invented classes, and openpyxl's load of the same workbook.

Each figure is the least CPU time of three readings in a fresh process, without the imports.
"""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import openpyxl

TIMED = """
import resource, sys, time
from {0} import {1} as read
def seconds():
    start = time.process_time()
    read(sys.argv[1])
    return time.process_time() - start
least = min(seconds() for _ in range(3))
print(f"{{least:.3f}} s, {{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}} MB")
"""
OURS = TIMED.format("bayesgrade_xl", "read_gradebook")
OPENPYXL = TIMED.format("openpyxl", "load_workbook")


def python(*words: object) -> str:
    return subprocess.check_output([sys.executable, *map(str, words)], text=True).strip()


def save_as_workbook(source: Path) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    with source.open(encoding="utf-8", newline="") as file:
        for row in csv.reader(file):
            scores = [float(text) if text[:1].isdigit() else text or None for text in row[5:]]
            sheet.append([*row[:5], *(row[5:] if row[0] == "Student" else scores)])
    book.save(source.with_suffix(".xlsx"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("students", type=int, nargs="*", default=[300, 3000, 30000])
    print("| Students, 60 items | Canvas CSV | Gradescope CSV | Canvas xlsx | openpyxl's load |")
    print("|---|---|---|---|---|")
    for students in parser.parse_args().students:
        with tempfile.TemporaryDirectory() as name:
            folder, maker = Path(name), Path(__file__).with_name("make_gradebook.py")
            python(maker, students, 60, folder, "--seed", random.randrange(10**6))
            save_as_workbook(folder / "canvas.csv")
            files = ("canvas.csv", "gradescope.csv", "canvas.xlsx")
            figures = [python("-c", OURS, folder / file) for file in files]
            figures.append(python("-c", OPENPYXL, folder / "canvas.xlsx"))
            print(f"| {students:,} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
