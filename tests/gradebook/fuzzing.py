"""Damages gradebooks at random. For a long run: python -m tests.gradebook.fuzzing SEEDS"""

import csv
import io
import random
import re
import sys
import tempfile
import zipfile
from pathlib import Path

from bayesgrade_xl import BayesgradeError, read_gradebook
from bayesgrade_xl.spreadsheet.reading import read_grid
from tests.gradebook.reading import EXPORTS

SAMPLES = sorted(path for path in EXPORTS.glob("*.*") if path.suffix not in ("", ".json"))
_TEXTS = [
    *("", " ", "-", "0", "-1", "1e99", "1,234", "8,5", "100%", "²", "٣", "#REF!", "=1", '=""', "'"),
    *("EX", "N/A", "Max", "Mean", "Points Possible", "Date", "Total", "HW Total", "ID", "Name"),
    *(
        "Student",
        "Email",
        "a@b",
        "()",
        "(1)",
        "X (1)",
        "X (Real)",
        "X [1]",
        "[1]",
        "Bayes Estimate",
    ),
    *("X - Max Points", "X Points Grade <>", "[Total Pts: 1.2.3]|1", "\n", '"', "9" * 400, "1/2/3"),
]
_VALUES = [b"", b"0", b"-1", b"99999999", b"1e999", b"nan", b"XFD1048576", b"A0", b"s", b"e", b"x"]


def outcome(paths):
    """Read files. Any exception but a clear error comes out of here."""
    try:
        book = read_gradebook(paths)
    except BayesgradeError as error:
        assert str(error)
        return "refused"
    assert book.cells.shape == (len(book.students), len(book.columns))
    assert len({each.id for each in book.students} - {""}) == len(book.students)
    return "read"


def mutations(data, count, seed, texts=()):
    """Yield the bytes with a few of them overwritten, cut or repeated."""
    rng = random.Random(seed)
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(rng.randint(1, 4)):
            at, size = rng.randrange(len(changed) + 1), rng.choice([1, 1, 2, 4, 40])
            choices = [rng.randbytes(size), b"\xff" * size, b"", changed[at : at + size] * 2]
            changed[at : at + size] = rng.choice([*choices, *texts])
        yield bytes(changed)


def _with_cells_changed(rows, rng):
    rows = [row.copy() for row in rows]
    for _ in range(rng.choice([1, 2, 5, 20])):
        row = min(rng.randrange(len(rows)), rng.randrange(len(rows)))
        column, change = rng.randrange(len(rows[0])), rng.randrange(8)
        if change == 0 and len(rows) > 1:
            rows = rng.choice([rows[: row + 1], rows[:row] + rows[row + 1 :], rows[::-1]])
        elif change == 1 and len(rows[0]) > 1:
            end = rng.choice([column + 1, len(rows[0]) - (column == 0)])
            rows = [each[:column] + each[end:] for each in rows]
        elif change == 2:
            rows = [[*each, each[column]] for each in rows]
        elif change == 3:
            rows.insert(row, rng.choice([rows[0].copy(), [rng.choice(_TEXTS)] * len(rows[0])]))
        else:
            rows[row][column] = rng.choice(_TEXTS)
    out = io.StringIO()
    csv.writer(out, delimiter=rng.choice(",;\t")).writerows(rows)
    return out.getvalue().encode()


def _with_a_part_changed(data, rng):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(out, "w") as target:
        parts = [each for each in source.namelist() if re.search("rels|book|et1|[sS]t|cont", each)]
        chosen = rng.choice(parts)
        for name in source.namelist():
            part = source.read(name)
            values = list(re.finditer(rb'(?<==")[^"]*|(?<=<v>)[^<]*|<[^<>]*/>', part))
            for found in sorted(rng.sample(values, min(3, len(values))), key=lambda m: -m.start()):
                if name == chosen:
                    part = part[: found.start()] + rng.choice(_VALUES) + part[found.end() :]
            target.writestr(name, part)
    return out.getvalue()


def damaged_copies(sample, count, seed):
    """Yield a sample with its bytes, its cells or its XML changed."""
    rng, data, rows = random.Random(seed), sample.read_bytes(), read_grid(sample).rows
    for changed in mutations(data, count, seed, [b'"', b",", b"\r", b"\0"]):
        yield changed
        yield _with_cells_changed(rows, rng)
        if data.startswith(b"PK"):
            yield _with_a_part_changed(data, rng)


def outcomes(sample, count, seed, path):
    """Read each damaged copy alone, and joined to the sample."""
    for data in damaged_copies(sample, count, seed):
        path.write_bytes(data)
        yield outcome(path)
        yield outcome([sample, path])


if __name__ == "__main__":
    scratch = Path(tempfile.mkdtemp()) / "damaged"
    print(f"After a crash, the file that caused it is {scratch}")
    seeds = range(1, int(sys.argv[1]) + 1)
    runs = (outcomes(sample, 50, seed, scratch) for seed in seeds for sample in SAMPLES)
    print(sum(1 for run in runs for _ in run), "readings, each a result or a clear error")
