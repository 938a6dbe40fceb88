"""No text outside `cli/` assumes a terminal."""

import ast
import re

import pytest

from bayesgrade_xl.cli import main
from tests.conftest import ROOT

PACKAGE = ROOT / "bayesgrade_xl"
AN_OPTION_OR_COMMAND = re.compile(
    rf"(?<![\w(<!-])(--[a-z][a-z-]+|-[op])(?![\w:-])|\bbayesgrade ({'|'.join(main.commands)})\b"
)
# A drafted policy's comments and the policy's reference may name commands.
EXEMPT = ("cli/", "draft/policy_text.py", "policy/reference.py")
# These hold some of the same text, in which a command is shown as code in backticks.
MAY_SHOW_CODE = ("draft/drafting.py", "policy/model.py")


def test_no_string_outside_the_command_names_an_option_or_a_command():
    found = [
        f"{name}:{node.lineno}: {match[0]}"
        for path in sorted(PACKAGE.rglob("*.py"))
        if not (name := path.relative_to(PACKAGE).as_posix()).startswith(EXEMPT)
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for match in AN_OPTION_OR_COMMAND.finditer(node.value)
        if not (name.startswith(MAY_SHOW_CODE) and node.value[: match.start()].endswith("`"))
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        ("Give --no-policy.", True),
        ("Choose another with -o.", True),
        ("Use 'bayesgrade growth'.", True),
        ("Was not written by bayesgrade, and a co-op is -1.", False),
        ("color: var(--ink); --ink: red", False),
    ],
)
def test_the_search_tells_options_from_other_dashes(text, is_found):
    assert bool(AN_OPTION_OR_COMMAND.search(text)) is is_found
