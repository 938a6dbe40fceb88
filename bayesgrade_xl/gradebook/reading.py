"""Builds a Gradebook from one file or several."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bayesgrade_xl.errors import NOWHERE, GradebookError, Problem, did_you_mean, listed
from bayesgrade_xl.files import Paths, as_paths
from bayesgrade_xl.gradebook.joining import join
from bayesgrade_xl.gradebook.model import Gradebook
from bayesgrade_xl.gradebook.one_file import LayoutFinders, read_file
from bayesgrade_xl.gradebook.same_item import misspelt_names
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.spreadsheet.reading import NoSuchSheetError


def read_files(paths: Paths, policy: Policy, finders: LayoutFinders) -> Gradebook:
    """Read and join the files. One that none of the `finders` recognises is a plain sheet."""
    distinct = {os.path.realpath(path): path for path in as_paths(paths)}
    if not distinct:
        raise GradebookError.at(NOWHERE, "No gradebook was given.")
    parts = _read_all(list(distinct.values()), policy, finders)
    if problems := list(_missing_columns(parts, policy)):
        raise GradebookError(problems)
    gradebook = parts[0] if len(parts) == 1 else join(parts, policy)
    misspelt = map(str, misspelt_names(parts, policy))
    return replace(gradebook, warnings=(*gradebook.warnings, *misspelt))


def no_items(gradebook: Gradebook) -> GradebookError:
    """Return the error for a gradebook in which nothing counts."""
    problems = []
    for grid, layout, *_ in gradebook.sheets:
        shown = listed([text.strip()[:30] for text in grid.rows[layout.header_row] if text.strip()])
        problem = (
            f"No column holds scores that count. This row was taken for the headings: {shown}."
        )
        fix = (
            "If the headings are further down, delete the rows above them. Otherwise add the "
            "assignments, with a row of Points Possible."
        )
        problems.append(Problem(grid.place(layout.header_row), problem, fix))
    return GradebookError(problems)


def _read_all(paths: list[Path], policy: Policy, finders: LayoutFinders) -> list[Gradebook]:
    parts: list[Gradebook] = []
    problems: list[Problem] = []
    missing_sheets: list[Problem] = []
    for path in paths:
        try:
            try:
                parts.append(read_file(path, policy, policy.sheet, finders))
            except NoSuchSheetError as error:
                if len(paths) == 1:
                    raise
                missing_sheets += error.problems  # the name may be meant for another of the files
                parts.append(read_file(path, policy, None, finders))
        except GradebookError as error:
            problems += error.problems
    # The policy's sheet is a fault only if none of the workbooks has it.
    if len(missing_sheets) >= sum(part.sheets[0].grid.sheet is not None for part in parts):
        problems += missing_sheets
    if problems:
        raise GradebookError(problems)
    return parts


def _missing_columns(parts: list[Gradebook], policy: Policy) -> Iterator[Problem]:
    """Find the headings that the policy names and no file has."""
    named = policy.columns.model_dump(exclude_none=True) if policy.columns else {}
    wanted = {policy.place("columns", key): heading for key, heading in named.items()}
    if policy.note_column:
        wanted[policy.place("note_column")] = policy.note_column
    headings = [
        text.strip()
        for grid, layout, *_ in (part.sheets[0] for part in parts)
        for row in grid.rows[max(layout.header_row - 1, 0) : layout.header_row + 1][::-1]
        for text in row
        if text.strip()
    ]
    for place, heading in wanted.items():
        if fold(heading) not in map(fold, headings):
            fix = did_you_mean(heading, headings) or f"The headings are: {listed(headings)}."
            yield Problem(place, f"No column is headed '{heading}'.", fix.strip())
