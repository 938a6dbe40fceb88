"""Whether `calibrate` recovers the prior and sigmas of classes drawn from Driscoll's model.

python benchmarks/forecast_calibrate.py [--classes 100]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import truncnorm

import bayesgrade_xl as bayesgrade

POINTS = {"HW": (10, 20, 10, 30, 10, 20, 10, 10), "Quiz": (10,) * 4, "Exam": (100,) * 2}
POLICY = "categories: {HW: {weight: 30}, Quiz: {weight: 20}, Exam: {weight: 50}}"


def cut_normal(random, mean, sd, size):
    return truncnorm.rvs(-mean / sd, (1 - mean) / sd, mean, sd, size, random_state=random)


def simulated_class(random, students, mean, sd, sigmas, *, one_ability):
    """Return a gradebook's text. A student has one ability, or one for each category."""
    abilities = cut_normal(random, mean, sd, (students, len(POINTS)))
    columns = {
        f"{name} {number}": (
            points,
            cut_normal(random, abilities[:, 0 if one_ability else at], sigmas[at], students),
        )
        for at, name in enumerate(POINTS)
        for number, points in enumerate(POINTS[name], start=1)
    }
    lines = [["Student", *columns], ["Points Possible", *(str(p) for p, _ in columns.values())]]
    lines += [
        [f"S{row}", *(f"{points * scores[row]:.2f}" for points, scores in columns.values())]
        for row in range(students)
    ]
    return "\n".join(map(",".join, lines))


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
