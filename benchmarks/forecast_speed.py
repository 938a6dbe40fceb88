"""What the forecast adds to `bayesgrade grade`, a quarter of the way through the term.

python benchmarks/forecast_speed.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

POLICY = """official: higher
categories:
  HW: {weight: 30, sigma: 0.15, drop_lowest: 2}
  Quiz: {weight: 20, sigma: 0.12, drop_lowest: 1}
  Exam: {weight: 50, kind: exam}
"""
RUNS = 3


def gradebook(students, items):
    random = np.random.default_rng(0)
    kinds = ["Exam" if at % 20 == 19 else ("HW", "Quiz")[at % 2] for at in range(items)]
    points = [random.choice([10, 20, 25, 50]) if kind == "HW" else 100 for kind in kinds]
    fractions = random.normal(0.8, 0.1, (students, 1)) + random.normal(0, 0.1, (students, items))
    cells = (fractions.clip(0, 1) * points).round(1).astype(str)
    cells[random.random(cells.shape) < 0.04] = cells[:, items // 4 :] = ""
    lines = [["Student", *(f"{kind} {at}" for at, kind in enumerate(kinds))]]
    lines += [["Points Possible", *map(str, points)], *([f"S{n}", *r] for n, r in enumerate(cells))]
    return "\n".join(map(",".join, lines))


def cost(folder, policy):
    """Return the least wall time, CPU time and peak memory of several runs."""
    Path(folder, "policy.yaml").write_text(policy, encoding="utf-8")
    words = [sys.executable, "-m", "bayesgrade_xl", "grade", "grades.csv", "-p", "policy.yaml"]
    runs = []
    for _ in range(RUNS):
        start = time.perf_counter()
        process = subprocess.Popen([*words, "--no-reports"], cwd=folder, stdout=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise SystemExit("The command failed.")
        runs.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss))
    return np.min(runs, axis=0)


def main():
    print(
        "| Students x items | Added wall time | Added CPU time | Added memory |\n"
        + "|---" * 4
        + "|"
    )
    for students, items in ((30, 40), (300, 40), (3000, 60)):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "grades.csv").write_text(gradebook(students, items), encoding="utf-8")
            wall, cpu, memory = cost(folder, POLICY + "forecast: true") - cost(folder, POLICY)
        print(f"| {students:,} x {items} | {wall:.2f} s | {cpu:.2f} s | {memory / 1024:.0f} MB |")


if __name__ == "__main__":
    main()
