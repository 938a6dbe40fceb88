"""How often does `init` reproduce Canvas's totals, and how fast?

Usage: python benchmarks/drafting.py [--classes N] [--first-seed N] [--only KIND ...] [--command]

A class is reproduced when the drafted file gives every student Canvas's Current Score under
`missing: skip` and its Final Score under `missing: zero`, to the cent. "Honest" counts the
classes in which what `init` said of its fit was true. Times are CPU seconds of the API call or,
with --command, wall seconds of the whole command.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from simulate_canvas import TWISTS, invent, write_export

import bayesgrade_xl

KINDS = {"default": (), **{twist: (twist,) for twist in TWISTS}, "all-four": TWISTS}


def reproduces(export: Path, text: str, expected: list[tuple[str, str]]) -> bool:
    for way, missing in enumerate(("skip", "zero")):
        policy = bayesgrade_xl.parse_policy(f"{text}\nmissing: {missing}\n")
        grades = bayesgrade_xl.grade(export, policy, forecast=False).traditional
        shown = [f"{grade:.2f}" if grade == grade else "" for grade in grades]
        if shown != [pair[way] for pair in expected]:
            return False
    return True


def run_init(export: Path, as_command: bool) -> tuple[str, str, float]:
    """Return the policy, what was said of it, and the seconds taken."""
    if not as_command:
        start = time.process_time()
        draft = bayesgrade_xl.draft_policy(export)
        return draft.text, draft.fit, time.process_time() - start
    policy = export.with_name("policy.yaml")
    policy.unlink(missing_ok=True)
    words = [sys.executable, "-m", "bayesgrade_xl", "init", export, "-o", policy]
    start = time.perf_counter()
    said = subprocess.run(words, check=True, capture_output=True, text=True).stdout
    return policy.read_text(encoding="utf-8"), said, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--classes", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--command", action="store_true")
    args = parser.parse_args()
    print("kind          graded  reproduced   honest  median s  slowest s  seeds missed")
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "canvas.csv")
        for kind in args.only:
            for half in (False, True):
                missed, honest, times = [], 0, []
                for seed in range(args.first_seed, args.first_seed + args.classes):
                    expected = write_export(invent(seed, half, KINDS[kind]), export)
                    text, said, seconds = run_init(export, args.command)
                    fits = reproduces(export, text, expected)
                    missed += [] if fits else [seed]
                    honest += fits == ("does not fit" not in said)
                    times.append(seconds)
                print(
                    f"{kind:13} {'half' if half else 'fully':6} "
                    f"{args.classes - len(missed):7}/{args.classes} {honest:8} "
                    f"{statistics.median(times):9.2f} {max(times):10.2f}  {missed[:8]}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
