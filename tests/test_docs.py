"""The manual's examples work as they are printed.

`sh` and `python` blocks are run. `bash` blocks need data sets, weights, a cluster or hours, so
their commands are only parsed. A `text` block is a synopsis.
"""

import functools
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import tyro
from conftest import ROOT

import unshade
from unshade.cli.main import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The shell expands each line, and only Unshade's own are handed on.
SHELL = """set -eu
unshade() { printf '%s\\t' "$@"; echo; }
accelerate() { shift 3; unshade "$@"; }
make() { :; }; pip() { :; }; python() { :; }
"""


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [(language, block) for language, block in found if language in languages]


def pages_with(*languages):
    pages = [page for page in PAGES if blocks(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def commands(script):
    lines = subprocess.check_output(["bash", "-c", SHELL + script], text=True).splitlines()
    return [line.split("\t")[:-1] for line in lines]


@pages_with("sh", "python")
def test_the_examples_run(page, tmp_path, monkeypatch, request, own_precision):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for language, block in blocks(page, "sh", "python"):
        if language == "python":
            exec(block, {})
            continue
        for command in commands(block):
            if command[0] == "synth":
                request.getfixturevalue("renderer")
            if command[0] != "studio":  # it serves until it is stopped; see test_studio_page.py
                assert main(command) == 0, command
    assert list(Path("out").iterdir())


@pages_with("bash")
def test_the_long_commands_parse(page, monkeypatch):
    class Parsed(BaseException):
        pass

    def cli(command, real=tyro.cli, **options):
        @functools.wraps(command)
        def stop(*_, **__):
            raise Parsed

        return real(stop, **options)

    monkeypatch.setattr(tyro, "cli", cli)
    for command in commands("".join(block for _, block in blocks(page, "bash"))):
        with pytest.raises(Parsed):
            main(command)


@pages_with("json")
def test_the_recipes_load(page, tmp_path, example):
    for _, block in blocks(page, "json"):
        for name in re.findall(r'"(\w+\.(?:png|jpg))"', block):
            shutil.copy(example, tmp_path / name)
        (tmp_path / "recipe.json").write_text(block)
        assert unshade.Recipe.load(tmp_path / "recipe.json").steps


def test_every_block_says_how_it_is_checked():
    assert [page.name for page in PAGES if blocks(page, "")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor
