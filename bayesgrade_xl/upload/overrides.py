"""Tells the instructor's overrides in the LMS from the grades that we uploaded there."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.grading import Results
from bayesgrade_xl.lms import lms_of
from bayesgrade_xl.lms.overrides import Override
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules.adjustments import Decision
from bayesgrade_xl.rules.letters import letters_of
from bayesgrade_xl.user_folders import data_folder

if TYPE_CHECKING:
    from bayesgrade_xl.upload.record import UploadRecord


def override_decisions(
    plan: Plan, gradebook: Gradebook, adjusted: Sequence[Decision]
) -> Iterator[Decision]:
    """Yield the overrides that the instructor made. A letter in the adjustments comes first."""
    withdrawn = {each.student for each in adjusted if each.kind == "withdrawn"}
    has_letter = {each.student for each in adjusted if each.kind == "letter"}
    overrides = {
        each.student: each
        for sheet in reversed(gradebook.sheets)
        for each in _instructors_own(plan, sheet)
        if each.student not in withdrawn
    }
    for student, score, letter in overrides.values():
        yield Decision(student, "override", amount=score)
        # Someone who types a letter in the LMS means that letter, whatever our cut-offs say.
        by_cutoffs = plan.letters[letters_of(plan, np.array([score]))[0]]
        if letter in plan.letters and letter != by_cutoffs and student not in has_letter:
            yield Decision(student, "letter", letter=letter)


def record_upload(results: Results, sheet: Sheet, written: Mapping[int, float]) -> None:
    """Remember the overrides in a file for upload, and that those which it replaces were ours."""
    earlier = {
        each.student: each.score
        for each in lms_of(sheet).overrides(sheet)
        if results.enrolled[each.student] and not results.is_overridden[each.student]
    }
    _record(sheet).add(written, earlier)


def _record(sheet: Sheet) -> "UploadRecord":
    from bayesgrade_xl.upload.record import UploadRecord

    return UploadRecord(data_folder() / "uploads", sheet)


def _instructors_own(plan: Plan, sheet: Sheet) -> list[Override]:
    overrides = list(lms_of(sheet).overrides(sheet))
    if not overrides:
        return []
    ours = _record(sheet).ours({each.student: each.score for each in overrides})
    others = [each for each in overrides if each.student not in ours]
    size = len(sheet.layout.student_rows)
    if 2 * len(others) <= size or plan.policy.overrides == "keep":
        return others
    if plan.policy.overrides == "replace":
        return []
    raise GradebookError.at(
        sheet.grid.path,
        f"{len(others):,} of {size:,} students have an override of their course grade in "
        f"{sheet.layout.lms}, and this computer has no record of uploading them.",
        "If they are your decisions, put 'overrides: keep' in the policy. If they are an earlier "
        "upload, put 'overrides: replace', and the grades are worked out afresh.",
    )
