"""The posterior against Driscoll's published tables and a slow integration."""

import json

import numpy as np
import pytest

from bayesgrade_xl import grade, to_json
from tests.conftest import ROOT
from tests.grading.slow_integration import SlowPosterior, SlowSum

# Traditional, mode, mean and sd after each student's last four scores, as he printed them.
DRISCOLL = {
    "Poor student": "550 610 613 625  556 612 614 626  556 612 614 626  059 042 034 030",
    "Good student": "850 910 913 925  845 915 922 940  847 915 922 938  060 043 037 032",
    "Comeback kid": "720 845 870 892  719 843 870 896  719 844 872 898  059 043 037 033",
    "Gotta have faith": "799 810 813 808  830 848 854 846  834 851 856 850  066 062 059 057",
}


def one_student(**categories):
    names = [f"{name} {k}" for name, scores in categories.items() for k in range(len(scores))]
    scores = [f"{100 * score:.6f}" for each in categories.values() for score in each]
    rows = [["Student", *names], ["Points Possible", *["100"] * len(names)], ["Ada", *scores]]
    return "\n".join(map(",".join, rows))


def first(results):
    return json.loads(to_json(results))["students"][0]


@pytest.mark.parametrize("name", DRISCOLL)
def test_driscolls_tables_are_reproduced(name):
    example = ROOT / "examples" / "driscoll"
    results = grade(example / "grades.csv", example / "policy.yaml")
    row, running = [student.name for student in results.students].index(name), results.running
    figures = (running.traditional, running.mode, running.mean, running.sd)
    ours = np.array([each[row, running.is_step[row]][-4:] for each in figures]).ravel()
    assert 10 * ours == pytest.approx(list(map(int, DRISCOLL[name].split())), abs=0.5 + 1e-9)


@pytest.mark.parametrize("sigma", [0.01, 0.06, 0.15, 0.5])
@pytest.mark.parametrize(
    "scores",
    [[0], [1], [0.83], [0] * 500, [1] * 500, [0.88] * 40, [0.9] * 9 + [0], [0.99, 0.96] * 250],
    ids=lambda scores: f"{len(scores)} of {np.mean(scores):.2f}",
)
def test_one_category_matches_slow_integration(graded, sigma, scores):
    ours = first(graded(one_student(T=scores), f"sigma: {sigma}"))
    slow = SlowPosterior((scores, sigma))
    assert [ours["mean"], ours["sd"]] == pytest.approx([slow.mean, slow.sd], abs=1e-4)
    category = ours["categories"]["All"]
    assert [category["mode"], category["median"], *ours["interval"]] == pytest.approx(
        [slow.mode, *slow.quantile([0.5, 0.05, 0.95])], abs=0.01
    )


def test_a_zero_among_nineties_does_not_underflow(graded):
    assert graded(one_student(T=[0.9] * 9 + [0])).estimate == [80.98]


@pytest.mark.parametrize(
    "categories",
    [
        [([0.95] * 40, 0.15, 20), ([0.6] * 2, 0.06, 80)],
        [([1] * 3, 0.15, 30), ([1] * 2, 0.12, 20), ([1], 0.06, 50)],
        [([0], 0.15, 36), ([1], 0.01, 29), ([1] * 40, 0.3, 35)],
        [([1], 0.5, 99), ([0.5] * 500, 0.01, 1)],
    ],
)
def test_the_weighted_sum_matches_slow_convolution(graded, categories):
    named = dict(zip("ABC", categories, strict=False))
    policy = "letters: {A: 90, B: 80, C: 67, F: 0}\ncategories:\n" + "".join(
        f"  {name}: {{sigma: {sigma}, weight: {weight}}}\n"
        for name, (_, sigma, weight) in named.items()
    )
    ours = first(graded(one_student(**{name: each[0] for name, each in named.items()}), policy))
    parts = [SlowPosterior((scores, sigma)) for scores, sigma, _ in categories]
    shares = np.array([weight for *_, weight in categories]) / 100
    slow = SlowSum(parts, shares)
    assert ours["mean"] == pytest.approx(shares @ [part.mean for part in parts], abs=1e-4)
    assert ours["sd"] == pytest.approx(np.linalg.norm(shares * [p.sd for p in parts]), abs=1e-4)
    assert ours["interval"] == pytest.approx(slow.quantile([0.05, 0.95]), abs=0.01)
    chances = -np.diff([1, *slow.under([89.995, 79.995, 66.995]), 0])
    assert list(ours["letter_probabilities"].values()) == pytest.approx(chances, abs=1e-3)


def test_pooling_uses_the_prior_once_and_lets_sigmas_decide(graded):
    policy = "combine: pooled\ncategories: {H: {sigma: 0.15, weight: 20}, E: {weight: 80}}"
    ours = first(graded(one_student(H=[0.95] * 40, E=[0.6] * 2), policy))
    slow = SlowPosterior(([0.95] * 40, 0.15), ([0.6] * 2, 0.06))
    assert (ours["traditional"], round(ours["estimate"])) == (67, 93)
    assert [ours["mean"], ours["sd"]] == pytest.approx([slow.mean, slow.sd], abs=1e-4)
    assert [ours["mode"], ours["median"], *ours["interval"]] == pytest.approx(
        [slow.mode, *slow.quantile([0.5, 0.05, 0.95])], abs=0.01
    )


@pytest.mark.parametrize("estimator", ["mode", "median", "{quantile: 0.7}", "{quantile: 5%}"])
def test_each_estimator_is_weighted_by_category(graded, estimator):
    policy = f"""
    estimator: {estimator}
    round: 4
    prior: {{mean: 0.6, sd: 0.2}}
    categories: {{H: {{sigma: 0.15, weight: 40, prior: {{mean: 0.9}}}}, E: {{weight: 60}}}}
    """
    parts = (
        SlowPosterior(([1, 0.9], 0.15), mean=0.9, sd=0.2),
        SlowPosterior(([0.7], 0.06), mean=0.6, sd=0.2),
    )
    point = {"median": 0.5, "{quantile: 0.7}": 0.7, "{quantile: 5%}": 0.05}.get(estimator)
    homework, exam = (part.quantile(point) if point else part.mode for part in parts)
    results = graded(one_student(H=[1, 0.9], E=[0.7]), policy)
    assert results.estimate[0] == pytest.approx(0.4 * homework + 0.6 * exam, abs=0.001)


@pytest.mark.parametrize("combine", ["weighted", "pooled"])
def test_extra_credit_is_added_back_to_every_location(graded, combine):
    policy = f"combine: {combine}\ncategories: {{H: {{weight: 40}}, E: {{weight: 60}}}}"
    full, over = (first(graded(one_student(H=[top], E=[0.8]), policy)) for top in (1, 1.1))
    assert over["sd"] == pytest.approx(full["sd"])
    assert np.subtract(
        [over["mean"], *over["interval"]], [full["mean"], *full["interval"]]
    ) == pytest.approx([4] * 3)


def test_unequal_items_count_in_proportion_to_their_points(graded):
    ours = first(graded("Student,A,B\nPoints Possible,10,30\nAda,10,18"))
    assert ours["mean"] == pytest.approx(SlowPosterior(([0.7, 0.7], 0.06)).mean, abs=1e-4)
