"""Writes a policy, and edits one without disturbing its comments or its layout.

A value is named by the keys that lead to it, as in `Place.key`. Every result is read again, to
prove that it means what was asked. An adjustments file can be edited in the same way.
"""

import difflib
from collections.abc import Callable, Mapping
from contextlib import suppress

from bayesgrade_xl.errors import PolicyError
from bayesgrade_xl.policy import yaml_text
from bayesgrade_xl.policy.source import KeyPath, Source, plain_line, read_yaml
from bayesgrade_xl.policy.yaml_text import Commented, entries_of, inline

__all__ = ["Commented", "inline", "new_policy", "with_comment", "with_value", "without"]

_REMOVED = object()


def new_policy(values: Mapping[str, object]) -> str:
    """Return the YAML of nested maps and lists, in which any value may be `Commented`."""
    return _proved(lambda: yaml_text.document(values), values, Source(None, "", {}), ())


def with_value(text: str, keys: KeyPath, value: object) -> str:
    """Return the YAML with a value set, like `with_value(text, ("late", 0, "per_day"), "5%")`.

    Keys that lead to it are added if need be, and the index after a list's last adds an entry.
    The only comments that go are those inside a map or a list that is replaced.
    """
    return _edited(text, keys, value)


def without(text: str, keys: KeyPath) -> str:
    """Return the YAML without a key or an entry, and without the comments beside or inside it."""
    return _edited(text, keys, _REMOVED)


def with_comment(text: str, keys: KeyPath, beside: str) -> str:
    """Return the YAML with this comment on a key's line, in place of any other. It may be empty."""
    values, source = read_yaml(text, None)
    keys = _as_written(values, keys)
    if keys not in source.lines:
        raise PolicyError.at(source.place(*keys), f"Has no '{_dotted(keys)}' to comment on.")
    comments: list[yaml_text.Comment] = [(keys, "beside", [beside])]
    return _proved(lambda: yaml_text.commented(_plain(text), comments), values, source, keys)


def _edited(text: str, keys: KeyPath, value: object) -> str:
    values, source = read_yaml(text, None)
    keys, removes = _as_written(values, keys), value is _REMOVED
    if removes and not _holds(values, keys):
        return text
    wanted = _changed(values, keys, value)
    return _proved(
        lambda: yaml_text.rewritten(_plain(text), keys, wanted, removes), wanted, source, keys
    )


def _proved(edit: Callable[[], str], wanted: object, source: Source, keys: KeyPath) -> str:
    """Make an edit, and return its result only if that reads as the wanted values."""
    with suppress(PolicyError, *yaml_text.FAILURES):
        text = _as_typed(edit(), source.text)
        if (read_yaml(text, None)[0] or None) == (_as_read(wanted) or None):
            return text
    raise PolicyError.at(
        source.place(*keys),
        f"'{_dotted(keys)}' cannot be written without changing something else.",
        "Write out what the policy shares through & and *, or type the change in yourself.",
    )


def _dotted(keys: KeyPath) -> str:
    return ".".join(map(str, keys))


def _holds(values: object, keys: KeyPath) -> bool:
    entries = entries_of(values)
    return not keys or (keys[0] in entries and _holds(entries[keys[0]], keys[1:]))


def _as_written(values: object, keys: KeyPath) -> KeyPath:
    """Leave out the index 0 wherever a single entry is written in place of a list of one."""
    if not keys:
        return ()
    if keys[0] == 0 and isinstance(values, str | dict):
        return _as_written(values, keys[1:])
    return (keys[0], *_as_written(entries_of(values).get(keys[0]), keys[1:]))


def _changed(values: object, keys: KeyPath, value: object) -> object:
    """Return a copy of nested values, with one of them set or removed."""
    if not keys:
        return value
    is_index = isinstance(keys[0], int)
    entries = entries_of([values] if is_index and isinstance(values, str | dict) else values)
    entries[keys[0]] = _changed(entries.get(keys[0]), keys[1:], value)
    entries = {key: each for key, each in entries.items() if each is not _REMOVED}
    return list(entries.values()) if is_index else entries


def _as_read(value: object) -> object:
    """Return a value as `read_yaml` must find it, which is as text."""
    if isinstance(value, Commented):
        return _as_read(value.value)
    if isinstance(value, Mapping):
        return {key.strip(): _as_read(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_read, value))
    if isinstance(value, str):
        return value.strip()
    return None if value is None else inline(value)


def _plain(text: str) -> str:
    return "".join(f"{plain_line(line)}\n" for line in text.splitlines())


def _as_typed(edited: str, typed: str) -> str:
    """Give back the tabs, curly quotes and line endings that were made plain for the parser."""
    typed_lines, edited_lines = typed.splitlines(), edited.splitlines()
    indents = {_indent(plain_line(line)): _indent(line) for line in typed_lines if line.strip()}
    lines = [
        indents.get(_indent(line), _indent(line)) + line.lstrip() if line[:1] == " " else line
        for line in edited_lines
    ]
    matcher = difflib.SequenceMatcher(None, _plain(typed).splitlines(), edited_lines, False)
    for old, new, size in matcher.get_matching_blocks():
        lines[new : new + size] = typed_lines[old : old + size]
    newline = "\r\n" if "\r\n" in typed else "\n"
    return "".join(line + newline for line in lines)


def _indent(line: str) -> str:
    return line.removesuffix(line.lstrip())
