"""Runs the examples on each page, in order, in a scratch folder.

A `toml` or `python` block whose first line is `# NAME.toml` or `# NAME.py` is saved under that name. Other `python`
blocks are executed. Each line of a `sh` block that starts with `coordtui ` must succeed.

To try the examples of an earlier release, set COORDTUI_MANUAL to a folder that holds its README.md and docs/.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from coordtui.tui.app.live.reference import sections_of

ROOT = Path(os.environ.get("COORDTUI_MANUAL") or Path(__file__).parents[1])
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DRIVER = """
import shlex, sys
from pathlib import Path
from coordtui.tui.cli import main

page = {"__name__": "__main__"}
for number, (language, name, text) in enumerate(BLOCKS):
    if name:
        Path(name).write_text(text, encoding="utf-8")
    elif language == "python":
        Path(f"block{number}.py").write_text(text, encoding="utf-8")
        exec(compile(text, f"block{number}.py", "exec"), page)
    else:
        for line in text.replace("\\\\\\n", " ").splitlines():
            if line.startswith("coordtui ") and main(shlex.split(line, comments=True)[1:]):
                sys.exit(f"failed: {line}")
"""


def examples(page):
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
        named = re.match(r"# ([\w.-]+\.(?:toml|py))\n", text)
        if named or language in ("python", "sh"):
            yield language, named and named[1], text


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    script, environment = f"BLOCKS = {list(examples(page))!r}{DRIVER}", os.environ | {"COORDTUI_COMPILE": ""}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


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
