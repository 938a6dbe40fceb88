"""Remembers the overrides that we wrote for upload, to tell them from the instructor's own."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from bayesgrade_xl.errors import OutputError
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.lms import lms_of
from bayesgrade_xl.lms.totals import HALF_CENT
from bayesgrade_xl.output.folder import write_file

FORMAT_VERSION = 1


class UploadRecord:
    """The overrides written for one course, in a file of the folder that holds every course's."""

    def __init__(self, folder: Path, sheet: Sheet) -> None:
        self._sheet = sheet
        self._items = {
            lms_of(sheet).item_id(column.heading) or column.name
            for column in sheet.layout.columns
            if column.points is not None
        } - {""}
        self._scores: dict[str, list[float]] = {}
        name = hashlib.sha256(repr((sorted(self._items), self._keys())).encode()).hexdigest()
        self._path = folder / f"{name[:16]}.json"
        for path in sorted(folder.glob("*.json")):
            items, scores = _read(path)
            if self._items & items and scores.keys() & set(self._keys()):
                self._path, self._scores, self._items = path, scores, self._items | items
                break

    def ours(self, scores: Mapping[int, float]) -> set[int]:
        """Return the students whose override in the LMS is one that we wrote."""
        keys = self._keys()
        return {
            student
            for student, score in scores.items()
            if any(abs(score - each) <= HALF_CENT for each in self._scores.get(keys[student], ()))
        }

    def add(self, written: Mapping[int, float], replaced: Mapping[int, float]) -> None:
        """Record an upload. What it replaces stays ours, as the file may never be imported."""
        keys = self._keys()
        for student in written.keys() | replaced.keys():
            earlier = self._scores.get(keys[student], [])
            if student in replaced:
                # The LMS has got this far, so whatever we wrote before it cannot come back.
                score = replaced[student]
                seen = [at for at, each in enumerate(earlier) if abs(score - each) <= HALF_CENT]
                earlier = earlier[seen[0] :] if seen else [score, *earlier]
            new = [written[student]] if student in written else []
            self._scores[keys[student]] = list(dict.fromkeys([*earlier, *new]))
        stored = {
            "format_version": FORMAT_VERSION,
            "items": sorted(self._items),
            "scores": self._scores,
        }
        write_file(self._path, json.dumps(stored).encode(), ())

    def _keys(self) -> list[str]:
        """Return what this LMS knows each student by, whatever other files are graded with it."""
        identity, rows = self._sheet.layout.identity, self._sheet.grid.rows
        columns = [identity[each] for each in ("lms_id", "school_id", "login") if each in identity]
        cells = ((rows[row][at].strip() for at in columns if row >= 0) for row in self._sheet.rows)
        return [next(filter(None, own), "") for own in cells]


def _read(path: Path) -> tuple[set[str], dict[str, list[float]]]:
    try:
        stored = json.loads(path.read_bytes())
        scores = {key: list(map(float, own)) for key, own in stored["scores"].items()}
        return set(stored["items"]), scores
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        problem = "This record of uploaded grades cannot be read."
        raise OutputError.at(path, problem, "Restore it from a backup, or delete it.") from None
