import shutil
import sys
from pathlib import Path

import pytest

from coordtui.engine import InputError
from coordtui.tui.app.live.external_editor import command_of, edit

NOTEPAD = r"C:\Program Files\Notepad++\notepad++.exe"
PROGRAMS = {NOTEPAD: NOTEPAD, "code": r"C:\Code\bin\code.cmd", "/my apps/ed": "/my apps/ed"}


@pytest.mark.parametrize(
    ("editor", "windows", "command"),
    [
        (NOTEPAD, True, [NOTEPAD]),
        (f"{NOTEPAD} -multiInst", True, [NOTEPAD, "-multiInst"]),
        (f'"{NOTEPAD}" -u "C:\\my rc\\"', True, [NOTEPAD, "-u", "C:\\my rc\\"]),
        (r"\\host\O'Neil\#vim.exe -n", True, [r"\\host\O'Neil\#vim.exe", "-n"]),
        ("code --wait", True, [r"C:\Code\bin\code.cmd", "--wait"]),
        (r"/my\ apps/ed -c 'set nu'", False, ["/my apps/ed", "-c", "set nu"]),
        ("/my apps/ed", False, ["/my apps/ed"]),
    ],
)
def test_an_editor_is_read_as_its_system_writes_it(editor, windows, command, monkeypatch):
    monkeypatch.setattr(shutil, "which", PROGRAMS.get)
    assert command_of(editor, windows=windows) == command


def test_the_editor_is_given_the_file(monkeypatch):
    monkeypatch.setenv("VISUAL", " ")
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" -c "import os, sys; os.remove(sys.argv[1])"')
    edit(Path("walk.toml"))
    assert not Path("walk.toml").exists()


@pytest.mark.parametrize("editor", ["no-such-editor", '"unclosed'])
def test_an_editor_that_does_not_start_is_named(editor, monkeypatch):
    monkeypatch.setenv("VISUAL", editor)
    with pytest.raises(InputError, match=f"{editor}.* did not start"):
        edit(Path("walk.toml"))
