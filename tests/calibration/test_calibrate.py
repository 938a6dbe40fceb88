import json
from pathlib import Path

import numpy as np
import pytest

from bayesgrade_xl import (
    BayesgradeError,
    calibrate,
    grade,
    load_policy,
    parse_policy,
    write_calibrated_policy,
)
from tests.calibration.classes import POLICY, simulated_class
from tests.forecast.classes import CATEGORIES, NAMES, as_csv, scores_of


def past(text):
    Path("past.csv").write_text(text, encoding="utf-8")
    return "past.csv"


def test_the_prior_and_sigmas_of_a_simulated_class_are_recovered():
    sigmas = (0.15, 0.1, 0.05)
    text = simulated_class(np.random.default_rng(3), 400, 0.75, 0.15, sigmas, one_ability=False)
    fitted = calibrate(past(text), parse_policy(POLICY + "\ninterval: 99%"))
    (prior,) = fitted.priors
    found = (prior.mean, prior.sd, *(each.sigma for each in fitted.sigmas))
    for truth, estimate in zip((0.75, 0.15, *sigmas), found, strict=True):
        assert estimate.low < truth < estimate.high < estimate.low + 0.05
    assert not any(each.misfits for each in fitted.sigmas) and not fitted.warnings


def test_homework_piled_at_full_marks_is_named_and_gives_nobody_a_free_grade(bayesgrade):
    scores, homework = scores_of(80), [0, 1, 2, 3, 5, 6, 7, 8]
    scores[:, homework] = np.where(np.random.default_rng(0).random((80, 8)) < 0.93, 100, 50)
    scores[:8, 1:4] = scores[:8, 5:9] = np.nan
    Path("p.yaml").write_text("missing: zero\n" + CATEGORIES, encoding="utf-8")
    result = bayesgrade("calibrate", past(as_csv(scores)), "-p", "p.yaml")
    assert "fits HW badly" in result.stdout and "fits Exam badly" not in result.stdout
    results = grade("past.csv", "p-calibrated.yaml")
    assert np.abs(results.estimate - results.traditional).max() < 7


def test_items_of_unlike_difficulty_are_named():
    scores = scores_of(60) * np.tile([1, 0.7], 5)
    assert "harder than others" in calibrate(past(as_csv(scores))).sigmas[0].misfits[0]


def test_one_score_each_leaves_sigma_as_it_was():
    fitted = calibrate(past(as_csv(scores_of()[:, :5], names=NAMES[:5])), parse_policy(CATEGORIES))
    assert [(each.is_measured, each.written == 0.06) for each in fitted.sigmas] == [
        (True, False),
        (False, True),
    ]


def test_a_class_that_is_too_small_is_refused():
    with pytest.raises(BayesgradeError, match="No category has scores from 5 students"):
        calibrate(past(as_csv(scores_of(3))))


def test_the_new_policy_keeps_comments_and_nothing_is_replaced(bayesgrade):
    text = "# Años de estadística\r\ncategories:\r\n"
    text += "  HW:  # weekly\r\n    sigma: 15%  # noisy\r\n  Exam:\r\n"
    Path("p.yaml").write_bytes(text.encode())
    words = ("calibrate", past(as_csv(scores_of(exam_gap=0))), "-p", "p.yaml")
    sigmas = json.loads(bayesgrade(*words, "--json").stdout)["sigmas"]
    written = Path("p-calibrated.yaml").read_text(encoding="utf-8")
    assert all(comment in written for comment in ("# Años de estadística", "# weekly", "# noisy"))
    assert [each.sigma for each in load_policy("p-calibrated.yaml").categories.values()] == [
        each["written"] for each in sigmas
    ]
    assert "p-calibrated-2.yaml" in bayesgrade(*words).stdout
    assert bayesgrade(*words, "-o", "p.yaml").exit_code == 1
    assert Path("p.yaml").read_bytes() == text.encode()


def test_without_a_policy_one_is_made(bayesgrade):
    bayesgrade("calibrate", past(as_csv(scores_of(100, exam_gap=0))))
    assert load_policy("policy-calibrated.yaml").sigma == pytest.approx(0.07, abs=0.01)


def test_values_that_cannot_be_written_are_listed_to_be_typed_in():
    policy = parse_policy("categories:\n  HW: &shared {sigma: 0.2}\n  Exam: *shared\n")
    fitted = calibrate(past(as_csv(scores_of(exam_gap=0))), policy)
    with pytest.raises(BayesgradeError, match=r"line 2: .* yourself: .*categories.Exam.sigma: 0"):
        write_calibrated_policy(fitted)
    assert not list(Path().glob("*.yaml"))
