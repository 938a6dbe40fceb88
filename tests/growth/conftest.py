import pytest

from bayesgrade_xl import fit_growth, write_growth
from bayesgrade_xl.shipped import shipped


@pytest.fixture(scope="session")
def example():
    folder = shipped("examples") / "study"
    return fit_growth(folder / "scores.csv", folder / "policy.yaml")


@pytest.fixture(scope="session")
def example_folder(example, tmp_path_factory):
    return write_growth(example, tmp_path_factory.mktemp("study") / "out")


@pytest.fixture
def quick_fits(monkeypatch):
    """Stops at the first look at the diagnostics, for tests that are not about the sampler."""
    monkeypatch.setattr("bayesgrade_xl.growth.model.sampler.FIRST_SWEEPS", 60)
    monkeypatch.setattr("bayesgrade_xl.growth.model.sampler.MOST_RHAT", 10)
    monkeypatch.setattr("bayesgrade_xl.growth.model.sampler.LEAST_ESS", 1)
