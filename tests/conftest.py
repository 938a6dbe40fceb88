"""Fixtures that tests of every part use."""

import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from bayesgrade_xl import grade, parse_policy
from bayesgrade_xl.cli import main

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, tmp_path_factory, monkeypatch):
    """Each test works in an empty folder, and never sees the user's settings or records."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.chdir(tmp_path)
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "BAYESGRADE_HOME"):
        monkeypatch.setenv(name, str(home / name))


@pytest.fixture(scope="session")
def outside_data():
    """The folder of other people's data, which is not part of the project."""
    folder = Path(os.environ.get("BAYESGRADE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the outside data sets; set BAYESGRADE_DATA to their folder")
    return folder


@pytest.fixture
def exports():
    """One invented class in every LMS's layout."""
    return ROOT / "tests" / "data" / "exports"


@pytest.fixture(scope="session")
def program():
    """Finds a program. Without it a test skips on a user's machine, and fails in CI."""

    def find(*names):
        found = next(filter(None, map(shutil.which, names)), None)
        if found is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]}")
        return found

    return find


@pytest.fixture
def bayesgrade():
    """Runs the command. Anything but a clean exit or a clear error fails the test."""

    def run(*words, **options):
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False, **options)

    return run


@pytest.fixture
def graded(tmp_path):
    """Grades a CSV and a policy that are given as text."""

    def run(gradebook, policy="", adjustments=None, **options):
        (tmp_path / "grades.csv").write_text(gradebook, encoding="utf-8")
        if adjustments is not None:
            options["adjustments"] = tmp_path / "adjustments.yaml"
            options["adjustments"].write_text(adjustments, encoding="utf-8")
        return grade(tmp_path / "grades.csv", parse_policy(policy, Path("policy.yaml")), **options)

    return run
