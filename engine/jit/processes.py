"""Compiles programs side by side. Numba holds a lock while it compiles, so other processes fill the disk cache.

They only save time. Whatever they cannot do, such as import a plugin that a script or a notebook defines, is left to
the process that asks for the kernel. They start from this module, so they never run the user's script.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from queue import SimpleQueue

from .. import registry
from ..codegen.program import program_of
from ..scenario.study import Cell
from . import cache
from .compiler import Compilation

MOST_PROCESSES = 8
"""Each takes about 300 MB."""


class CompilerProcesses:
    """Up to `count` other processes, which work through a queue of programs and end when it is empty."""

    def __init__(self, count: int) -> None:
        self._count = min(count, MOST_PROCESSES)
        self._queue: dict[str, tuple[Compilation, Cell]] = {}
        self._under_way: set[str] = set()
        self._changed = threading.Condition()
        self._closed = False
        self.processes: list[subprocess.Popen[bytes]] = []
        """Those that are at work."""

    def add(self, programs: Iterable[tuple[Compilation, Cell]]) -> None:
        """Puts the programs that another process can compile at the front of the queue, and starts processes."""
        if not (self._count and cache.is_writable()):
            return
        new = {each.key: (each, cell) for each, cell in programs if each.storable and not each.cached}
        with self._changed:
            self._queue = {key: job for key, job in (new | self._queue).items() if key not in self._under_way}
            with suppress(OSError):  # the system may refuse another process
                while not self._closed and self._queue and len(self.processes) < self._count:
                    self.processes.append(process := _start_process())
                    threading.Thread(target=self._feed, args=(process, self._take()), daemon=True).start()
            if not self.processes:
                self._queue.clear()

    def claim(self, key: str | None = None) -> Compilation | None:
        """Takes a program out of the queue, or else the first, for the caller to compile. None if it is not there."""
        with self._changed:
            job = self._queue.pop(key or next(iter(self._queue), ""), None)
        return job[0] if job else None

    def wait_for(self, key: str, seconds: float) -> bool:
        """Waits at most that long for a program to be neither queued nor under way, and returns whether it is so."""
        with self._changed:
            return self._changed.wait_for(lambda: key not in self._queue and key not in self._under_way, seconds)

    def close(self) -> None:
        """Ends the processes at once. What they leave half done is compiled again when it is needed."""
        with self._changed:
            self._closed, processes = True, self.processes[:]
            self._queue.clear()
        for process in processes:
            process.kill()
            process.wait()

    def _take(self) -> tuple[str, Cell] | None:
        """Moves the first program of the queue to those under way. The caller holds the lock."""
        if not self._queue:
            return None
        key = next(iter(self._queue))
        self._under_way.add(key)
        return key, self._queue.pop(key)[1]

    def _feed(self, process: subprocess.Popen[bytes], job: tuple[str, Cell] | None) -> None:
        """Hands programs to one process until there are no more. If it has died, each is over at once."""
        with suppress(OSError), process:
            while job:
                _compile_in(process, *job)
                with self._changed:
                    self._under_way.discard(job[0])
                    if not (job := self._take()):
                        self.processes.remove(process)
                    self._changed.notify_all()
            process.kill()


def _start_process() -> subprocess.Popen[bytes]:
    # -P: a file in the current folder must not stand in for a module.
    command, pipe = [sys.executable, "-P", "-m", __name__, *registry.registered_files()], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


def _compile_in(process: subprocess.Popen[bytes], key: str, cell: Cell) -> None:
    """Sends a cell to a process, and waits for its answer."""
    assert process.stdin
    assert process.stdout
    with suppress(Exception):  # a plugin may refuse to be pickled in any way
        pickle.dump((key, pickle.dumps(cell)), process.stdin)
        process.stdin.flush()
        process.stdout.readline()


def _serve(plugin_files: list[str]) -> None:
    """Compiles each cell that arrives on standard input, and answers with an empty line."""
    answers, jobs = os.dup(1), SimpleQueue[tuple[str, bytes]]()
    gc.set_threshold(10_000)  # most of what it imports lives to the end
    os.dup2(2, 1)  # a plugin's print is not an answer
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    for file in plugin_files:
        with suppress(registry.PluginError):
            registry.register_file(file)
    while True:
        key, pickled = jobs.get()
        with suppress(Exception):  # whoever asks for the kernel will find out why
            cell = pickle.loads(pickled)
            compilation = Compilation(program_of(cell), cell.scenario)
            if compilation.key == key:  # otherwise a plugin is not the same here
                compilation.kernel()
        os.write(answers, b"\n")


def _listen(jobs: SimpleQueue[tuple[str, bytes]]) -> None:
    """Passes on what the parent sends. However the parent ends, its pipe closes, and this process ends too."""
    try:
        with open(0, "rb") as requests:
            while True:
                jobs.put(pickle.load(requests))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve(sys.argv[1:])
