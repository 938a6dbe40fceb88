import numpy as np
import pytest

from bayesgrade_xl.growth.backtest import accuracy, hiding_last
from bayesgrade_xl.growth.forecasting.error_correction import Imputer
from bayesgrade_xl.growth.model.sampler import sample
from bayesgrade_xl.growth.results import fit_study
from bayesgrade_xl.growth.study import ConvergenceError
from tests.growth.simulate_study import simulate
from tests.growth.studies import HEADER, season, study_of

pytestmark = pytest.mark.usefixtures("quick_fits")


def test_auto_learns_a_lasting_trait_that_the_papers_model_lacks():
    rows = simulate(700)[0]
    trait = np.random.default_rng(0).normal(0, 15, 701)
    rows = [(*row[:5], row[5] + trait[int(row[0][1:])] * (row[4] == "PV")) for row in rows]
    found = {}
    for model in ("paper", "auto"):
        trial = hiding_last(study_of(rows, f"model: {model}"), np.arange(700) % 2 == 0)
        found[model] = {row.measure: row for row in accuracy("", [trial])}
    assert found["auto"]["PV"].rmse < 0.8 * found["paper"]["PV"].rmse
    assert found["auto"]["LW"].rmse < 1.04 * found["paper"]["LW"].rmse
    for row in found["auto"].values():
        assert row.rmse < 1.03 * row.regression_rmse
        assert 0.84 < row.coverage < 0.96


@pytest.mark.parametrize("model", ["auto", "paper"])
def test_without_history_the_rate_is_carried_forward_with_a_warning(model):
    study, truth = hiding_last(study_of(simulate(200)[0], f"model: {model}"), np.ones(200, bool))
    results = fit_study(study)
    seen, assumed = results.rates
    assert (assumed.mean, assumed.is_assumed) == (seen.mean, True)
    assert assumed.sd > 3 * seen.sd
    assert "carried forward" in results.warnings[-1]
    held = (results.forecasts.low <= truth) & (truth <= results.forecasts.high)
    assert held[~np.isnan(truth)].mean() > 0.85


def test_one_measure_without_schools_or_classrooms_and_with_late_joiners_is_enough():
    rows = [(row[0], "", "", *row[3:]) for row in simulate(300)[0] if row[4] == "LW"]
    rows = [row for row in rows if season(row[3]) != "fall" or row[0] > "S00080"]
    study = study_of(rows)
    (found,) = accuracy("", [hiding_last(study, np.arange(len(study.children)) % 3 == 0)])
    assert found.rmse < 1.05 * found.regression_rmse


def test_children_may_change_classroom_at_every_occasion():
    rows = [(*r[:2], f"{season(r[3])} {int(r[0][1:]) % 3}", *r[3:]) for r in simulate(100)[0]]
    rooms = fit_study(study_of(rows)).classrooms
    assert {room.classroom.split()[0] for room in rooms} == {"winter", "spring"}
    assert all(room.classroom.startswith(room.later) for room in rooms)


def test_only_absent_scores_are_forecast_and_the_others_sharpen_them():
    rows = simulate(200, missing=0)[0]
    gone = {("S00001", "LW"), *(("S00002", name) for name in ("LW", "PV", "PSF", "NWF", "LNF"))}
    study = study_of([r for r in rows if season(r[3]) != "spring" or (r[0], r[4]) not in gone])
    forecasts, lw = fit_study(study).forecasts, study.measure("LW")
    assert (~np.isnan(forecasts.mean)).sum(axis=1).tolist() == [1, 6] + [0] * 198
    assert forecasts.sd[0, lw] < 0.9 * forecasts.sd[1, lw]


def test_past_support_is_not_taken_for_natural_growth():
    rows, truth = simulate(400)
    helped = []
    for row in rows:
        fall, winter, _ = truth["students"][row[0]]["time"]
        has_seat, when = int(row[0][1:]) % 2, season(row[3])
        gain = 0.15 * (winter - fall) * truth["instruments"][row[4]]["slope"] * has_seat
        if when != "spring":
            helped.append((*row[:5], row[5] + gain * (when == "winter"), "yes" * has_seat))
    told = fit_study(study_of(helped, header=[*HEADER, "supported"]))
    untold = fit_study(study_of([row[:6] for row in helped]))
    assert told.rates[0].support.mean == pytest.approx(0.15, abs=0.04)
    assert untold.rates[0].mean - told.rates[0].mean == pytest.approx(0.075, abs=0.03)
    lw = told.study.measure("LW")
    assert np.mean(untold.forecasts.mean[:, lw] - told.forecasts.mean[:, lw]) > 4


def test_imputing_gives_the_conditional_normal():
    scores = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 8000)
    scores[scores[:, 0] > 0.5, 1] = np.nan
    imputer, child = Imputer(scores), np.array([[1.0, np.nan]])
    assert imputer.fill(child)[0] == pytest.approx([1, 0.8], abs=0.04)
    assert imputer.variance_left(child, np.array([0, 1])) == pytest.approx(0.36, abs=0.03)


def test_auto_rescales_measures_that_the_papers_model_cannot_fit(monkeypatch):
    spreads = {"fall": 1, "winter": 4, "spring": 12}
    rows = [
        (*row[:5], (row[5] - 380) * spreads[season(row[3])] if row[4] == "LW" else row[5])
        for row in simulate(400)[0]
    ]
    tries = []

    def failing_at_first(*arguments):
        tries.append(arguments)
        if len(tries) == 1:
            raise ConvergenceError([])
        return sample(*arguments)

    monkeypatch.setattr("bayesgrade_xl.growth.results.sample", failing_at_first)
    study, truth = hiding_last(study_of(rows), np.arange(400) % 2 == 0)
    results, lw = fit_study(study), study.measure("LW")
    errors = results.forecasts.mean[:, lw] - truth[:, lw]
    assert np.sqrt(np.nanmean(errors**2)) / 12 == pytest.approx(15, abs=2)
    assert "rescaled" in results.warnings[0]
