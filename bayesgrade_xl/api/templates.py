"""Copies our templates out, as a start for the user's own."""

from pathlib import Path

from bayesgrade_xl.output.folder import write_file
from bayesgrade_xl.render.templating import template_names
from bayesgrade_xl.shipped import shipped


def copy_templates(folder: str | Path = "templates") -> dict[Path, bool]:
    """Copy each template that the folder lacks. Return every path, and whether it was written."""
    written = {}
    for name in template_names():
        path = Path(folder, name)
        written[path] = not (path.exists() or path.is_symlink())
        if written[path]:
            write_file(path, (shipped("templates") / name).read_bytes(), [], overwrite=False)
    return written
