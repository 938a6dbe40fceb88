#!/usr/bin/env python3
"""Simulate a kindergarten reading study from the hierarchical Wiener growth model.

Writes a long CSV (student,school,classroom,time,measure,score) and, beside it,
<name>.truth.json with every generating value. Time is in months since the start
of the school year. Instrument constants are plausible inventions, not norms.

Designs:
  paper    all six instruments in winter; ISF absent in spring, PSF and NWF in fall.
  chained  no occasion has every instrument, but LNF links fall to winter and
           NWF links winter to spring, so the scale is identified.
  broken   spring shares no instrument with earlier occasions and every child has
           the same winter-to-spring gap, so spring growth is not identified.
"""

import argparse
import csv
import json
from pathlib import Path

import numpy as np

# name: (intercept, slope, residual sd) on the instrument's raw scale
INSTRUMENTS = {
    "LW": (360.0, 22.0, 8.0),
    "PV": (468.0, 5.5, 9.5),
    "ISF": (16.0, 7.0, 6.0),
    "PSF": (14.0, 12.0, 10.0),
    "NWF": (10.0, 14.0, 9.0),
    "LNF": (27.0, 13.0, 7.0),
}
OCCASIONS = ("fall", "winter", "spring")
DESIGNS = {
    "paper": ("LW PV ISF LNF", "LW PV ISF PSF NWF LNF", "LW PV PSF NWF LNF"),
    "chained": ("PV ISF LNF", "PSF NWF LNF", "LW NWF"),
    "broken": ("PV ISF LNF", "PV ISF LNF", "LW PSF NWF"),
}
WINDOW_CENTRES = np.array([1.0, 4.5, 8.5])  # months
WINDOW_HALF_WIDTH = 0.8
MEAN_RATE = np.array([0.28, 0.22])  # latent units per month, one per interval
CLASSROOM_RATE_SD = np.array([0.05, 0.04])
MEDIAN_VOLATILITY = np.array([0.22, 0.22])  # latent units per sqrt(month)
LOG_VOLATILITY_SD = 0.25
SCHOOL_MEAN_SD = 0.35
LOG_SCHOOL_SD_SD = 0.15
CLASS_SIZE = 12.5
CLASSROOMS_PER_SCHOOL = 20 / 7


