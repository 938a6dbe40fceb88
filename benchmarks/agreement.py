"""Compare our traditional grades with finalgrade's, under the same rules.

Usage: python benchmarks/agreement.py FINALGRADE GRADESCOPE_CSV

The items' names must start with HW, Quiz or Exam. finalgrade drops the lowest percentages,
so where points are unequal we may be higher, and must never be lower.
"""

import csv
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from speed import PEER_POLICY, POLICY

from bayesgrade_xl import grade, parse_policy


def main() -> None:
    finalgrade, gradebook = sys.argv[1:]
    with tempfile.TemporaryDirectory() as name:
        shutil.copy(gradebook, Path(name, "in.csv"))
        Path(name, "peer.yaml").write_text(PEER_POLICY, encoding="utf-8")
        command = [finalgrade, "grade", "in.csv", "-q", "--policy", "peer.yaml", "-o", "out.csv"]
        subprocess.run(command, cwd=name, check=True)
        with Path(name, "out.csv").open(newline="", encoding="utf-8") as file:
            theirs = {row["email"]: 100 * float(row["mean"]) for row in csv.DictReader(file)}
    results = grade(gradebook, parse_policy(POLICY + "missing: zero"))
    gaps = results.belief.traditional.grade - [theirs[each.email] for each in results.students]
    same, higher, lower = (np.abs(gaps) < 1e-9).sum(), (gaps >= 1e-9).sum(), (gaps <= -1e-9).sum()
    print(f"{same} the same, {higher} higher (by up to {gaps.max():.2f} points), {lower} lower")


if __name__ == "__main__":
    main()
