"""The forecast against baselines on real, finished courses.

    python benchmarks/forecast.py DATA/courses [--each]

Each course is a CSV with a policy of the same name. Later items are blanked in a copy of the
file, which is graded through the public API. Ridge and boosting need scikit-learn.
"""

import argparse
import csv
import importlib.util
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from forecast_baselines import one_ability, regression, shares_of, summaries

import bayesgrade_xl as bayesgrade
from bayesgrade_xl.forecast.backtest import POINTS_IN_TERM, items_seen, rmse, score

# CRPS at each cut, measured on the same files by other implementations.
CLASS_MODEL = {"ohio": (6.22, 4.63, 2.78), "oulad": (12.08, 6.68, 4.24), "uci": (4.68, 1.31)}
BOOSTING = {"ohio": (6.05, 4.12, 2.53), "oulad": (14.65, 6.15, 3.89)}
SMALL_CLASS = 8
SMALL_CLASSES_EACH = 8


def course_of(path):
    """Offerings of a course differ in the last part of their names. UCI's two are not in order."""
    return path.stem if path.stem.startswith("uci") else path.stem.rpartition("_")[0]


def policy_for(path, history=()):
    entries = [{"gradebook": str(old), "policy": str(old.with_suffix(".yaml"))} for old in history]
    text = path.with_suffix(".yaml").read_text(encoding="utf-8")
    settings = json.dumps({"history": entries})
    return bayesgrade.parse_policy(f"{text}\nofficial: traditional\nforecast: {settings}\n")


def graded(path, seen, *, history=(), grouped=False, students=slice(None), forecast=True):
    """Grade a copy that has scores on the first `seen` items alone."""
    with path.open(encoding="utf-8", newline="") as file:
        header, points, *rows = csv.reader(file)
    rows = [row[: 1 + seen] + [""] * (len(header) - 1 - seen) for row in rows[students]]
    policy, order = policy_for(path, history), range(len(header))
    if grouped:
        names = [name for category in policy.categories.values() for name in category.items]
        order = [0, *map(header.index, names)]
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        with copy.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([row[at] for at in order] for row in (header, points, *rows))
        return bayesgrade.grade(copy, policy, forecast=forecast)


def forecasts(path, earlier, whole, seen, with_regression):
    """Yield the table, the method, and the results, means and quantiles of its students."""
    actual = whole[path].belief.traditional.grade

    def ours(students=slice(None), **options):
        results = graded(path, seen, students=students, **options)
        rows = results.work.scored.any(axis=1)
        forecast = results.forecast
        return actual[students][rows], forecast.mean[rows], forecast.quantiles[rows]

    known = summaries(whole[path], seen)
    yield "alone", "LMS average, blanks skipped", (actual[known.rows], known.skipped, None)
    yield "alone", "LMS average, blanks zero", (actual[known.rows], known.zeroed, None)
    yield "alone", "One ability", (actual[known.rows], *one_ability(whole[path], seen))
    yield "alone", "Forecast", (alone := ours())
    yield "alone", "Forecast, regrouped", ours(grouped=True)
    for start in range(0, len(actual), SMALL_CLASS)[:SMALL_CLASSES_EACH]:
        yield "alone", "Forecast, classes of 8", ours(slice(start, start + SMALL_CLASS))
    if not earlier:
        return
    yield "history", "Forecast, without it", alone
    yield "history", "Forecast", ours(history=earlier)
    yield "history", "Forecast, regrouped", ours(history=earlier, grouped=True)
    for method in ("Ridge", "Boosting") if with_regression else ():
        point = seen / len(shares_of(whole[path]))
        past = [
            summaries(whole[old], items_seen(point, len(whole[old].plan.items))) for old in earlier
        ]
        yield (
            "history",
            f"{method}, conformal",
            (actual[known.rows], *regression(method, past, known)),
        )


def measure(paths, each):
    """Return, for each table, family and method, the forecasts at each cut."""
    whole = {path: bayesgrade.grade(path, policy_for(path), forecast=False) for path in paths}
    with_regression = importlib.util.find_spec("sklearn") is not None
    found = defaultdict(lambda: defaultdict(list))
    single = defaultdict(lambda: defaultdict(list))
    for path in paths:
        family = path.stem if each else path.stem.partition("_")[0]
        earlier = [old for old in paths if course_of(old) == course_of(path) and old < path]
        size = len(whole[path].plan.items)
        for cut, seen in enumerate(sorted({items_seen(point, size) for point in POINTS_IN_TERM})):
            for table, method, figures in forecasts(path, earlier, whole, seen, with_regression):
                found[table, family, method][cut].append(figures)
        first = graded(path, 1)
        rows = first.work.scored.any(axis=1)
        figures = (
            whole[path].belief.traditional.grade,
            first.forecast.mean,
            first.forecast.quantiles,
        )
        single["one score", family, "Forecast, from one item"][0].append(
            [each[rows] for each in figures]
        )
    return found | single


def pooled(parts):
    actual, mean, quantiles = zip(*parts, strict=True)
    actual, mean = np.concatenate(actual), np.concatenate(mean)
    return rmse(actual, mean) if quantiles[0] is None else score(actual, mean, np.vstack(quantiles))


def cells(values, pattern):
    return " / ".join(format(value, pattern) for value in values)


def print_tables(skills):
    for table in ("alone", "history", "one score"):
        print(f"\n{table}\n\n| Courses | Method | RMSE | CRPS | 90% interval holds, % | Width |")
        print("|---" * 6 + "|")
        for (kind, family, method), cuts in skills.items():
            if kind == table and isinstance(cuts[0], float):
                print(f"| {family} | {method} | {cells(cuts, '.1f')} | | | |")
            elif kind == table:
                _, _, errors, crps, coverage, width, _ = zip(*cuts, strict=True)
                print(
                    f"| {family} | {method} | {cells(errors, '.1f')} | {cells(crps, '.2f')} | "
                    f"{cells(100 * np.array(coverage), '.0f')} | {cells(width, '.0f')} |"
                )


def print_targets(skills):
    """Print each target, and return whether all are met."""
    checks = []
    for table, name, published, most in (
        ("alone", "the class model", CLASS_MODEL, 0.95),
        ("history", "boosting", BOOSTING, 1.0),
    ):
        ratios = [
            skill.crps / theirs
            for family, cuts in published.items()
            for skill, theirs in zip(
                skills.get((table, family, "Forecast"), ()), cuts, strict=False
            )
        ]
        if ratios:
            mean = np.exp(np.log(ratios).mean())
            checks.append((f"{table}: CRPS over {name}'s, geometric mean", mean, mean <= most))
        if ratios and table == "alone":
            checks.append((f"{table}: the same, worst cell", max(ratios), max(ratios) <= 1.1))
    for method in ("Forecast", "Forecast, regrouped", "Forecast, classes of 8"):
        least = min(s.coverage for key, cuts in skills.items() if key[2] == method for s in cuts)
        checks.append((f"{method}: lowest coverage", least, least >= 0.85))
    print()
    for label, value, is_met in checks:
        print(f"{'met   ' if is_met else 'MISSED'} {value:.3f}  {label}")
    return all(is_met for *_, is_met in checks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--each", action="store_true", help="do not pool a family's offerings")
    options = parser.parse_args()
    if not (paths := sorted(options.folder.resolve().glob("*.csv"))):
        parser.error("the folder holds no courses")
    found = measure(paths, options.each)
    skills = {key: [pooled(parts) for parts in cuts.values()] for key, cuts in found.items()}
    print_tables(skills)
    raise SystemExit(0 if options.each or print_targets(skills) else 1)


if __name__ == "__main__":
    main()
