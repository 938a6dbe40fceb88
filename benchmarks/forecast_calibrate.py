"""Whether `calibrate` recovers the prior and sigmas of classes drawn from Driscoll's model.

python benchmarks/forecast_calibrate.py [--classes 100]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import bayesgrade_xl as bayesgrade
from tests.calibration.classes import POINTS, POLICY, simulated_class


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=100)
    classes, random = parser.parse_args().classes, np.random.default_rng(0)
    print("| Students | Value | Bias | RMSE | 90% interval holds, % |\n|---|---|---|---|---|")
    for students in (30, 300):
        found = {"Prior mean": [], "Prior sd": [], "Sigma": []}
        for number in range(classes):
            mean, sd = random.uniform(0.6, 0.85), random.uniform(0.08, 0.25)
            sigmas = random.uniform(0.04, 0.18, len(POINTS))
            text = simulated_class(random, students, mean, sd, sigmas, one_ability=number % 2)
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, "past.csv")).write_text(text, encoding="utf-8")
                fitted = bayesgrade.calibrate(path, bayesgrade.parse_policy(POLICY))
            found["Prior mean"].append((mean, *fitted.priors[0].mean))
            found["Prior sd"].append((sd, *fitted.priors[0].sd))
            found["Sigma"] += [(t, *f.sigma) for t, f in zip(sigmas, fitted.sigmas, strict=True)]
        for name, rows in found.items():
            truth, value, low, high = np.array(rows).T
            error, holds = value - truth, np.mean((low <= truth) & (truth <= high))
            rmse = np.sqrt(np.mean(error**2))
            print(f"| {students} | {name} | {error.mean():+.3f} | {rmse:.3f} | {100 * holds:.0f} |")


if __name__ == "__main__":
    main()
