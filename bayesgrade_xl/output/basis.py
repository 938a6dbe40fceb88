"""What a run's grades rest on, stored so that the engine can work them out again later."""

import base64
import datetime
import math
import zlib
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, model_validator

from bayesgrade_xl.course.work import ClassFigures
from bayesgrade_xl.gradebook import Column, Role
from bayesgrade_xl.gradebook.model import Holds
from bayesgrade_xl.grading import Results
from bayesgrade_xl.lms import assignment_id
from bayesgrade_xl.plan import Plan, compile_plan
from bayesgrade_xl.plan.terms import term_called
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.rules.adjustments import on_items
from bayesgrade_xl.rules.letters import letters_of

FORMAT_VERSION = 1
LATENESS = ("minutes", "extension", "due_at", "clock_change")

LetterBy = Literal["grade", "instructor", "minimum"]


def _compressed(array: NDArray[Any]) -> dict[str, Any]:
    data = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
    return {"shape": array.shape, "type": array.dtype.str, "zlib": data}


def _expanded(stored: Any) -> NDArray[Any]:
    if isinstance(stored, np.ndarray):
        return stored
    try:
        kind, shape = np.dtype(stored["type"]), stored["shape"]
        size = kind.itemsize * math.prod(shape)
        data = zlib.decompressobj().decompress(base64.b64decode(stored["zlib"]), size + 1)
    except (zlib.error, KeyError, TypeError) as error:
        raise ValueError("This is not a stored array.") from error
    return np.frombuffer(data, kind).reshape(shape)


