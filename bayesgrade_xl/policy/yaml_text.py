"""Finds and replaces the parts of a YAML text, for `editing`, which checks the results.

ruamel.yaml says where each value stands and spells each new one, and only that part of the text is
replaced. Loading and dumping the whole file would re-indent it, and would lose the comments that
follow a removed key. Every line of the text must end with a plain newline.
"""

import io
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Literal

from ruamel.yaml import YAML, events
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from bayesgrade_xl.policy.source import RETYPED_CHARACTERS, KeyPath

COMMENT_COLUMN = 29
FAILURES = (YAMLError, KeyError)
"""What is raised if the text cannot be parsed, or a key is only there through an alias."""
_WIDTH = 96
_NEVER_FOLD = 10**6
_ESCAPES = str.maketrans({each: f"\\u{ord(each):04x}" for each in RETYPED_CHARACTERS})
_NO_SYMBOLS = re.compile(r"[\w. -]*[+%]?")
_COLON = re.compile(r"\s*:")
_COMMA = re.compile(r"\s*, *")

Comment = tuple[KeyPath, Literal["above", "beside", "below"], Sequence[str]]


@dataclass(frozen=True)
class Commented:
    """A value of a new policy, which gets a line of its own, and the comments around it."""

    value: object
    beside: str = ""
    above: Sequence[str] = ()
    """Paragraphs. An empty one is a blank line."""
    below: Sequence[str] = ()


def document(values: Mapping[str, object]) -> str:
    """Return nested maps and lists as YAML, with the comments of those that are `Commented`."""
    return commented(_block(values, 0), list(_comments_in(values, ())))


def inline(value: object) -> str:
    """Return a value as YAML on one line."""
    if isinstance(value, Mapping | list | tuple):
        return _dumped(_styled(value, flow=True)).strip()
    # Dumped as a list's entry, a name gets the quotes that it needs between brackets too.
    return inline([value])[1:-1]


def entries_of(values: object) -> dict[Any, Any]:
    """Return a map's entries by key, a list's by index, and none for a single value."""
    if isinstance(values, list | tuple):
        return dict(enumerate(values))
    return dict(values) if isinstance(values, Mapping) else {}


def _styled(value: object, flow: bool | None = None) -> Any:
    """Tell ruamel.yaml how a value should look. By default, a short map or list takes one line."""
    if isinstance(value, Commented):
        return _styled(value.value)
    if isinstance(value, str):
        # Quotes are seldom needed around "HW *", but they keep it safe when it is edited by hand.
        return value if _NO_SYMBOLS.fullmatch(value) else DoubleQuotedScalarString(value)
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(f"{value:.10g}")
    if not isinstance(value, Mapping | list | tuple):
        return value
    if flow is None:
        flow = _fits_a_line(value)
    entries = {_styled(key): _styled(each, flow or None) for key, each in entries_of(value).items()}
    styled = CommentedMap(entries) if isinstance(value, Mapping) else CommentedSeq(entries.values())
    if flow:
        styled.fa.set_flow_style()
    return styled


def _fits_a_line(value: object) -> bool:
    return not _has_comments(value) and len(str(value)) <= _WIDTH


def _has_comments(value: object) -> bool:
    return isinstance(value, Commented) or any(map(_has_comments, entries_of(value).values()))


def _dumped(styled: object) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = _NEVER_FOLD
    yaml.dump(styled, text)
    # The reader would take these for a word processor's doing. They stand only in double quotes.
    return textwrap.dedent(text.getvalue()).translate(_ESCAPES)


@dataclass
class _Node:
    """Where a value stands, as positions in the text."""

    start: int
    end: int
    event: events.Event
    entries: dict[str | int, "_Node"] = field(default_factory=dict)
    head: int = 0
    """The start of its key, or of its dash."""
    head_end: int = 0
    """The end of the colon or the dash."""

    @property
    def is_flow(self) -> bool:
        """Whether it is a map or a list in brackets."""
        return isinstance(self.event, events.CollectionStartEvent) and bool(self.event.flow_style)

    def takes(self, key: str | int) -> bool:
        """Say whether it is a list for an index, or a map for a name."""
        kind = events.SequenceStartEvent if isinstance(key, int) else events.MappingStartEvent
        return isinstance(self.event, kind)


def _root(text: str) -> _Node | None:
    stream = YAML(typ="base", pure=True).parse(text)
    first = next((each for each in stream if isinstance(each, events.NodeEvent)), None)
    root = first and _node(first, stream, text)
    return root if root and root.start < root.end else None


def _node(event: events.Event, stream: Iterator[events.Event], text: str) -> _Node:
    start = event.start_mark.index
    node = _Node(start, start + len(text[start : event.end_mark.index].rstrip()), event)
    if not isinstance(event, events.CollectionStartEvent):
        return node
    while not isinstance(inner := next(stream), events.CollectionEndEvent):
        key = entry = _node(inner, stream, text)
        if isinstance(event, events.MappingStartEvent):
            entry = _node(next(stream), stream, text)
            entry.head, entry.head_end = key.start, _after(_COLON, text, key.end)
            if entry.start == entry.end:
                entry.start = entry.end = entry.head_end
            node.entries[getattr(inner, "value", "").strip()] = entry
        else:
            dash = text.rfind("-", 0, entry.start)
            entry.head, entry.head_end = (entry.start,) * 2 if node.is_flow else (dash, dash + 1)
            node.entries[len(node.entries)] = entry
        node.end = entry.end
    if node.is_flow:
        node.end = inner.end_mark.index
    return node


