"""Loads a policy, and checks what can be checked without a gradebook."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bayesgrade_xl.errors import PolicyError
from bayesgrade_xl.files import decode, read_bytes
from bayesgrade_xl.policy.contradictions import contradictions
from bayesgrade_xl.policy.messages import explain
from bayesgrade_xl.policy.model import Policy
from bayesgrade_xl.policy.source import Source, read_yaml

MOST_MEGABYTES = 1

_Model = TypeVar("_Model", bound=BaseModel)


def load_policy(path: str | Path) -> Policy:
    """Read a policy file, or raise PolicyError with every problem in it."""
    return parse_policy(read_text(Path(path)), Path(path))


def parse_policy(text: str, path: Path | None = None) -> Policy:
    """Read a policy from its YAML. `path` is used in messages and for relative paths."""
    value, source = read_yaml(text, path)
    policy = validate(Policy, value, source)
    policy._source = source
    if problems := contradictions(policy):
        raise PolicyError(problems)
    return policy


def read_text(path: Path) -> str:
    """Return the text of a policy or an adjustments file."""
    return decode(read_bytes(path, MOST_MEGABYTES, PolicyError), path, PolicyError).text


def validate(model: type[_Model], value: object, source: Source) -> _Model:
    """Check typed values against a model."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise PolicyError(explain(error, model, source)) from None