_Array = Annotated[NDArray[Any], PlainValidator(_expanded), PlainSerializer(_compressed)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Heading(_Record):
    """As much of a gradebook's column as a plan depends on."""

    name: str
    heading: str
    lms_id: str = ""
    points: float | None = None
    role: Literal["ASSIGNMENT", "OPTIONAL", "SUMMARY"] = "ASSIGNMENT"
    holds: Holds = "numbers"
    due: datetime.date | None = None
    deadline: datetime.datetime | None = None
    has_lateness: bool = False
    on_sheet: tuple[str, str] | None = None

    @classmethod
    def of(cls, column: Column, lms_id: str) -> Self:
        """Return the heading of a column."""
        return cls.model_validate(column._asdict() | {"role": column.role.name, "lms_id": lms_id})

    def column(self, position: int) -> Column:
        """Return the column again."""
        fields = self.model_dump(exclude={"lms_id", "role"})
        return Column(position=position, role=Role[self.role], **fields)


class Basis(_Record):
    """A policy, its columns and the work. It holds no name, address or note."""

    policy: dict[str, Any]
    """As it was applied, which its text alone may not show."""
    term: str = ""
    headings: Sequence[Heading]
    graded: Sequence[int]
    """The headings that are items. Each array in `cells` has a column for each."""
    cells: Mapping[str, _Array]
    """Students by `graded`: `earned`, `state`, `zeroed`, and those others that are in use."""
    class_figures: Mapping[int, ClassFigures] = {}
    """By heading."""
    ids: Sequence[str]
    grades: _Array
    """The official grade, unrounded; NaN where there is none."""
    letters: Sequence[str | None]
    letter_by: Sequence[LetterBy]
    is_overridden: _Array
    tracks: Sequence[str]
    extra_slip_days: _Array
    term_letters: Mapping[str, Mapping[str, str]] = {}
    """By id and term, the letters that the instructor set for the terms within this grade."""
    is_after_rules: bool = False
    """Only the scores after curves, lateness and the like are known."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        shapes = {each.shape for each in self.cells.values()}
        sizes = {len(getattr(self, name)) for name in _BY_STUDENT}
        has_cells = {"earned", "state", "zeroed"} <= self.cells.keys()
        if not has_cells or shapes != {(*sizes, len(self.graded))}:
            raise ValueError("The parts do not fit together.")
        return self

    def plan(self) -> Plan:
        """Compile the policy again. Each item's `column` is an index into `headings`."""
        return self.plan_under(Policy.model_validate(self.policy), self.headings)

    def plan_under(self, policy: Policy, headings: Sequence[Heading]) -> Plan:
        """Compile another policy, or other headings, for the same term."""
        plan = compile_plan(policy, [each.column(at) for at, each in enumerate(headings)])
        return plan.for_term(term_called(plan, self.term)) if self.term else plan

    def of(self, rows: Sequence[int]) -> Self:
        """Return the part that is about some of the students."""
        chosen = np.array(rows, dtype=np.intp)
        own: dict[str, Any] = {"cells": {name: each[chosen] for name, each in self.cells.items()}}
        for name in _BY_STUDENT:
            each = getattr(self, name)
            own[name] = each[chosen] if isinstance(each, np.ndarray) else [each[at] for at in rows]
        own["term_letters"] = {
            x: self.term_letters[x] for x in own["ids"] if x in self.term_letters
        }
        return self.model_copy(update=own)

    def stored(self) -> dict[str, Any]:
        """Return it for JSON."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return {"format_version": FORMAT_VERSION, **fields}


_BY_STUDENT = "ids grades letters letter_by is_overridden tracks extra_slip_days".split()  # noqa: SIM905


def parse_basis(stored: Mapping[str, Any]) -> Basis:
    """Return the basis that was `stored`. Raises ValueError if it is damaged, or too new."""
    if stored["format_version"] > FORMAT_VERSION:
        raise ValueError("A later release wrote this.")
    basis = Basis.model_validate(stored)
    Policy.model_validate(basis.policy)
    return basis


def stored_policy(policy: Policy) -> dict[str, Any]:
    """Return the keys that a policy sets, in a form that reads back as the same policy."""
    stated = policy.model_dump(mode="json", exclude_unset=True, exclude={"forecast"})
    # Unusually low cut-offs are accepted only with their percent signs.
    for part in (stated, *stated.get("tracks", {}).values()):
        for letter, low in (part.get("letters") or {}).items():
            part["letters"][letter] = f"{round(low * 100 / policy.grade_out_of, 12)}%"
    return stated


def basis_of(results: Results) -> Basis:
    """Return what the results rest on."""
    plan, work, gradebook = results.plan, results.work, results.gradebook
    size, lateness = len(results.students), work.lateness
    columns = [item.column for item in plan.items if item.column is not None]
    cells = {
        "earned": work.earned,
        "state": results.states,
        "zeroed": work.zeroed,
        "to_come": work.to_come,
        "locked": work.locked,
        "adjusted": ~np.isnan(on_items(results.decisions, "score", work.earned.shape)),
        **{name: getattr(lateness, name, None) for name in LATENESS},
    }
    uncapped = letters_of(plan, results.unrounded, results.tracks)
    is_capped = (results.best_letter_allowed > uncapped) & (uncapped >= 0) & ~results.is_overridden
    letter_by: list[LetterBy] = ["minimum" if each else "grade" for each in is_capped.tolist()]
    for each in results.decisions:
        if each.kind == "letter":
            letter_by[each.student] = "instructor"
    term_letters: dict[str, dict[str, str]] = {}
    for each in results.every_decision:
        if each.kind == "letter" and each.term is not None and plan.term is None:
            own = term_letters.setdefault(results.students[each.student].id, {})
            own[plan.terms[each.term].name] = each.letter
    return Basis(
        policy=stored_policy(plan.policy) | {"official": plan.policy.official},
        term=plan.term_name,
        headings=[
            Heading.of(each, assignment_id(gradebook, at))
            for at, each in enumerate(gradebook.columns)
        ],
        graded=columns,
        cells={name: each[:, : len(columns)] for name, each in cells.items() if each is not None},
        class_figures={
            columns[at]: each for at, each in work.class_figures.items() if at < len(columns)
        },
        ids=[student.id for student in results.students],
        grades=results.unrounded,
        letters=results.official_letter,
        letter_by=letter_by,
        term_letters=term_letters,
        is_overridden=results.is_overridden,
        tracks=[plan.tracks[each].name for each in results.tracks.tolist()],
        extra_slip_days=lateness.extra_slip_days if lateness else np.zeros(size),
    )
