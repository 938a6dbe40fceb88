"""The manual's commands, policies and code are run, so that they cannot go stale."""

import re
import shlex
import shutil
import textwrap
from pathlib import Path

import click
import pytest

import bayesgrade_xl
from bayesgrade_xl.cli import main
from bayesgrade_xl.policy.adjustments import parse_adjustments
from tests.conftest import ROOT

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page):
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", text_of(page), re.DOTALL | re.MULTILINE)
    return [(language, textwrap.dedent(code)) for language, code in found]


def commands_in(code):
    lines = (line.removeprefix("$ ") for line in code.replace("\\\n", " ").splitlines())
    return [
        shlex.split(line.split(" > ")[0], comments=True)[1:]
        for line in lines
        if line.startswith("bayesgrade ")
    ]


def parse(words, command=main):
    while isinstance(command, click.Group):
        command, words = command.get_command(None, words[0]), words[1:]
    return command.make_parser(click.Context(command)).parse_args(words)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_what_a_page_shows_works(bayesgrade, page):
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy("examples/course/grades.csv", ".")
    if not any(
        words[0] == "init" and "-o" not in words
        for kind, code in blocks(page)
        if kind == "sh"
        for words in commands_in(code)
    ):
        shutil.copy("examples/course/policy.yaml", ".")
    names = {}
    for language, code in blocks(page):
        if language == "yaml" and code.startswith("# adjustments.yaml"):
            assert parse_adjustments(code).entries
            Path("adjustments.yaml").write_text(code, encoding="utf-8")
        elif language == "yaml":
            assert bayesgrade_xl.parse_policy(code).model_fields_set
        elif language == "python":
            exec(code, names)
        for words in commands_in(code):
            if language == "sh":
                run = bayesgrade(*words)
                assert run.exit_code == 0, run.output
            else:
                assert parse(words)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text_of(page))
    assert [link for link in links if not (PAGES[page].parent / link).exists()] == []


def test_the_manual_covers_every_page_command_and_public_name():
    manual = "\n".join(map(text_of, PAGES))
    assert [page for page in list(PAGES)[1:] if f"docs/{page}" not in text_of("README.md")] == []
    assert [name for name in main.commands if f"bayesgrade {name}" not in manual] == []
    assert [name for name in bayesgrade_xl.__all__ if f"`{name}" not in text_of("api.md")] == []


def test_ci_runs_the_readmes_test_command():
    command = next(line for line in text_of("README.md").splitlines() if "bin/pytest" in line)
    assert command in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
