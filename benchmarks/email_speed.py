"""Times `bayesgrade email --send`, unpaced, against an SMTP server on loopback.

python benchmarks/email_speed.py [STUDENTS] [ITEMS]
"""

import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aiosmtpd.controller import Controller

import bayesgrade_xl

RUNS = 3
POLICY = """\
course: STAT 101
categories:
  Homework: {items: "HW *", weight: 50, sigma: 0.15, drop_lowest: 2}
  Exams: {items: "Exam *", weight: 50}
"""


class Counting:
    def __init__(self):
        self.sizes = []

    async def handle_DATA(self, server, session, envelope):
        self.sizes.append(len(envelope.content))
        return "250 Queued"


def gradebook(students, items):
    chance = random.Random(1)
    names = [f"HW {number + 1}" for number in range(items - 2)] + ["Exam 1", "Exam 2"]
    rows = [["Student", "ID", "Email", *names], ["Points Possible", "", "", *[100] * items]]
    for number in range(students):
        level = chance.uniform(55, 95)
        scores = [min(max(round(chance.gauss(level, 10)), 0), 100) for _ in names]
        rows.append([f"Student {number}", number, f"s{number}@example.edu", *scores])
    return "\n".join(",".join(map(str, row)) for row in rows)


def main(students=1000, items=40):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    inbox = Counting()
    server = Controller(inbox, "127.0.0.1", port, server_hostname="localhost")
    server.start()
    with tempfile.TemporaryDirectory() as scratch:
        source, policy = Path(scratch, "grades.csv"), Path(scratch, "policy.yaml")
        source.write_text(gradebook(students, items), encoding="utf-8")
        policy.write_text(POLICY, encoding="utf-8")
        results = bayesgrade_xl.grade(source, policy)
        folder = bayesgrade_xl.write_results(results, Path(scratch, "out"))
        command = [sys.executable, "-m", "bayesgrade_xl", "email", folder, "--send", "--yes"]
        command += ["--from", "you@example.edu", "--smtp", f"127.0.0.1:{port}", "--per-minute", "0"]
        timings = []
        for run in range(RUNS):
            inbox.sizes.clear()
            home = {"BAYESGRADE_HOME": str(Path(scratch, f"home-{run}"))}
            start, before = time.perf_counter(), os.times()
            subprocess.run(command, env=os.environ | home, check=True, stdout=subprocess.DEVNULL)
            used = [new - old for new, old in zip(os.times(), before, strict=True)]
            timings.append((time.perf_counter() - start, sum(used[2:4]), sum(used[:2])))
            assert len(inbox.sizes) == students
    server.stop()
    wall, sender, receiver = map(statistics.median, zip(*timings, strict=True))
    print(f"{students:,} messages of {statistics.mean(inbox.sizes) / 1000:.0f} KB, {items} items")
    print(f"median of {RUNS}: {wall:.1f} s; CPU: sender {sender:.1f} s, server {receiver:.1f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
