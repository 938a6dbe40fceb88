"""Drafts a policy."""

from pathlib import Path

from bayesgrade_xl.api.grading import as_policy
from bayesgrade_xl.draft.draft import Draft, draft_for
from bayesgrade_xl.draft.policy_text import quoted
from bayesgrade_xl.files import Paths, as_paths
from bayesgrade_xl.growth.drafting import draft_growth
from bayesgrade_xl.lms import read_gradebook
from bayesgrade_xl.output.folder import write_file
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.spreadsheet.reading import read_grid


def draft_policy(
    gradebook: Paths,
    output: str | Path | None = None,
    *,
    sheet: str | None = None,
    reading: str | Path | Policy | None = None,
) -> Draft:
    """Draft a commented policy for a gradebook, or for a growth study's table.

    Args:
        gradebook: A file, or several that are joined on id, login or email.
        output: Where to write the draft, if anywhere. An existing file is never replaced.
        sheet: The workbook's sheet that holds the gradebook.
        reading: A policy whose `sheet`, `columns`, `decimal`, `encoding` and `same_item` say how
            to read the files.
    """
    reading = as_policy(reading)
    reading = reading.model_copy(update={"sheet": sheet or reading.sheet})
    paths = as_paths(gradebook)
    study = None
    if len(paths) == 1 and not reading.sheet:
        study = draft_growth(read_grid(paths[0], encoding=reading.encoding))
    if study and reading.encoding:
        study += f"encoding: {quoted(reading.encoding)}\n"
    if study is None:
        draft = draft_for(read_gradebook(paths, reading), reading)
    else:
        draft = Draft(study, "The file is a growth study's table.", is_study=True)
    if output is not None:
        write_file(Path(output), draft.text.encode(), paths, overwrite=False)
    return draft