def simulate(students=250, seed=1, design="paper", missing=0.08, floor=False):
    """Return (rows, truth): the CSV rows and the generating values."""
    rng = np.random.default_rng(seed)
    n_classrooms = max(1, round(students / CLASS_SIZE))
    n_schools = max(1, round(n_classrooms / CLASSROOMS_PER_SCHOOL))
    school_of_classroom = np.arange(n_classrooms) * n_schools // n_classrooms
    # Half the seats are dealt evenly so no room is empty; the rest vary the sizes.
    dealt = np.arange((students + 1) // 2) % n_classrooms
    drawn = rng.integers(n_classrooms, size=students - dealt.size)
    classroom = np.sort(np.concatenate([dealt, drawn]))
    school = school_of_classroom[classroom]

    # The scale's constraints hold exactly: school means sum to 0, sds average 1.
    school_mean = rng.normal(0, SCHOOL_MEAN_SD, n_schools)
    school_mean -= school_mean.mean()
    school_sd = rng.lognormal(0, LOG_SCHOOL_SD_SD, n_schools)
    school_sd /= school_sd.mean()
    rate = rng.normal(0, CLASSROOM_RATE_SD, (n_classrooms, 2))
    volatility = MEDIAN_VOLATILITY * rng.lognormal(0, LOG_VOLATILITY_SD, (n_classrooms, 2))

    # Testers visit a classroom, then reach each child within about two weeks.
    half = WINDOW_HALF_WIDTH / 2
    visit = rng.uniform(-half, half, (n_classrooms, 3))[classroom]
    time = np.round(WINDOW_CENTRES + visit + rng.uniform(-half, half, (students, 3)), 2)
    if design == "broken":
        # Unequal gaps would leak a little information about the spring rate.
        time[:, 2] = np.round(time[:, 1] + WINDOW_CENTRES[2] - WINDOW_CENTRES[1], 2)
    gap = np.diff(time, axis=1)

    start = rng.normal(school_mean[school], school_sd[school])
    steps = rng.normal((MEAN_RATE + rate[classroom]) * gap, volatility[classroom] * np.sqrt(gap))
    ability = np.cumsum(np.column_stack([start, steps]), axis=1)

    names = list(INSTRUMENTS)
    intercept, slope, noise = np.array(list(INSTRUMENTS.values())).T
    given = np.array([[name in listed.split() for name in names] for listed in DESIGNS[design]])
    score = np.rint(rng.normal(intercept + slope * ability[:, :, None], noise))
    if floor:
        score = np.maximum(score, 0)
    observed = given & (rng.random(score.shape) >= missing)

    student_ids = [f"S{n + 1:05d}" for n in range(students)]
    school_ids = [f"H{s + 1:03d}" for s in range(n_schools)]
    classroom_ids = [f"C{c + 1:04d}" for c in range(n_classrooms)]
    rows = [
        (
            student_ids[n],
            school_ids[school[n]],
            classroom_ids[classroom[n]],
            f"{time[n, m]:.2f}",
            names[i],
            int(score[n, m, i]),
        )
        for n, m, i in zip(*np.nonzero(observed), strict=False)
    ]

    instruments = {}
    for i, name in enumerate(names):
        # Share of within-occasion variance due to ability, pooled over occasions given.
        signal = slope[i] ** 2 * ability.var(axis=0)[given[:, i]].mean()
        instruments[name] = {
            "intercept": intercept[i],
            "slope": slope[i],
            "residual_sd": noise[i],
            "reliability": round(signal / (signal + noise[i] ** 2), 3),
        }
    truth = {
        "design": design,
        "seed": seed,
        "time_unit": "month",
        "missing_rate": missing,
        "floor": floor,
        "occasions": [
            {
                "name": name,
                "window": [centre - WINDOW_HALF_WIDTH, centre + WINDOW_HALF_WIDTH],
                "measures": listed.split(),
            }
            for name, centre, listed in zip(
                OCCASIONS, WINDOW_CENTRES, DESIGNS[design], strict=False
            )
        ],
        "instruments": instruments,
        "mean_rate": MEAN_RATE.tolist(),
        "classroom_rate_sd": CLASSROOM_RATE_SD.tolist(),
        "median_volatility": MEDIAN_VOLATILITY.tolist(),
        "log_volatility_sd": LOG_VOLATILITY_SD,
        "school_mean_sd": SCHOOL_MEAN_SD,
        "log_school_sd_sd": LOG_SCHOOL_SD_SD,
        "schools": {
            key: {"mean": school_mean[s], "sd": school_sd[s]} for s, key in enumerate(school_ids)
        },
        "classrooms": {
            key: {
                "school": school_ids[school_of_classroom[c]],
                "rate": rate[c].tolist(),
                "volatility": volatility[c].tolist(),
            }
            for c, key in enumerate(classroom_ids)
        },
        "students": {
            key: {
                "classroom": classroom_ids[classroom[n]],
                "time": time[n].tolist(),
                "ability": ability[n].round(5).tolist(),
            }
            for n, key in enumerate(student_ids)
        },
    }
    return rows, truth


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--students", type=int, default=250)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("study.csv"), help="CSV path")
    parser.add_argument("--design", choices=DESIGNS, default="paper")
    parser.add_argument(
        "--missing",
        type=float,
        default=0.08,
        help="chance that a scheduled score is absent (default 0.08)",
    )
    parser.add_argument(
        "--floor",
        action="store_true",
        help="clip scores at zero, as real tests do; departs from the model",
    )
    args = parser.parse_args()
    if args.students < 2:
        parser.error("--students must be at least 2")
    if args.seed < 0:
        parser.error("--seed must not be negative")
    if not 0 <= args.missing < 1:
        parser.error("--missing must be in [0, 1)")

    rows, truth = simulate(args.students, args.seed, args.design, args.missing, args.floor)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    with args.out.open("w", newline="") as handle:
        writer = csv.writer(handle, lineterminator="\n")
        writer.writerow(["student", "school", "classroom", "time", "measure", "score"])
        writer.writerows(rows)
    truth_path = args.out.with_suffix(".truth.json")
    truth_path.write_text(json.dumps(truth) + "\n")
    print(f"{len(rows)} scores -> {args.out}; truth -> {truth_path}")


if __name__ == "__main__":
    main()
