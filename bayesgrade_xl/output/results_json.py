"""Results as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic_core import to_json

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.forecast import QUANTILES
from bayesgrade_xl.version import __version__

FORMAT_VERSION = 1


def results_json(results: Results, reports: Sequence[str | None] | None = None) -> bytes:
    """Return the results in UTF-8. `reports` holds the path of each student's report."""
    plan = results.plan
    document = {
        "format_version": FORMAT_VERSION,
        "product_version": __version__,
        "course": plan.title,
        "provisional": results.provisional,
        "open_items": [plan.items[index].name for index in results.open_items],
        "policy": plan.policy.model_dump(mode="json", exclude_none=True),
        "policy_text": plan.policy.source.text,
        "students": _students(results, reports),
        "warnings": results.warnings,
    }
    return to_json(document, inf_nan_mode="null") + b"\n"


def _students(results: Results, reports: Sequence[str | None] | None) -> list[dict[str, Any]]:
    belief, students = results.belief, results.students
    has_grade = (~np.isnan(results.estimate)).tolist()

    def if_graded(values: list[Any]) -> list[Any]:
        return [value if graded else None for value, graded in zip(values, has_grade, strict=True)]

    locations = ("mean", "mode", "median") if results.plan.policy.combine == "pooled" else ("mean",)
    fields: dict[str, Sequence[Any]] = {
        "id": [student.id for student in students],
        "name": [student.name for student in students],
        "email": [student.email or None for student in students],
        "login": [student.login or None for student in students],
        "section": [student.section or None for student in students],
        "withdrawn": (~results.enrolled).tolist(),
        "traditional": results.traditional.tolist(),
        "estimate": results.estimate.tolist(),
        "letter": results.letter,
        "official": results.official.tolist(),
        "official_letter": results.official_letter,
        **{which: belief.location(which).tolist() for which in locations},
        "sd": belief.sd.tolist(),
        "interval": if_graded(np.column_stack([belief.spread.low, belief.spread.high]).tolist()),
        "letter_probabilities": if_graded(_by_letter(results, results.letter_probabilities)),
        "categories": _categories(results),
        "reasons": _reasons(results),
    }
    if results.plan.policy.forecast:
        fields["forecast"] = _forecasts(results)
    if reports is not None:
        fields["report"] = reports
    return _records(fields)


def _categories(results: Results) -> list[dict[str, Any]]:
    belief = results.belief
    figures = {
        "count": belief.totals.n.astype(int),
        "percent": belief.category_percent,
        **{which: belief.by_category(which) for which in ("mean", "mode", "median", "sd")},
    }
    by_category = {
        category.name: _records({key: each[:, at].tolist() for key, each in figures.items()})
        for at, category in enumerate(results.plan.categories)
    }
    return _records(by_category)


def _reasons(results: Results) -> list[list[dict[str, Any]]]:
    plan = results.plan
    described = {
        reason: {
            "rule": reason.rule,
            "item": None if reason.item is None else plan.items[reason.item].name,
            "text": reason.text,
        }
        for reason in set().union(*results.reasons)
    }
    return [[described[reason] for reason in reasons] for reasons in results.reasons]


def _forecasts(results: Results) -> list[dict[str, Any] | None]:
    if (forecast := results.forecast) is None:
        return [None] * len(results.students)
    fields = {
        "mean": forecast.mean.tolist(),
        "interval": np.column_stack([forecast.low, forecast.high]).tolist(),
        "quantiles": _keyed([f"{each:.2f}" for each in QUANTILES], forecast.quantiles),
        "letter_probabilities": _by_letter(results, forecast.letter_probabilities),
    }
    return [None if np.isnan(row["mean"]) else row for row in _records(fields)]


def _records(columns: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _by_letter(results: Results, chances: Floats) -> list[dict[str, float]]:
    tracks, rows = results.plan.tracks, zip(results.tracks.tolist(), chances.tolist(), strict=True)
    return [dict(zip(tracks[track].letters, row, strict=False)) for track, row in rows]


def _keyed(keys: Sequence[str], rows: Floats) -> list[dict[str, float]]:
    return [dict(zip(keys, row, strict=True)) for row in rows.tolist()]
