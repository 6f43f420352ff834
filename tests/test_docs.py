"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE = ROOT / "src"


def pages_with(fence):
    return [pytest.param(page, id=page.name) for page in PAGES if f"```{fence}\n" in page.read_text("utf-8")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, scratch):
    namespace = {}
    for block in blocks(page, "python"):
        exec(block, namespace)
    assert len(namespace) > 1


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands_run_and_print_what_is_shown(page, scratch, command):
    for block in blocks(page, "console"):
        for session in block.split("$ atypicality ")[1:]:
            arguments, _, shown = session.replace("\\\n", " ").partition("\n")
            done = command(*shlex.split(arguments))
            assert done.status == 0, done.err
            printed = " ".join(done.out.split())
            for passage in shown.split("..."):
                assert " ".join(passage.split()) in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(
    "module",
    sorted(
        ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
        for path in SOURCE.rglob("*.py")
        if ">>> " in path.read_text("utf-8")
    ),
)
def test_docstring_examples(module, scratch):
    results = doctest.testmod(import_module(module))
    assert results.attempted and not results.failed
