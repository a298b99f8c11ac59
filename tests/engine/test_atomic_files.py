import os
import subprocess
from pathlib import Path

import pytest

from coordtui.engine.files import atomically, shell_quote, user_path


def test_a_write_that_fails_leaves_the_older_file_and_no_draft(tmp_path):
    (path := tmp_path / "a").write_text("older")
    with pytest.raises(ZeroDivisionError), atomically(path) as file:
        file.write(b"half")
        raise ZeroDivisionError
    assert (path.read_text(), os.listdir(tmp_path)) == ("older", ["a"])


def test_a_link_stays_a_link_and_a_private_file_stays_private(tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    with atomically(link) as file:
        file.write(b"newer")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "newer", 0o600)


def test_a_tilde_is_the_home_folder_only_where_a_shell_would_say_so(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    names = ["~/res", "a/~", "~no-such-user/res"]
    assert [str(user_path(name)) for name in names] == ["/home/ada/res", "a/~", "~no-such-user/res"]


@pytest.mark.parametrize("name", ["my results", "$HOME", "it's", "a;b*"])
def test_a_shell_reads_a_quoted_name_back(name):
    assert subprocess.check_output(["sh", "-c", f"printf %s {shell_quote(name)}"], text=True) == name


def test_a_path_is_not_taken_for_an_option():
    assert (shell_quote(Path("-x")), shell_quote("--runs")) == ("./-x", "--runs")
