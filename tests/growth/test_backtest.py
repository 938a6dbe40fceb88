import numpy as np
import pytest

from bayesgrade_xl.growth.backtest import backtest, hiding_last, least_squares
from tests.growth.simulate_study import simulate
from tests.growth.studies import study_of


@pytest.mark.usefixtures("quick_fits")
def test_a_backtest_never_sees_the_hidden_scores():
    study = study_of(simulate(60)[0])
    hidden = np.arange(60) < 20
    trial, _ = hiding_last(study, hidden)
    assert np.isnan(trial.scores[hidden, -1]).all()
    assert np.isnan(trial.months[hidden, -1]).all()
    assert {row.case for row in backtest(study).rows} == {"with history", "without history"}


def test_the_baseline_recovers_an_exact_line():
    rows = [(f"s{n}", "", "", 1, "LW", n) for n in range(30)]
    rows += [(f"s{n}", "", "", 8, "LW", 3 + 2 * n) for n in range(29)]
    assert least_squares(study_of(rows), 0, np.arange(30) == 29)[29] == pytest.approx(61)


def test_the_baseline_for_a_child_with_no_earlier_score_is_the_mean():
    rows = [(f"s{n}", "", "", time, "LW", n) for n in range(21) for time in (1, 8)]
    study = study_of([*rows, ("new", "", "", 1, "LW", "")])
    assert least_squares(study, 0, np.arange(22) == 21)[21] == pytest.approx(10)
