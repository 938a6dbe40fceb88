"""The JSON Schema of a policy, for editors.

We read every value as text, in any case, but an editor's parser makes numbers, booleans and
nulls of them first. So pydantic's schema is widened until it accepts all that we do.
"""

import re
from typing import Any

from bayesgrade_xl.policy.growth import MONTHS_IN
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.policy.values import SWITCHES

Schema = dict[str, Any]

_NUMBER_AS_TEXT = {"type": "string", "pattern": "^[^A-DF-Za-df-z]+$"}
_NOTES = ("description", "default")


def policy_schema() -> Schema:
    """Return the schema, in draft 7, which the most editors know."""
    schema = Policy.model_json_schema(ref_template="#/definitions/{model}")
    sections = schema.pop("$defs")
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "bayesgrade policy",
        **_widened(schema),
        "definitions": {name: _widened(section) for name, section in sections.items()},
    }


def _widened(schema: Schema, may_be_empty: bool = False) -> Schema:
    notes = {key: schema[key] for key in _NOTES if schema.get(key) is not None}
    bare = {key: schema[key] for key in schema if key not in (*_NOTES, "title")}
    choices = _choices({"anyOf": [bare, {"type": "null"}]} if may_be_empty else bare)
    is_single = len(choices) == 1 and "$ref" not in choices[0]
    return notes | (choices[0] if is_single else {"anyOf": choices})


def _choices(schema: Schema) -> list[Schema]:
    """Return the forms in which an editor may see a value."""
    kind = schema.get("type")
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        choices = [choice for each in branches for choice in _choices(each)]
        return [choice for at, choice in enumerate(choices) if choice not in choices[:at]]
    if words := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        plurals = [f"{word}s" for word in words if word in MONTHS_IN]
        return [{"enum": words}, _in_any_case([*words, *plurals])]
    if "properties" in schema:
        return [_section(schema)]
    if kind == "object":
        values = schema.get("additionalProperties", True)
        return [{"type": kind, "additionalProperties": values is True or _widened(values)}]
    if "prefixItems" in schema:
        places = [_widened(each) for each in schema["prefixItems"]]
        return [{"type": kind, "items": places, "minItems": len(places), "maxItems": len(places)}]
    if kind == "array":
        entry = schema.get("items", {})
        return [{"type": kind, "items": _widened(entry)}, *_choices(entry)]  # one, or a list
    if kind == "boolean":
        return [schema, _in_any_case(list(SWITCHES))]
    if kind in ("integer", "number"):
        return [schema, _NUMBER_AS_TEXT]
    if kind == "string" and "pattern" in schema:
        return [_NUMBER_AS_TEXT]
    if kind == "string" or isinstance(kind, list):
        return [{"type": ["string", "number", "boolean"]}]  # 101 and No are names too
    return [schema]


def _section(schema: Schema) -> Schema:
    """A key may be left without a value, and so may a section that needs no key."""
    required, keys = schema.get("required", []), schema["properties"]
    properties = {key: _widened(value, key not in required) for key, value in keys.items()}
    kinds = "object" if required else ["object", "null"]
    return schema | {"type": kinds, "properties": properties, "patternProperties": {"^<<$": {}}}


def _in_any_case(words: list[str]) -> Schema:
    # JSON Schema's patterns have no flag for this.
    spelt = (
        re.sub("[a-z]", lambda found: f"[{found[0]}{found[0].upper()}]", word).replace(" ", r"\s+")
        for word in words
    )
    return {"type": "string", "pattern": rf"^\s*({'|'.join(spelt)})\s*$"}
