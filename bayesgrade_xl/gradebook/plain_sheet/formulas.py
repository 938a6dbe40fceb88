"""Reads a column's formula for the scores that it uses, and how it weighs them. None is run."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError

from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import State
from bayesgrade_xl.gradebook.recipes import Recipe
from bayesgrade_xl.spreadsheet.addresses import column_of
from bayesgrade_xl.spreadsheet.grid import Formula, Grid

_CELL = re.compile(r"(\$?)([A-Z]{1,3})(\$?)(\d{1,7})")
_ROW_NUMBER = re.compile(r"(?<=[A-Z])\d+")
_IN_TABLE_ROW = re.compile(r"(?i)\[#This Row\], ?\[(.+?)\](?::\[(.+?)\])?\]$|\[@\[?(.+?)\]")
_PASSED_THROUGH = {"ROUND", "ROUNDUP", "ROUNDDOWN", "MROUND", "IFERROR", "N", "INT", "TRUNC"}
_MOST_CELLS = 500


class _Ranked(NamedTuple):
    """The score that is at this place from the bottom, counting from 0, among some columns."""

    columns: tuple[int, ...]
    place: int


_Sum = dict[int | _Ranked | None, float]
"""The factor of each column and ranked score, and the constant under None."""


class _NotASumError(Exception):
    """The formula does more than weigh scores."""


class Reading(NamedTuple):
    """What a formula does with the cells of its own row."""

    parts: tuple[int, ...]
    recipe: Recipe | None
    """In the sheet's own units, where 80% is 0.8."""


def read_column(
    grid: Grid, column: int, rows: Sequence[int], headings: list[str]
) -> Reading | None:
    """Read the formula that most of the filled cells have, if most have one."""
    found = {row: each for row in rows if (each := grid.formulas.get((row, column)))}
    if 2 * len(found) <= sum(bool(grid.rows[row][column]) or row in found for row in rows):
        return None
    shapes = {row: _ROW_NUMBER.sub("", each.text) for row, each in found.items()}
    tally = Counter(shapes.values())
    row = max(found, key=lambda row: (tally[shapes[row]], shapes[row]))
    return _Reader(grid, found[row], row, column, headings).read()


def looks_down(formula: Formula) -> bool:
    """Say whether a formula takes in several other rows of its own column, as a mean does."""
    ranges = re.findall(r"(?<![!\w])\$?([A-Z]+)\$?(\d+):\$?\1\$?(\d+)", formula.text)
    return any(len(a) < 4 and column_of(a) == formula.column and b != c for a, b, c in ranges)


