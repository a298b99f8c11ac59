"""A command without the app, ended by a signal."""

import signal
import subprocess
import sys

import pytest

from coordtui.plugins.storage.folder import open_results
from coordtui.tui.termination import Terminated, handling_termination, interrupt_once

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

# The signal comes when three runs have finished, sooner than they would be stored by themselves.
SCRIPT = """
import contextlib, signal, sys
from coordtui.tui import cli
from coordtui.tui.commands import printing

number = int(sys.argv[1])
signal.signal(number, signal.SIG_DFL)

def progress(done, total):
    if done >= 3:
        print(done, flush=True)
        signal.raise_signal(number)

printing.progress_bar = lambda label: contextlib.nullcontext(progress)
sys.exit(cli.main("run dec-tiger --plain --runs 100000 --trials 4 --out out".split()))
"""


@pytest.mark.parametrize(("number", "status"), [(15, 143), (1, 129)], ids=["SIGTERM", "SIGHUP"])
def test_every_finished_run_is_stored(number, status, tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT, str(number)], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status
    assert "The same command goes on" in done.stderr and "Traceback" not in done.stderr
    assert open_results(tmp_path / "out", notify=print).cells[0].runs == int(done.stdout)


def test_a_repeated_signal_does_not_interrupt_the_storing():
    before = signal.getsignal(signal.SIGTERM)
    with handling_termination(interrupt_once()):
        with pytest.raises(Terminated):
            signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGTERM)
    assert signal.getsignal(signal.SIGTERM) == before


def test_nohup_is_respected():
    before, received = signal.signal(signal.SIGHUP, signal.SIG_IGN), []
    try:
        with handling_termination(received.append):
            signal.raise_signal(signal.SIGHUP)
            signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGHUP, before)
    assert received == [signal.SIGTERM]
