"""How often does `init` reproduce Canvas's totals, and how fast?

Usage: python benchmarks/drafting.py [--classes N] [--first-seed N] [--only KIND ...] [--command]

A class is reproduced when the drafted file gives every student Canvas's Current Score under
`missing: skip` and its Final Score under `missing: zero`, to the cent, and one of the two as it
stands. "Zero-point" counts the misses that no policy could avoid. "Honest" counts the
classes in which what `init` said of its fit was true. Times are CPU seconds of the API call or,
with --command, wall seconds of the whole command.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import bayesgrade_xl
from tests.lms.simulate_canvas import TWISTS, Course, group_sums, invent, write_export

KINDS = {"default": (), **{twist: (twist,) for twist in TWISTS}, "all-four": TWISTS}


def reproduces(export: Path, text: str, expected: list[tuple[str, str]]) -> bool:
    gradebook, policy = bayesgrade_xl.read_gradebook(export), bayesgrade_xl.parse_policy(text)

    def shown(missing: str) -> tuple[str, ...]:
        changed = policy.model_copy(update={"missing": missing})
        grades = bayesgrade_xl.grade(gradebook, changed, forecast=False).traditional
        return tuple(f"{grade:.2f}" if grade == grade else "" for grade in grades)

    totals = list(zip(*expected, strict=True))
    return [shown("skip"), shown("zero")] == totals and shown(policy.missing) in totals


def is_out_of_reach(course: Course) -> bool:
    """Say whether Canvas's drops leave someone only zero-point items, which ours never do."""
    return any(
        group_sums(group, scores, way)[1] == 0
        and group_sums(replace(group, drop_lowest=0, drop_highest=0), scores, way)[1] > 0
        for group in course.groups
        if not all(item.points for item in group.items)
        for scores in course.students
        for way in (False, True)
    )


def run_init(export: Path, as_command: bool) -> tuple[str, str, float]:
    """Return the policy, what was said of it, and the seconds taken."""
    if not as_command:
        start = time.process_time()
        draft = bayesgrade_xl.draft_policy(export, yes=True)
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
    parser.add_argument("--first-seed", type=int, default=20_000)
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--command", action="store_true")
    args = parser.parse_args()
    print("kind          graded  reproduced  zero-point  honest  median s  slowest s  other misses")
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "canvas.csv")
        for kind in args.only:
            for half in (False, True):
                missed, beyond, honest, times = [], 0, 0, []
                for seed in range(args.first_seed, args.first_seed + args.classes):
                    course = invent(seed, half, KINDS[kind])
                    expected = write_export(course, export)
                    text, said, seconds = run_init(export, args.command)
                    fits = reproduces(export, text, expected)
                    if not fits and is_out_of_reach(course):
                        beyond += 1
                    elif not fits:
                        missed.append(seed)
                    honest += fits == ("does not fit" not in said)
                    times.append(seconds)
                print(
                    f"{kind:13} {'half' if half else 'fully':6} "
                    f"{args.classes - beyond - len(missed):7}/{args.classes} "
                    f"{beyond:11} {honest:7} "
                    f"{statistics.median(times):9.2f} {max(times):10.2f}  {missed[:8]}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
