"""Output that is not UTF-8, as redirected output is on Windows."""

import io
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from coordtui.tui.cli import COMMANDS, main
from coordtui.tui.streams import tolerate_any_text

TITLE = "Café 虎 🐯"
SCENARIO = f'extends = "dec-tiger"\ntitle = "{TITLE}"\nexperiment = {{ runs = 2, trials = 4 }}\n[conditions."虎"]\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiger.toml").write_text(SCENARIO, encoding="utf-8")


@pytest.fixture
def call(monkeypatch):
    """Returns the exit status, and the bytes of standard output and standard error."""

    def call(command, encoding="ascii"):
        streams = [io.TextIOWrapper(io.BytesIO(), encoding, write_through=True) for _ in range(2)]
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", streams[0])
            patch.setattr(sys, "stderr", streams[1])
            status = 0
            with suppress(SystemExit):
                status = main(command.split())
        return status, *(stream.buffer.getvalue() for stream in streams)

    return call


@pytest.mark.parametrize(
    "command",
    [
        "--help",
        *(f"{name} --help" for name in COMMANDS),
        "list",
        "schema",
        "plugins show lenient",
        "check tiger.toml",
        "check tiger.toml --source",
        "run tiger.toml --plain",
        "replay tiger.toml --plain",
        "solve tiger.toml --set horizon=2",
    ],
)
def test_a_command_can_print_in_ascii(call, command):
    status, output, _ = call(command)
    assert status == 0 and output and output.isascii()


def test_a_stream_keeps_its_encoding_and_escapes_what_that_lacks(call):
    assert "Café \\u864e \\ud83d\\udc2f".encode("cp1252") in call("check tiger.toml", "cp1252")[1]
    status, _, error = call("check 虎.toml")
    assert status == 2 and b"\\u864e.toml" in error


def test_json_and_files_keep_every_character(call):
    assert json.loads(call("run tiger.toml --plain --json --out out")[1])["cells"][0]["condition"] == "虎"
    assert "虎" in call("export out")[1].decode("utf-8")


@pytest.mark.parametrize(("text", "written"), [("1 ± 2 → …", b"1 +- 2 -> ..."), ("caf\udce9.toml", b"caf\xe9.toml")])
def test_symbols_have_stand_ins_and_a_file_name_keeps_its_bytes(text, written):
    stream = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    tolerate_any_text(stream)
    stream.write(text)
    assert stream.buffer.getvalue() == written


def test_files_are_utf_8_whatever_the_locale_is():
    """Python is also told to fail wherever coordtui opens a text file without naming its encoding."""
    commands = ["run tiger.toml --plain --out out", "report out --out page", "new scenario s", "new plugin p"]
    script = f"""
import sys, warnings
warnings.filterwarnings("error", category=EncodingWarning, module="coordtui")
from coordtui.tui.cli import main
sys.exit(max(main(command.split()) for command in {commands!r}))
"""
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONWARNDEFAULTENCODING": "1"}
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | locale, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert TITLE in next(Path("page").glob("*.html")).read_text(encoding="utf-8")
