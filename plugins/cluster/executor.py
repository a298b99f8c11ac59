"""Runs batches on a Dask cluster. Workers are sent all that they need, and send back runs, which are stored here."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext
from pathlib import Path
from time import monotonic
from typing import Any

from coordtui.engine.running.pacing import Pace

from coordtui.engine.codegen.program import Program, program_of
from coordtui.engine.errors import InputError
from coordtui.engine.jit.compiler import Kernel
from coordtui.engine.running.runs import Block
from coordtui.engine.running.threads import Batch, Workers
from coordtui.engine.scenario.study import Cell
from coordtui.plugins.storage.fingerprints import Fingerprints

from .payload import Payload, pack, unpack

try:
    import distributed
    from distributed.client import ClosedClientError
    from distributed.comm.core import CommClosedError
except ImportError:
    raise InputError('a scheduler needs Dask, which is an extra: pip install "coordtui[dask]".') from None

BATCH_SECONDS = 1.0
CONNECT_SECONDS = 10
RECOUNT_SECONDS = 2.0
_AHEAD = 4
"""Batches in flight for each thread of the cluster. Their runs wait there, so memory here stays level."""


@contextmanager
def connected(scheduler: Any, plain: bool, notify: Callable[[str], None]) -> Iterator["Cluster"]:
    """A client that was given is left open."""
    if isinstance(scheduler, distributed.Client):
        yield Cluster(scheduler, plain, notify)
        return
    if not (isinstance(scheduler, str) and scheduler.strip()):  # with no address, Dask would start a cluster
        raise InputError("a scheduler is a Dask client, or an address such as tcp://127.0.0.1:8786.")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {str(error).rstrip('.')}.") from None
    with client:
        yield Cluster(client, plain, notify)


class Cluster:
    compiling_seconds = 0.0
    """Each worker compiles for itself, while others run."""

    def __init__(self, client: distributed.Client, plain: bool, notify: Callable[[str], None]) -> None:
        self._client, self._plain, self._notify = client, plain, notify
        self._told: set[str] = set()

    def blocks(self, wanted: Iterable[tuple[Cell, range]]) -> Generator[tuple[Cell, Block], None, None]:
        """In order. Dask gives the batches of a worker that dies to another."""
        pace, hashes, counted = Pace(1, BATCH_SECONDS), Fingerprints(), -RECOUNT_SECONDS
        waiting: deque[tuple[Cell, distributed.Future[Any]]] = deque()
        cell, payload, token = None, None, ""
        try:
            for batch in pace.batches(wanted):
                if monotonic() - counted > RECOUNT_SECONDS:  # workers come and go
                    pace.workers, counted = self._threads(), monotonic()
                if batch.program.cell is not cell:
                    cell, token = batch.program.cell, os.urandom(16).hex()
                    # A task, since Dask can repeat a task but cannot bring back scattered data that was lost.
                    payload = self._client.submit(_same, pack(cell, hashes), key=f"payload-{token}")
                key = f"runs-{token}-{batch.runs.start}"
                waiting.append((cell, self._client.submit(_work, token, payload, batch.runs, self._plain, key=key)))
                while len(waiting) > _AHEAD * pace.workers:
                    yield self._collect(*waiting.popleft(), pace)
            while waiting:
                yield self._collect(*waiting.popleft(), pace)
        except distributed.KilledWorker:
            raise OSError("every Dask worker that tried a batch of runs died. They may need more memory.") from None
        except (CancelledError, ClosedClientError, CommClosedError):
            raise OSError("the Dask scheduler was lost, or called the work off.") from None
        finally:
            for _, future in waiting:
                future.release()

    def _threads(self) -> int:
        threads = sum(self._client.nthreads().values())
        if not threads:
            self._tell("The Dask cluster has no workers yet. Waiting for some.")
        return max(threads, 1)

    def _collect(self, cell: Cell, future: "distributed.Future[Any]", pace: Pace) -> tuple[Cell, Block]:
        block, notes = future.result()
        for note in notes:
            self._tell(note)
        pace.finished(cell, len(block.runs))
        return cell, block

    def _tell(self, note: str) -> None:
        if note not in self._told:
            self._told.add(note)
            self._notify(note)


def _same(payload: Payload) -> Payload:
    return payload


_MOST_PREPARED = 16
_prepared: dict[str, tuple[Program, Kernel | None, list[str]]] = {}
_alone = threading.Lock()


def _work(token: str, payload: Payload, runs: range, plain: bool) -> tuple[Block, list[str]]:
    """On a worker."""
    with _alone:
        if token not in _prepared:
            scratch, notes = Path(distributed.get_worker().local_directory) / "coordtui", list[str]()
            program = program_of(unpack(payload, scratch))
            _prepared[token] = program, Workers(plain=plain, notify=notes.append).kernel(program), notes
            if len(_prepared) > _MOST_PREPARED:
                del _prepared[next(iter(_prepared))]
        program, kernel, notes = _prepared[token]
    with nullcontext() if kernel else _alone:  # plain code may wrap objects with state
        return Block.of(Workers(1).work(Batch(program, runs), kernel)), notes
