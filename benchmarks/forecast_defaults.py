"""Whether tuning the forecast's defaults would help on a course that the tuning has not seen.

    python benchmarks/forecast_defaults.py DATA/courses

Each of the main defaults is nudged by a fifth. For each course in turn, the nudges that help
the other courses are made together, and scored on the one left out. So are some simpler models.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from forecast import graded

from bayesgrade_xl.forecast import outcomes
from bayesgrade_xl.forecast.backtest import POINTS_IN_TERM, finished, items_seen, replay, score
from bayesgrade_xl.forecast.defaults import DEFAULTS
from bayesgrade_xl.forecast.model import fit_model
from bayesgrade_xl.forecast.term import term_of

STUDENTS = 200
WORTHWHILE = 0.001
TUNED = (
    *("reliability_exam", "usual_score", "usual_weight", "usual_spread", "exam_gap"),
    *("miss", "miss_stakes", "miss_trend", "miss_standing", "miss_habit"),
    *("stop", "stop_standing", "stop_habit", "history_curves"),
)
SIMPLER = {
    "Nobody stops": {"stop": -15.0},
    "No personal habit of missing": {"miss_habit": 0.0, "stop_habit": 0.0, "slope_sd": 0.01},
    "Missing and stopping ignore scores": {
        "miss_standing": 0.0,
        "stop_standing": 0.0,
        "slope_sd": 0.01,
    },
    "Ability does not drift": {"drift": -8.0},
    "Exams are like coursework": {"exam_gap": 0.0},
    "No errors shared by the class": dict.fromkeys(
        ("level_sd", "unseen_sd", "item_sd", "marking_sd"), 1e-3
    ),
}


def log_crps(courses, defaults):
    """Return each course's mean log CRPS over its offerings and cuts, with history and without."""
    found = {}
    for name, offerings in courses.items():
        models, logs = [fit_model(term_of(each), (), defaults) for each in offerings[:-1]], []
        for number, course in enumerate(offerings):
            size = len(course.plan.items)
            for seen in {items_seen(point, size) for point in POINTS_IN_TERM}:
                history = models[: number * (number % 2) * (name != "uci")]
                replayed = replay(course, range(seen, size), history, defaults)
                logs.append(np.log(score(*replayed[:3]).crps))
        found[name] = np.mean(logs)
    return np.array(list(found.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    courses = defaultdict(list)
    for path in sorted(parser.parse_args().folder.glob("*.csv")):
        size = len(path.read_text(encoding="utf-8").partition("\n")[0].split(",")) - 1
        whole = graded(path, size, students=slice(STUDENTS), forecast=False)
        courses[path.stem.rpartition("_")[0]].append(finished(whole.plan, whole.gradebook))
    outcomes.DRAWS = (256,)
    usual = log_crps(courses, DEFAULTS)

    def show(label, logs):
        print(
            f"| {label} |", " | ".join(f"{each:+.1%}" for each in np.expm1(logs)), "|", flush=True
        )

    print("| Change in CRPS |", " | ".join(courses), "|\n" + "|---" * (len(courses) + 1) + "|")
    for label, changes in SIMPLER.items():
        show(label, log_crps(courses, DEFAULTS._replace(**changes)) - usual)
    gains = {}
    for name in TUNED:
        now = getattr(DEFAULTS, name)
        gain = usual - log_crps(courses, DEFAULTS._replace(**{name: now * 1.2}))
        gains[name, now * 1.2], gains[name, now * 0.8] = gain, -gain
    held_out = []
    for at, name in enumerate(courses):
        others = {change: np.delete(gain, at).mean() for change, gain in gains.items()}
        chosen = dict(each for each in sorted(others, key=others.get) if others[each] > WORTHWHILE)
        held_out.append(log_crps({name: courses[name]}, DEFAULTS._replace(**chosen))[0] - usual[at])
    show("Tuned on the other courses", held_out)


if __name__ == "__main__":
    main()
