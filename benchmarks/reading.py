"""Are teachers' own sheets read rightly, and how much are the teachers asked?

Usage: PYTHONPATH=. python benchmarks/reading.py [--sheets N] [--first-seed N] [--keep DIR]

Each invented sheet is graded with no policy, with its draft unedited, and with every suggestion
taken. The first two must give the right grades or stop. "Guessed" counts right grades from a
sheet that could not have revealed them. Each sheet is then judged again with its students
shuffled. The exit status is 1 if a sheet has a fault or the order matters.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.gradebook.teachers_sheets import Truth, sheet
from tests.gradebook.teachers_sheets.judge import Judgement, judge

VERDICTS = ("right", "stopped", "wrong", "guessed", "crashed")
ROUTES = {"No policy": "no_policy", "Draft unedited": "draft", "Suggestions taken": "suggested"}


def complaints(judgement: Judgement, shuffled: Judgement) -> list[str]:
    said = judgement.faults
    if judgement.verdicts != shuffled.verdicts:
        said.append(f"order matters: {judgement.verdicts} became {shuffled.verdicts}")
    if judgement.suggested and judgement.suggested.verdict in ("wrong", "stopped"):
        said.append("suggested: {}, {}".format(*judgement.suggested))
    said += [
        f"{each.kind} of {each.subject!r}: {each.value}, not {each.wanted}"
        for each in judgement.suggestions
        if each.wanted and not each.is_right
    ]
    return said


def keep(truth: Truth, shuffled: Truth, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(truth.path, folder)
    shutil.copy(shuffled.path, folder)
    facts = {
        "habits": str(truth.habits),
        "must_stop": truth.must_stop,
        "weights": truth.weights,
        "columns": [column._asdict() for column in truth.columns],
        "rows": [row._asdict() for row in truth.rows],
        "grades": [f"{each.known_as[0]}: {each.grade:.2f}" for each in truth.students],
    }
    text = json.dumps(facts, ensure_ascii=False, indent=1)
    (folder / f"{truth.path.stem}.truth.json").write_text(text, encoding="utf-8")


def share(flags: list[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}" + (f" ({statistics.mean(flags):.1%})" if flags else "")


def report_routes(judgements: list[Judgement]) -> None:
    print(f"\n| Route | {' | '.join(verdict.title() for verdict in VERDICTS)} |")
    print("|---" * (len(VERDICTS) + 1) + "|")
    for title, route in ROUTES.items():
        outcomes = [getattr(judgement, route) for judgement in judgements]
        counts = Counter(outcome.verdict for outcome in outcomes if outcome)
        if counts:
            print(f"| {title} | {' | '.join(str(counts[verdict]) for verdict in VERDICTS)} |")
    print()


def report_questions(judged: list[tuple[Truth, Judgement]]) -> None:
    asked = [each.questions for _, each in judged if each.questions is not None]
    if not asked:
        return
    needs_none = [each.questions == 0 and each.draft.verdict == "right" for _, each in judged]
    print(f"Right with no question: {share(needs_none)}")
    print(f"Refused with no draft: {len(judged) - len(asked)}")
    print(f"Questions: median {statistics.median(asked):g}, at most {max(asked)}")
    groups = {
        "all sheets": [each for _, each in judged],
        "sheets that show their truth": [each for truth, each in judged if not truth.must_stop],
    }
    for title, group in groups.items():
        right = [each.suggested.verdict == "right" for each in group]
        singles = [suggestion for each in group for suggestion in each.suggestions]
        print(f"Of {title}, the suggestions give the right grades in {share(right)}")
        print(f"  Single suggestions that are right: {share([s.is_right for s in singles])}")
        for kind in sorted({each.kind for each in singles}):
            print(f"    {kind}: {share([s.is_right for s in singles if s.kind == kind])}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sheets", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="a folder for the listed sheets and their truth")
    options = parser.parse_args()
    judged, order_matters = [], []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first_seed, options.first_seed + options.sheets):
            truth, shuffled = sheet(seed, folder), sheet(seed, folder, shuffled=True)
            judgement, again = judge(truth), judge(shuffled)
            judged.append((truth, judgement))
            order_matters.append(judgement.verdicts != again.verdicts)
            if said := complaints(judgement, again):
                print(f"{seed} [{truth.habits}] {'; '.join(said)}", flush=True)
                if options.keep:
                    keep(truth, shuffled, options.keep)
    report_routes([judgement for _, judgement in judged])
    print(f"Only a stop is right: {share([bool(truth.must_stop) for truth, _ in judged])}")
    print(f"Shuffling the students changes a verdict: {share(order_matters)}")
    report_questions(judged)
    return any(order_matters) or any(judgement.faults for _, judgement in judged)


if __name__ == "__main__":
    sys.exit(main())
