"""The user's own folders, which last longer than any output folder."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """Return the folder for the records of what was mailed, uploaded and exported."""
    return _folder(platformdirs.user_data_dir("bayesgrade", appauthor=False))


def settings_folder() -> Path:
    """Return the folder for settings that are remembered between runs."""
    return _folder(platformdirs.user_config_dir("bayesgrade", appauthor=False))


def _folder(usual: str) -> Path:
    return Path(os.environ.get("BAYESGRADE_HOME") or usual)