class _Reader:
    def __init__(
        self, grid: Grid, formula: Formula, row: int, column: int, headings: list[str]
    ) -> None:
        self._grid, self._formula, self._headings = grid, formula, headings
        self._row, self._column = row, column
        self._ranges: list[list[_Sum] | None] = []

    def read(self) -> Reading:
        source = ""
        try:
            source = "".join(map(self._in_python, Tokenizer(f"={self._formula.text}").items))
        except (TokenizerError, IndexError, ValueError):
            self._ranges = []
        used = (at for cells in self._ranges for cell in cells or () for at in cell)
        parts = tuple(sorted({at for at in used if isinstance(at, int)} - {self._column}))
        try:
            [total] = self._values(ast.parse(source, mode="eval").body)
            return Reading(parts, _as_recipe(total))
        except (_NotASumError, SyntaxError, ValueError, ArithmeticError, RecursionError):
            return Reading(parts, None)

    def _in_python(self, token: Token) -> str:
        """Spell a token so that Python's parser can find the formula's structure."""
        if token.type == Token.OPERAND and token.subtype == Token.NUMBER:
            return repr(float(token.value))
        if token.type == Token.OPERAND:
            self._ranges.append(self._cells(token.value) if token.subtype == Token.RANGE else None)
            return f"r{len(self._ranges) - 1}"
        if token.type == Token.FUNC:
            return str(token.value).upper().rpartition(".")[2]
        spellings = {"%": "/100", "=": "==", "<>": "!=", "{": "[", "}": "]", ";": ",", "^": "**"}
        return "" if token.type == Token.WSPACE else spellings.get(token.value, str(token.value))

    def _cells(self, reference: str) -> list[_Sum] | None:
        """Return a column for each cell in the student's row, and a constant for any other."""
        if named := _IN_TABLE_ROW.search(reference):
            ends = [self._headings.index(each) for each in named.groups() if each in self._headings]
            return [{at: 1.0} for at in range(ends[0], ends[-1] + 1)] if ends else None
        corners = [_CELL.fullmatch(each) for each in reference.upper().split(":")]
        places = [self._place(each) for each in corners if each]
        if len(places) < len(corners):
            return None
        rows, columns = (range(min(each), max(each) + 1) for each in zip(*places, strict=True))
        if len(rows) * len(columns) > _MOST_CELLS:
            return None
        if rows == range(self._row, self._row + 1):
            return [{at: 1.0} for at in columns]
        return [self._constant(row, at) for row in rows for at in columns]

    def _place(self, found: re.Match[str]) -> tuple[int, int]:
        fixed_column, letters, fixed_row, row = found.groups()
        down = 0 if fixed_row else self._row - self._formula.row
        across = 0 if fixed_column else self._column - self._formula.column
        return int(row) - 1 + down, column_of(letters) + across

    def _constant(self, row: int, column: int) -> _Sum:
        rows = self._grid.rows
        is_inside = 0 <= row < len(rows) and 0 <= column < len(rows[0])
        entry = read_entry(rows[row][column] if is_inside else "", ".")
        is_number = entry.state is State.SCORED
        return {None: entry.amount / (100 if entry.is_percent else 1)} if is_number else {}

    def _values(self, node: ast.expr) -> list[_Sum]:
        match node:
            case ast.Constant(value=float() | int() as number):
                return [{None: number}]
            case ast.Name(id=name) if (cells := self._ranges[int(name[1:])]) is not None:
                return cells
            case ast.List(elts=entries):
                return [each for entry in entries for each in self._values(entry)]
            case ast.UnaryOp(op=sign, operand=inner):
                factor = -1 if isinstance(sign, ast.USub) else 1
                return [_added([(factor, each)]) for each in self._values(inner)]
            case ast.BinOp(left=left, op=operator, right=right):
                return _combined(operator, self._values(left), self._values(right))
            case ast.Call(func=ast.Name(id=name), args=[_, *_] as arguments):
                return self._call(name, arguments)
        raise _NotASumError

    def _call(self, name: str, arguments: list[ast.expr]) -> list[_Sum]:
        if name in _PASSED_THROUGH:
            return self._values(arguments[0])
        if name == "IF":  # One branch is usually an empty text, for a student with no scores yet.
            return self._only_branch(arguments[1:])
        ranges = list(map(self._values, arguments))
        cells = [cell for cells in ranges for cell in cells]
        if name == "SUMPRODUCT":
            cells = ranges[0]
            for other in ranges[1:]:
                cells = _combined(ast.Mult(), cells, other)
        if name in ("SUM", "SUMPRODUCT", "AVERAGE"):
            factor = 1 / sum(map(bool, cells)) if name == "AVERAGE" else 1
            return [_added((factor, cell) for cell in cells)]
        if name in ("COUNT", "COUNTA", "COLUMNS"):
            return [{None: sum(map(bool, cells))}]
        if name in ("SMALL", "LARGE") and len(ranges) == 2:
            return [_ranked(ranges[0], int(_number(k)), name == "LARGE") for k in ranges[1]]
        if name in ("MIN", "MAX"):
            varying = [cell for cell in cells if set(cell) - {None}]
            # Beside one sum, a constant is a cap or a floor that few students reach.
            return varying if len(varying) == 1 else [_ranked(cells, 1, name == "MAX")]
        raise _NotASumError

    def _only_branch(self, branches: list[ast.expr]) -> list[_Sum]:
        found = [
            self._values(each)
            for each in branches
            if not isinstance(each, ast.Constant)
            and not (isinstance(each, ast.Name) and self._ranges[int(each.id[1:])] is None)
        ]
        if len(found) != 1:
            raise _NotASumError
        return found[0]


def _added(terms: Iterable[tuple[float, _Sum]]) -> _Sum:
    total: _Sum = {}
    for times, term in terms:
        for key, factor in term.items():
            total[key] = total.get(key, 0.0) + times * factor
    return total


def _number(value: _Sum) -> float:
    if set(value) - {None}:
        raise _NotASumError
    return value.get(None, 0.0)


def _combined(operator: ast.operator, left: list[_Sum], right: list[_Sum]) -> list[_Sum]:
    """Apply an operator cell by cell. A single value goes with every cell of a range."""

    def one(a: _Sum, b: _Sum) -> _Sum:
        match operator:
            case ast.Add() | ast.Sub():
                return _added([(1, a), (1 if isinstance(operator, ast.Add) else -1, b)])
            case ast.Mult():
                return _added([(_number(a), b) if set(b) - {None} else (_number(b), a)])
            case ast.Div():
                return _added([(1 / _number(b), a)])
        raise _NotASumError

    size = max(len(left), len(right))
    both = (each * size if len(each) == 1 else each for each in (left, right))
    return [one(a, b) for a, b in zip(*both, strict=True)]


def _ranked(cells: list[_Sum], rank: int, from_top: bool) -> _Sum:
    columns = tuple(at for cell in cells for at in cell if isinstance(at, int))
    if len(columns) != len(cells) or any(list(cell.values()) != [1] for cell in cells):
        raise _NotASumError
    return {_Ranked(columns, len(columns) - rank if from_top else rank - 1): 1.0}


def _as_recipe(total: _Sum) -> Recipe:
    """Turn the likes of a sum less its minimum, or the three largest, into drops."""
    factors = {key: factor for key, factor in total.items() if isinstance(key, int)}
    drops = {}
    for columns in {key.columns for key in total if isinstance(key, _Ranked)}:
        [shared] = {round(factors.get(at, 0.0), 12) for at in columns}
        by_rank = [shared + total.get(_Ranked(columns, k), 0.0) for k in range(len(columns))]
        kept = [each for each in by_rank if abs(each) > 1e-9]
        if not kept or any(abs(each - kept[0]) > 1e-9 for each in by_rank[-len(kept) :]):
            raise _NotASumError
        factors |= dict.fromkeys(columns, kept[0])
        drops[columns] = len(columns) - len(kept)
    factors = {at: factor for at, factor in factors.items() if abs(factor) > 1e-12}
    return Recipe(factors, drops, total.get(None, 0.0))