def rewritten(text: str, keys: KeyPath, wanted: object, removes: bool) -> str:
    """Follow the keys as far as they are written, and write what is wanted from there on."""
    if (node := _root(text)) is None:
        return text + _block(wanted, 0)
    parent, value = node, wanted
    for depth, key in enumerate(keys, start=1):
        entries = entries_of(value)
        if isinstance(node.event, events.AliasEvent) and isinstance(key, str) and not removes:
            # A map that is another's alias goes on sharing the keys that are not changed.
            merging = f"{text[: node.start]}{{<<: {text[node.start : node.end]}}}{text[node.end :]}"
            return rewritten(merging, keys, wanted, removes)
        if not node.takes(key):
            break
        if key not in node.entries:
            return _added(text, node, key, entries[key]) if key in entries else text
        if removes and depth == len(keys):
            if node.is_flow or len(node.entries) > 1 or node is parent:
                return _removed(text, node, node.entries[key])
            break
        parent, node, value = node, node.entries[key], entries[key]
    return _replaced(text, parent, node, value)


def _added(text: str, parent: _Node, key: str | int, value: object) -> str:
    entry = [value] if isinstance(key, int) else {key: value}
    in_brackets = inline(value) if isinstance(key, int) else inline(entry)[1:-1]
    if not parent.entries:
        return text[: parent.end - 1] + in_brackets + text[parent.end - 1 :]
    last = [*parent.entries.values()][-1]
    if parent.is_flow:
        gap = " " if last.start == last.end else ""
        return f"{text[: last.end]}{gap}, {in_brackets}{text[last.end :]}"
    at = _line_end(text, last.end) + 1
    return text[:at] + _block(entry, _column(text, last.head)) + text[at:]


def _replaced(text: str, parent: _Node, old: _Node, value: object) -> str:
    start, end = old.start, old.end
    is_on_one_line = parent.is_flow or not entries_of(value) or _fits_a_line(value)
    if not parent.is_flow and start > (line_end := _line_end(text, old.head_end)):
        # The old value's lines go, and the comment beside its key stays.
        text = text[:line_end] + text[_line_end(text, end) :]
        start = end = old.head_end
        is_on_one_line = not entries_of(value)
    if is_on_one_line:
        return text[:start] + " " * (start == end) + inline(value) + text[end:]
    at = _line_end(text, end) + 1
    block = _block(value, _column(text, old.head) + 2)
    return text[: old.head_end] + text[end:at] + block + text[at:]


def _removed(text: str, parent: _Node, entry: _Node) -> str:
    before, after = text[: entry.head], text[_after(_COMMA, text, entry.end) :]
    line_start = before.rfind("\n") + 1
    rest_of_line, _, later_lines = after.partition("\n")
    is_line_over = not rest_of_line.partition("#")[0].strip()
    if is_line_over and not before[line_start:].strip():
        return before[:line_start] + later_lines
    if not parent.is_flow:
        return before.rstrip() + "\n" + later_lines
    return before.rstrip(", ") + after if after.lstrip(" ")[0] in "]}" else before + after


def _block(value: object, indent: int) -> str:
    return textwrap.indent(_dumped(_styled(value, flow=False)), " " * indent)


def _comments_in(values: object, keys: KeyPath) -> Iterator[Comment]:
    """Yield the comments of a new policy, in the order in which they will stand."""
    for key, value in entries_of(values).items():
        own = (*keys, key.strip() if isinstance(key, str) else key)
        noted = value if isinstance(value, Commented) else Commented(value)
        yield own, "above", noted.above
        yield own, "beside", [noted.beside] if noted.beside else []
        yield from _comments_in(noted.value, own)
        yield own, "below", noted.below


def commented(text: str, comments: Sequence[Comment]) -> str:
    """Return the text with the comments, which must be in the order in which they will stand."""
    root = _root(text)
    assert root is not None
    value_ends, edited = list(_ends(root)), text
    # The last comment goes in first, so that the positions before it still hold.
    for keys, side, paragraphs in reversed([each for each in comments if each[2]]):
        node = reduce(lambda parent, key: parent.entries[key], keys, root)
        start = node.head - _column(text, node.head)
        if side == "beside":
            end = _line_end(text, node.head)
            # A # inside a quoted value starts no comment, so the search begins after the values.
            at = max(each for each in (node.head, *value_ends) if each <= end)
            line = text[start:at] + text[at:end].partition(" #")[0].rstrip()
            comment = _printable(paragraphs[0])
            new = f"{line + ' ':{COMMENT_COLUMN - 1}} # {comment}" if comment else line
        else:
            mark = " " * (node.head - start) + "# "
            wrapper = textwrap.TextWrapper(_WIDTH, initial_indent=mark, subsequent_indent=mark)
            new = "".join(wrapper.fill(_printable(each)) + "\n" for each in paragraphs)
            start = end = start if side == "above" else _line_end(text, node.end) + 1
        edited = edited[:start] + new + edited[end:]
    return edited


def _ends(node: _Node) -> Iterator[int]:
    for entry in node.entries.values():
        yield from (entry.head_end, entry.end, *_ends(entry))


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _line_end(text: str, position: int) -> int:
    return text.index("\n", position)


def _column(text: str, position: int) -> int:
    return position - text.rfind("\n", 0, position) - 1
