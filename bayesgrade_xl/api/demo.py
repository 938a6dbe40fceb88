"""Provides the example course."""

from pathlib import Path

from bayesgrade_xl.errors import OutputError
from bayesgrade_xl.output.folder import write_file
from bayesgrade_xl.shipped import shipped


def copy_example(folder: str | Path) -> tuple[Path, Path]:
    """Copy the example course into the folder, and return its gradebook and its policy."""
    originals = shipped("examples") / "course"
    gradebook, policy = Path(folder, "grades.csv"), Path(folder, "policy.yaml")
    contents = {path: (originals / path.name).read_bytes() for path in (gradebook, policy)}
    for path, data in contents.items():
        if path.exists() and not (path.is_file() and path.read_bytes() == data):
            problem = "Exists already and is not the example's, so it is left as it is."
            raise OutputError.at(path, problem, "Choose another folder with `output`.")
    for path, data in contents.items():
        write_file(path, data, ())
    return gradebook, policy
