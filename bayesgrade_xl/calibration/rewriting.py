"""Changes numbers in a policy's text, and leaves its comments and layout as they are."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from bayesgrade_xl.calibration.fitting import Calibration
from bayesgrade_xl.errors import PolicyError
from bayesgrade_xl.policy import parse_policy

Keys = tuple[str, ...]
# The oddities that the policy reader forgives, replaced one for one so that positions hold.
_SAME_LENGTH = str.maketrans("\t\u00a0\u202f\u200b\ufeff“”„", '     """')


class _Node(NamedTuple):
    start: int
    end: int
    is_flow: bool = False
    keys: "dict[str, tuple[_Node, _Node]] | None" = None
    """The key and the value of each entry, if it is a map."""
    text: str = ""


def calibrated_policy(calibration: Calibration) -> str:
    """Return the policy's text with the fitted prior and sigmas in it."""
    policy = calibration.policy
    changes: dict[Keys, float] = {}
    for prior in calibration.priors:
        home = ("categories", prior.category) if prior.category else ()
        changes[*home, "prior", "mean"] = prior.written.mean
        changes[*home, "prior", "sd"] = prior.written.sd
    for each in calibration.sigmas:
        if each.is_measured:
            home = ("categories", each.category) if policy.categories else ()
            changes[*home, "sigma"] = each.written

    text = policy.source.text
    wanted = policy.model_dump()
    try:
        for keys, value in changes.items():
            text = with_value(text, keys, f"{value:g}")
            wanted = _with_entry(wanted, keys, value)
        is_right = parse_policy(text).model_dump() == wanted
    except (yaml.YAMLError, PolicyError):
        is_right = False
    if not is_right:
        values = "; ".join(f"{'.'.join(keys)}: {value:g}" for keys, value in changes.items())
        raise PolicyError.at(
            policy.source.name,
            "The fitted values cannot be written into it without changing something else.",
            f"Write out what it shares through & and *, or type them in yourself: {values}.",
        )
    return text


def with_value(text: str, keys: Keys, value: str) -> str:
    """Return YAML with the value at `keys` replaced, or added if there is none."""
    newline = "\r\n" if "\r\n" in text else "\n"
    events = yaml.parse(text.translate(_SAME_LENGTH), yaml.BaseLoader)
    first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
    node = None if first is None else _read(first, events)
    if node is None or node.keys is None:
        lead = text + newline * (text[-1:] not in ("", "\n"))
        return f"{lead}{keys[0]}: {_nested(keys[1:], value)}{newline}"
    while keys and node.keys and keys[0] in node.keys:
        node, keys = node.keys[keys[0]][1], keys[1:]
    if node.keys is None:
        old, new = text[node.start : node.end], _nested(keys, value)
        if keys and old.startswith("*"):
            new = f"{{<<: {old}, {new[1:]}"
        return text[: node.start] + " " * (text[node.start - 1] == ":") + new + text[node.end :]

    entry = f"{keys[0]}: {_nested(keys[1:], value)}"
    if node.is_flow:
        at = max((last.end for _, last in node.keys.values()), default=node.end - 1)
        return text[:at] + ", " * bool(node.keys) + entry + text[at:]
    # In a block it goes after the first one-line entry, clear of the comments on the others.
    entries = list(node.keys.values())
    key = entries[0][0]
    line = text.rfind("\n", 0, key.start) + 1
    indent, ending = text[line : key.start], text.find("\n", key.start) + 1
    if ending and entries[0][1].end < ending:
        line = ending
    return text[:line] + indent + entry + newline + text[line:]


def _read(event: yaml.Event, events: Iterator[yaml.Event]) -> _Node:
    assert event.start_mark and event.end_mark
    start = event.start_mark.index
    if not isinstance(event, yaml.CollectionStartEvent):
        return _Node(start, event.end_mark.index, text=getattr(event, "value", "").strip())
    inside = []
    while not isinstance(last := next(events), yaml.CollectionEndEvent):
        inside.append(_read(last, events))
    assert last.end_mark
    pairs = zip(inside[::2], inside[1::2], strict=False)
    keys = {key.text: (key, value) for key, value in pairs}
    is_map = isinstance(event, yaml.MappingStartEvent)
    return _Node(start, last.end_mark.index, bool(event.flow_style), keys if is_map else None)


def _nested(keys: Keys, value: str) -> str:
    return f"{{{keys[0]}: {_nested(keys[1:], value)}}}" if keys else value


def _with_entry(tree: Mapping[str, Any], keys: Keys, value: float) -> dict[str, Any]:
    below = _with_entry(tree.get(keys[0]) or {}, keys[1:], value) if keys[1:] else value
    return {**tree, keys[0]: below}
