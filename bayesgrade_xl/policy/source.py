"""Reads YAML as plain text values, and remembers the line of each.

This uses PyYAML, whose parser in C is faster than ruamel.yaml's and has plainer messages.
"""

import re
from pathlib import Path
from typing import NamedTuple

import yaml

from bayesgrade_xl.errors import Place, PolicyError, Problem
from bayesgrade_xl.names import fold

MOST_DEPTH = 20
MOST_VALUES = 100_000

KeyPath = tuple[str | int, ...]

# What word processors and web pages put in place of what was typed.
_PLAIN_SPACES = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})
_CURLY_QUOTED = re.compile(r"(?<![^\s\[{,])(?:[“„]([^“”\"\n]*)[”“]|‘([^‘\"\n]*)’)(?![^\s\]},:])")
RETYPED_CHARACTERS = "“”„‘’" + "".join(map(chr, _PLAIN_SPACES))
"""These are read as they stand only where they are written as escapes."""
_CUT_BY_COMMENT = re.compile(r" +#\d")
_NOTHING = ("", "~", "null")


class Source(NamedTuple):
    """Where a policy or an adjustments file came from."""

    path: Path | None
    text: str
    lines: dict[KeyPath, int]

    def place(self, *keys: str | int) -> Place:
        """Name the file and line of a value, or of the nearest key above it."""
        found = keys
        while found and found not in self.lines:
            found = found[:-1]
        return self.at_line(self.lines.get(found), keys)

    def at_line(self, line: int | None, keys: KeyPath = ()) -> Place:
        """Name the file, and one of its lines if that is known."""
        name = str(self.path or "policy")
        return Place(f"{name}, line {line}" if line else name, self.path, line=line, key=keys)


def read_yaml(text: str, path: Path | None) -> tuple[object, Source]:
    """Return nested dicts, lists and strings. An empty value is None."""
    source, text = Source(path, text, {}), plain_text(text)
    reader = _Reader(source, text)
    try:
        _refuse_deep_nesting(text, source)
        root = yaml.compose(text, yaml.CBaseLoader)
    except yaml.YAMLError as error:
        raise _syntax_error(error, text, source) from None
    value = None if root is None else reader.read(root, ())
    if reader.problems:
        raise PolicyError(reader.problems)
    return value, source


def plain_text(text: str) -> str:
    """Undo what a word processor, a web page or the tab key did, and end every line alike."""
    text = "".join(f"{line}\n" for line in text.splitlines())
    text = _CURLY_QUOTED.sub(lambda found: f'"{found[1] or found[2] or ""}"', text)
    return re.sub(r"(?m)^```.*", "", text.translate(_PLAIN_SPACES).expandtabs(4))


def _refuse_deep_nesting(text: str, source: Source) -> None:
    """Count the levels first, as the parser's C code would overflow its stack on a deep tree."""
    depth = 0
    for event in yaml.parse(text, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MOST_DEPTH:
            raise _too_deep(source)


def _too_deep(source: Source) -> PolicyError:
    problem = f"Is nested deeper than the limit of {MOST_DEPTH} levels."
    return PolicyError.at(source.place(), problem)


def _syntax_error(error: yaml.YAMLError, text: str, source: Source) -> PolicyError:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        problem = "Holds characters that are not text."
        return PolicyError.at(source.place(), problem, "Save it as plain text.")
    if "nesting depth" in str(error.problem):
        return _too_deep(source)
    lines = text.splitlines()
    unfinished = "block" not in (error.context or "")
    mark = error.context_mark if unfinished and error.context_mark else error.problem_mark
    number = min(mark.line, len(lines) - 1)
    line = lines[number].strip()
    if re.search(r"[:\[,-]\s*[*%>@&]", line):
        fix = 'Put quotes around a value that starts with a symbol, like "* Exam".'
    elif re.search(r"(?m)^ *\t", source.text):
        fix = "Some lines are indented with tabs. Indent them all with spaces."
    elif "\\" in line:
        fix = "Use single quotes around a value with a backslash."
    else:
        fix = (
            "Check the indentation, brackets and the space after each colon, here and on the "
            'line above. Put quotes around a name with a colon, like "Exam 1: Limits".'
        )
    problem = f"'{line[:80]}' is not valid YAML ({error.problem})."
    return PolicyError.at(source.at_line(number + 1), problem, fix)


class _Reader:
    def __init__(self, source: Source, text: str) -> None:
        self.source = source
        self.lines = text.split("\n")
        self.problems: list[Problem] = []
        self.values = 0

    def read(self, node: yaml.Node, keys: KeyPath) -> object:
        # Aliases repeat nodes, so a short file can still stand for a huge or endless tree.
        self.values += 1
        if self.values > MOST_VALUES:
            raise PolicyError.at(self.source.place(), f"Holds more than {MOST_VALUES:,} values.")
        if len(keys) > MOST_DEPTH:
            raise _too_deep(self.source)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, keys)
        if isinstance(node, yaml.SequenceNode):
            for index, entry in enumerate(node.value):
                self.source.lines[*keys, index] = entry.start_mark.line + 1
            return [self.read(entry, (*keys, index)) for index, entry in enumerate(node.value)]
        text: str = node.value.strip()
        if getattr(node, "style", None):
            return text
        rest = self.lines[node.end_mark.line][node.end_mark.column :]
        if text and _CUT_BY_COMMENT.match(rest):
            self._refuse(node, f"YAML cuts '{text}{rest}' at the #.", "Put quotes around the name.")
        return None if text in _NOTHING else text

    def _mapping(self, node: yaml.MappingNode, keys: KeyPath) -> dict[str, object]:
        values: dict[str, object] = {}
        merged: dict[str, object] = {}
        first_lines: dict[str, int] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                self._refuse(key_node, "A key must be a name, not a list.")
                continue
            key = key_node.value.strip()
            if fold(key) in first_lines:
                problem = f"'{key}' is repeated; it is also on line {first_lines[fold(key)]}."
                self._refuse(key_node, problem, "Keep one of them.")
                continue
            first_lines[fold(key)] = self.source.lines[*keys, key] = key_node.start_mark.line + 1
            if key == "<<" and not key_node.style and isinstance(value_node, yaml.MappingNode):
                shared = self.read(value_node, (*keys, key))
                merged = shared if isinstance(shared, dict) else {}
            else:
                values[key] = self.read(value_node, (*keys, key))
        return merged | values

    def _refuse(self, node: yaml.Node, problem: str, fix: str = "") -> None:
        self.problems.append(Problem(self.source.at_line(node.start_mark.line + 1), problem, fix))
