"""Runs the examples on each page, in order, in a scratch folder.

A `toml` or `python` block whose first line is `# NAME.toml` or `# NAME.py` is saved under that name. Other `python`
blocks are executed. Each line of a `sh` block that starts with `coordtui ` must succeed.

To try the examples of an earlier release, set COORDTUI_MANUAL to a folder that holds its README.md and docs/.
"""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from coordtui.engine import registry
from coordtui.tui.app.live.reference import sections_of
from coordtui.tui.cli import main

ROOT = Path(os.environ.get("COORDTUI_MANUAL") or Path(__file__).parents[1])
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
        named = re.match(r"# ([\w.-]+\.(?:toml|py))\n", text)
        if named or language in ("python", "sh"):
            yield language, named and named[1], text


@pytest.fixture
def fresh_start(tmp_path, monkeypatch, small_jobs_plainly):
    """An empty folder and no added plugins. The pages share this process, since starting Numba takes seconds."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_added", {})
    monkeypatch.setattr(registry, "_files", {})
    yield
    for saved in tmp_path.glob("*.py"):
        if getattr(sys.modules.get(saved.stem), "__file__", None) == str(saved):
            del sys.modules[saved.stem]


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_the_examples_run(page, fresh_start):
    names = {"__name__": "__main__"}
    for number, (language, name, text) in enumerate(examples(page)):
        if name:
            Path(name).write_text(text, encoding="utf-8")
        elif language == "python":
            Path(f"block{number}.py").write_text(text, encoding="utf-8")
            exec(compile(text, f"block{number}.py", "exec"), names)
        else:
            for line in text.replace("\\\n", " ").splitlines():
                if line.startswith("coordtui "):
                    assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    links = re.findall(
        r"\]\((?!https?:)([^)#]+)[^)]*\)",
        re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.S),
    )
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_to_a_section_finds_its_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text(encoding="utf-8"))
    missing = [
        f"{file}#{anchor}"
        for file, anchor in links
        if anchor not in [section.anchor for section in sections_of(Path(file).name or page.name)]
    ]
    assert missing == []
