"""Compiles in another process, which fills the disk cache. In this one, Numba would hold up the screen."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from coordtui.engine import Cell, Threads, registry
from coordtui.engine.codegen import program_of
from coordtui.engine.jit import Compilation


class CompilerProcess:
    """The other process. It is started for the first cell that is not in the cache."""

    def __init__(self, plugins: Sequence[str] = ()) -> None:
        self._plugins, self._lock, self._closed = plugins, threading.Lock(), False
        self.process: subprocess.Popen[bytes] | None = None

    def prepare(self, cell: Cell) -> None:
        """Waits until the cell is in the cache. If that fails, whoever asks for its kernel will find out why."""
        if Compilation(program_of(cell), cell.scenario).cached:
            return
        with suppress(OSError, ValueError, pickle.PicklingError, AttributeError, TypeError):
            message = pickle.dumps(cell)
            if (process := self._started()) and process.stdin and process.stdout:
                process.stdin.write(message)
                process.stdin.flush()
                process.stdout.readline()

    def _started(self) -> subprocess.Popen[bytes] | None:
        with self._lock:
            if not (self.process or self._closed):
                # -P: a file in the current folder must not stand in for a module.
                command, pipe = [sys.executable, "-P", "-m", __name__, *self._plugins], subprocess.PIPE
                self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
            return self.process

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self.process:
                with suppress(OSError, ValueError), self.process:
                    self.process.kill()


def _serve(plugins: Sequence[str]) -> None:
    answers = os.dup(1)
    os.dup2(2, 1)  # a plugin's print is not an answer
    for file in plugins:
        registry.register_file(file)
    while True:
        Threads().kernel(pickle.load(sys.stdin.buffer))
        os.write(answers, b"\n")


if __name__ == "__main__":
    with suppress(EOFError):  # the app has gone
        _serve(sys.argv[1:])
