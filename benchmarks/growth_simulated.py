"""Checks on simulated studies, where the truth is known.

python benchmarks/growth_simulated.py reference DATA/growth/simulated-250.reference.json
python benchmarks/growth_simulated.py coverage [--studies 100]
python benchmarks/growth_simulated.py planning [--studies 20]
python benchmarks/growth_simulated.py speed [--children 250 2500 25000]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import NormalDist
from unittest.mock import patch

import numpy as np
from growth_studies import simulated, write_table

from bayesgrade_xl import fit_growth
from bayesgrade_xl.growth.backtest import hiding_last
from bayesgrade_xl.growth.model.inputs import ModelInputs
from bayesgrade_xl.growth.model.sampler import sample
from bayesgrade_xl.growth.results import fit_study
from tests.growth.simulate_study import INSTRUMENTS, WINDOW_CENTRES, simulate

REACH = NormalDist().inv_cdf(0.95)


def reference(folder, arguments):
    expected = json.loads(arguments.file.read_text(encoding="utf-8"))
    results = fit_study(simulated(folder, model="paper", reliability_weight=100)[0])
    pairs = list(zip(results.rates, expected["rates"], strict=True))
    for name, measure in expected["measures"].items():
        ours = results.instruments[name]
        pairs += [(getattr(ours, part), measure[part]) for part in ("intercept", "slope", "noise")]
    for figure in ("mean", "sd"):
        worst = max(
            abs(getattr(ours, figure) - theirs[figure]) / theirs["sd"] for ours, theirs in pairs
        )
        print(f"Worst of {len(pairs)} {figure}s: {worst:.3f} posterior sd from the reference")


def coverage(folder, arguments):
    """Hide a quarter of the spring scores, and count how often 90% intervals hold the truth."""
    held, errors = defaultdict(list), defaultdict(list)
    for seed in range(1000, 1000 + arguments.studies):
        posterior = None
        for model in ("paper", "auto"):
            study, truth = simulated(folder, seed=seed, model=model)
            study, scores = hiding_last(study, np.random.default_rng(seed).random(250) < 0.25)
            # Both models start from the same fit, so it is made once.
            posterior = posterior or sample(study, ModelInputs(study), seed=0)
            with patch("bayesgrade_xl.growth.results.sample", return_value=posterior):
                results = fit_study(study, is_trial=True)
            mean, _, low, high = results.forecasts
            judged = ~np.isnan(scores + mean)
            held[f"forecasts, {model}"] += list(((low <= scores) & (scores <= high))[judged])
            errors[model] += list((mean - scores)[judged[:, 0], 0])
            for group, is_held in parameters_held(results, truth):
                held[f"{group}, {model}"].append(is_held)
    for group, flags in held.items():
        print(f"{group:20}{len(flags):7}{100 * np.mean(flags):7.1f}%")
    for model, each in errors.items():
        print(f"RMSE of LW, {model}: {np.sqrt(np.mean(np.square(each))):.2f}")


def parameters_held(results, truth):
    for name, instrument in results.instruments.items():
        for part, key in (("intercept",) * 2, ("slope",) * 2, ("noise", "residual_sd")):
            mean, sd = getattr(instrument, part)
            yield f"{part}s", abs(mean - truth["instruments"][name][key]) < REACH * sd
    for rate, true_rate in zip(results.rates, truth["mean_rate"], strict=True):
        yield "rates", abs(rate.mean - true_rate) < REACH * rate.sd
    gaps = np.median(np.diff(results.months), axis=0)
    for room in results.classrooms:
        step = int(room.later == "spring")
        effect = truth["classrooms"][room.classroom]["rate"][step] * gaps[step]
        yield "classrooms", room.low < effect < room.high


def planning(folder, arguments):
    """Plan in winter with last year as history, and judge by the simulated spring scores."""
    goal, effect, (intercept, slope, noise) = 385, 0.3, INSTRUMENTS["LW"]
    support = {"seats": 50, "effect": {"mean": effect, "sd": 0.1}, "objective": "shortfall"}
    settings = {"benchmark": {"measure": "LW", "score": goal}, "support": support}
    outcomes = defaultdict(list)
    for seed in range(2000, 2000 + arguments.studies):
        earlier = [(row[0], f"E{row[1]}", *row[2:]) for row in simulate(250, seed + 5000)[0]]
        write_table(folder / "earlier.csv", earlier)
        _, truth = simulated(folder, seed=seed, history=["earlier.csv"], **settings)
        write_table(
            folder / "study.csv", [row for row in simulate(250, seed)[0] if float(row[3]) < 6.5]
        )
        results = fit_growth(folder / "study.csv", folder / "policy.yaml")
        children = [truth["students"][child.id] for child in results.study.children]
        level, left = np.array([(c["ability"][2], c["time"][2] - c["time"][1]) for c in children]).T
        gain = effect * left / (WINDOW_CENTRES[2] - WINDOW_CENTRES[0])
        # The test's own noise is averaged out, the same draws serving every rule.
        errors = np.random.default_rng(seed).normal(0, noise, (200, len(level)))
        for rule, outcome in results.plan.outcomes.items():
            scores = np.rint(intercept + slope * (level + gain * outcome.seats) + errors)
            short = (goal - scores).clip(0)
            outcomes[rule].append(
                [(short == 0).sum() / 200, short.sum() / 200, outcome.weakest_seated]
            )
    print(f"{'':12}{'reach it':>9}{'change':>20}{'points short':>14}{'change':>20}  weakest seated")
    for rule, each in outcomes.items():
        mean, change = np.mean(each, axis=0), np.subtract(each, outcomes["cut_score"])
        error = change.std(axis=0, ddof=1) / np.sqrt(len(change))
        reach, short, _ = (
            f"{m:+.2f} ± {e:.2f}" for m, e in zip(change.mean(axis=0), error, strict=True)
        )
        print(f"{rule:12}{mean[0]:9.1f}{reach:>20}{mean[1]:14.0f}{short:>20}{mean[2]:16.0%}")


def speed(folder, arguments):
    print("children  fit, CPU s  R-hat  min ESS  whole command, CPU s  peak MB")
    for children in arguments.children:
        study, _ = simulated(folder, children)
        start = time.process_time()
        found = sample(study, ModelInputs(study), seed=0).diagnostics
        seconds = time.process_time() - start
        words = ["growth", "study.csv", "-p", "policy.yaml", "--no-reports"]
        command = [sys.executable, "-m", "bayesgrade_xl", *words]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        whole, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        print(
            f"{children:8}{seconds:12.2f}{found.max_rhat:7.3f}{found.min_ess:9.0f}{whole:22.1f}{peak:9.0f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    checks = parser.add_subparsers(required=True)
    for check, name, options in (
        (reference, "file", {"type": Path}),
        (coverage, "--studies", {"type": int, "default": 100}),
        (planning, "--studies", {"type": int, "default": 20}),
        (speed, "--children", {"type": int, "nargs": "+", "default": [250, 2500, 25_000]}),
    ):
        own = checks.add_parser(check.__name__)
        own.add_argument(name, **options)
        own.set_defaults(check=check)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        arguments.check(Path(name), arguments)


if __name__ == "__main__":
    main()
