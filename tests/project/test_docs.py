"""The manual says what the code does."""

import re
import shlex
from pathlib import Path

import click
import pytest

from trilume import core
from trilume.app.cli.main import trilume

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_api_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs/api.md").read_text("utf-8"), {}
    for example in re.finditer(r"```python\n(.*?)```", page, re.DOTALL):
        # Padded, so that a failure gives the line in the page.
        exec(compile("\n" * page.count("\n", 0, example.start(1)) + example[1], ROOT / "docs/api.md", "exec"), names)
    assert (tmp_path / "report/report.json").exists()


def test_every_public_name_exists():
    assert [name for name in core.__all__ if not hasattr(core, name)] == []


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)", page.read_text("utf-8")):
        file, _, anchor = target.partition("#")
        linked = page.parent / (file or page.name)
        assert linked.exists() and (not anchor or anchor in anchors(linked)), target


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_named_exist(page):
    named = re.findall(r"`((?:app|assets|benchmarks|calibration|core|scripts|tests)/[\w/.]+)", page.read_text("utf-8"))
    assert [path for path in named if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_options_shown_exist(page):
    for line in re.findall(r"(?:^ *|`)trilume ([a-z][^`\n#]*)", page.read_text("utf-8"), re.MULTILINE):
        command, words = trilume, shlex.split(line.rstrip("\\"))
        while isinstance(command, click.Group) and words and re.fullmatch("[a-z][a-z-]*", words[0]):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        known = {"--help", *(name for option in command.params for name in option.opts + option.secondary_opts)}
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", line)) <= known, line
