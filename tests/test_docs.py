"""The manual names everything that a user can type, and its links lead somewhere."""

import re
import shlex
from dataclasses import fields, is_dataclass
from itertools import takewhile
from pathlib import Path

import click
import pytest

import orbseek
from orbseek.cli import app
from orbseek.config import load
from orbseek.config.parse import SECTIONS
from tests.corpus import ROOT

PAGES = sorted((ROOT / "docs").glob("*.md"))
MANUAL = "\n".join(page.read_text() for page in PAGES)


def keys(settings):
    for setting in fields(settings):
        yield setting.name
        if is_dataclass(setting.metadata["each"]):
            yield from keys(setting.metadata["each"])


def missing(names, text):
    """Those that the text lacks as whole names: `--max-pages` does not document `--max`."""
    return sorted(set(names) - set(re.findall(r"[\w-]+", text)))


def code_in(text):
    return "\n".join(re.findall(r"(?s)```.*?```|`[^`]+`", text))


def test_every_command_and_option_is_documented():
    commands = (ROOT / "docs" / "commands.md").read_text()
    assert missing(app.commands, " ".join(re.findall(r"`orbseek [\w-]+", commands))) == []
    options = [
        option.opts[0]
        for command in app.commands.values()
        for option in command.params
        if isinstance(option, click.Option)
    ]
    assert missing(options, code_in(MANUAL)) == []


def test_every_config_key_is_documented():
    named = [key for section in SECTIONS.values() for key in keys(section)]
    assert missing(named, code_in(MANUAL)) == []


def test_every_python_name_is_documented_and_there():
    assert missing(dir(orbseek), code_in((ROOT / "docs" / "python.md").read_text())) == []
    assert all(getattr(orbseek, name) for name in dir(orbseek))


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, fragment in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if fragment:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert fragment in [
                re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
            ]


@pytest.mark.parametrize("example", re.findall(r"(?s)```toml\n(.*?)```", MANUAL))
def test_every_toml_example_loads(example):
    Path("orbseek.toml").write_text(example)
    load()


def test_every_example_command_parses():
    scripts = "".join(re.findall(r"(?s)```sh\n(.*?)```", MANUAL)).replace("\\\n", " ")
    lines = re.findall(r"(?m)^orbseek .*", scripts)
    assert len(lines) > 50
    for line in lines:
        words = shlex.split(line, comments=True)
        _, name, *arguments = takewhile(lambda word: word not in ("|", "<", ">", "&&"), words)
        app.commands[name].make_context(line, arguments)


def test_every_page_is_in_the_index():
    index = (ROOT / "docs" / "index.md").read_text()
    assert [page.name for page in PAGES if f"({page.name})" not in index] == ["index.md"]
