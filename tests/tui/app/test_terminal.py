"""The real app in a pseudo-terminal, ended in other ways than by its keys."""

import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

termios = pytest.importorskip("termios")

MAIN = "import signal, sys; signal.signal(signal.SIGHUP, signal.SIG_DFL); from coordtui.tui.cli import main"
LEAVE_ALTERNATE_SCREEN = b"\x1b[?1049l"


class Terminal:
    def __init__(self, before, environment):
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.slave, (24, 80))
        self.modes, self.output = termios.tcgetattr(self.slave), b""
        command = [sys.executable, "-c", f"{MAIN}; {before}; sys.exit(main())", "walk.toml", "--plain"]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        self.process = subprocess.Popen(command, env=os.environ | environment, start_new_session=True, **streams)

    def read_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.output[-2000:]
            if select.select([self.master], [], [], 0.05)[0]:
                self.output += os.read(self.master, 1 << 16)

    def press(self, keys, until):
        self.output = b""
        os.write(self.master, keys.encode())
        self.read_until(lambda: until.encode() in self.output)

    def edit(self):
        self.press("", until="trial")
        self.press("e", until="No errors")
        self.press("#", until="unsaved")

    def status(self):
        self.read_until(lambda: self.process.poll() is not None and not select.select([self.master], [], [], 0)[0])
        return self.process.returncode

    @property
    def restored(self):
        return termios.tcgetattr(self.slave) == self.modes and LEAVE_ALTERNATE_SCREEN in self.output

    def close(self):
        if self.master is not None:
            os.close(self.master)
            os.close(self.slave)
            self.master = None


@pytest.fixture
def start():
    started = []

    def start(before="pass", **environment):
        started.append(Terminal(before, environment))
        return started[-1]

    yield start
    for terminal in started:
        terminal.process.kill()
        terminal.process.wait()
        terminal.close()


@pytest.mark.parametrize(("number", "status"), [(15, 143), (1, 129)], ids=["SIGTERM", "SIGHUP"])
def test_a_signal_restores_the_terminal_and_keeps_the_edits_in_a_new_file(start, number, status):
    original, terminal = Path("walk.toml").read_text(encoding="utf-8"), start()
    Path("walk-unsaved.toml").write_text("earlier")
    terminal.edit()
    assert not terminal.restored
    terminal.process.send_signal(signal.Signals(number))
    assert terminal.status() == status
    assert terminal.restored
    assert b"The unsaved edits are in" in terminal.output and b"walk-unsaved-2.toml" in terminal.output
    texts = [Path(f"walk{end}.toml").read_text(encoding="utf-8") for end in ("", "-unsaved", "-unsaved-2")]
    assert texts == [original, "earlier", f"#{original}"]


def test_it_ends_when_its_terminal_goes_while_it_draws(start):
    """The terminal does not control the process, so no signal is sent."""
    terminal = start(PYTHONIOENCODING="ascii")
    terminal.press("", until="★")
    terminal.close()
    assert terminal.process.wait(60) == 129


def test_quitting_does_not_wait_for_a_plugin_that_is_stuck(start):
    stuck = "import pathlib, time; from coordtui.engine.running.threads import Threads; "
    terminal = start(stuck + "Threads.compute = lambda *_: (pathlib.Path('stuck').touch(), time.sleep(600))")
    terminal.read_until(Path("stuck").exists)
    terminal.press("q", until="")
    assert terminal.status() == 0
    assert terminal.restored


def test_edits_are_kept_when_the_terminal_goes(start):
    terminal = start()
    terminal.edit()
    terminal.close()
    assert terminal.process.wait(60) == 129
    assert Path("walk-unsaved.toml").read_text(encoding="utf-8").startswith("## A comment")


def test_a_fault_of_ours_keeps_the_edits_and_is_reported_as_ours(start):
    broken = "from coordtui.tui.app.screens.edit import Edit; Edit.action_to_error = lambda self: 1 / 0"
    terminal = start(broken, COORDTUI_DEBUG="")
    terminal.edit()
    terminal.press("\x07", until="This is a fault in coordtui, not in your input: ZeroDivisionError")
    assert terminal.status() == 1
    assert terminal.restored and b"Traceback" not in terminal.output
    assert Path("walk-unsaved.toml").exists()


@pytest.mark.parametrize("key", ["escape", "ctrl+q"])
def test_edits_that_the_user_gives_up_leave_no_file(drive, key):
    @drive()
    async def _(user):
        await user.until("trial")
        await user.press("e")
        await user.until("No errors")
        await user.press("#", key)
        await user.until("lose the edits?")
        await user.press("y")

    assert not list(Path().glob("*unsaved*"))
