"""Runs batches on a Dask cluster. Workers are sent all that they need, and send back runs, which are stored here."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from math import inf
from pathlib import Path
from time import monotonic
from typing import Any

from attrs import frozen

from coordtui.engine import Cell, InputError, Runs, Threads
from coordtui.engine.jit import Kernel
from coordtui.engine.running import Batch, Checkpoint
from coordtui.plugins.storage.fingerprints import Fingerprints

from .payload import Payload, pack, unpack

try:
    import dask.config
    import distributed
    from distributed.client import ClosedClientError
    from distributed.comm.core import CommClosedError
except ImportError:
    raise InputError('a scheduler needs Dask, which is an extra: pip install "coordtui[dask]".') from None

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 2.0
MOST_CELLS = 16
"""How many cells are kept ready on the cluster. The batches of several phases may be submitted in turn."""
_ANY_SIZE = {"distributed.admin.large-graph-warning-threshold": "1 PB"}
"""Files and checkpoints travel in tasks on purpose, so Dask's advice against that would only puzzle a user."""


@contextmanager
def connected(scheduler: Any, plain: bool, notify: Callable[[str], None]) -> Iterator["Cluster"]:
    """Yields the executor for a Dask client or a scheduler's address. A client that was given is left open."""
    if isinstance(scheduler, distributed.Client):
        with closing(Cluster(scheduler, plain, notify)) as cluster:
            yield cluster
        return
    if not (isinstance(scheduler, str) and scheduler.strip()):  # with no address, Dask would start a cluster
        raise InputError("a scheduler is a Dask client, or an address such as tcp://127.0.0.1:8786.")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {str(error).rstrip('.')}.") from None
    with client, closing(Cluster(client, plain, notify)) as cluster:
        yield cluster


class Cluster:
    """The `Executor` for a Dask cluster. Dask gives the batches of a worker that dies to another."""

    def __init__(self, client: distributed.Client, plain: bool, notify: Callable[[str], None]) -> None:
        self.stop, self.batch_seconds = threading.Event(), 1.0
        self.compiling_seconds = 0.0
        """Each worker compiles for itself, while others run."""
        self._client, self._plain, self._notify = client, plain, notify
        self._hashes, self._told = Fingerprints(), set[str]()
        self._threads, self._counted_at = 0, -inf
        self._payloads: dict[Cell, distributed.Future[Payload]] = {}
        """Those of the cells whose batches were submitted last, with the latest at the end."""
        self._under_way: set[distributed.Future[Any]] = set()

    @property
    def slots(self) -> int:
        if monotonic() - self._counted_at > RECOUNT_SECONDS:  # workers come and go
            with _failures_explained():
                self._threads, self._counted_at = sum(self._client.nthreads().values()), monotonic()
            if not self._threads:
                self._tell_once("The Dask cluster has no workers yet. Waiting for some.")
        return max(self._threads, 1)

    def submit(self, batch: Batch) -> Callable[[], Runs]:
        with _failures_explained(), dask.config.set(_ANY_SIZE):
            payload = self._payload_of(batch.cell)
            name = f"cell {payload.key}"  # Dask would replace the bare key with its task's result
            work = _Work(batch.runs, batch.inherits, batch.hands_on)
            future = self._client.submit(_compute, name, payload, work, self._plain, pure=False)
        self._under_way.add(future)
        return partial(self._wait_for, future)

    def _payload_of(self, cell: Cell) -> "distributed.Future[Payload]":
        """Returns the packed cell. It is a task, since Dask can repeat one but cannot bring back scattered data."""
        if (payload := self._payloads.pop(cell, None)) is None:
            payload = self._client.submit(_same, pack(cell, self._hashes), pure=False)
        # Other conditions and points of the sweep are over, and their files may be large.
        related = [(each, its) for each, its in self._payloads.items() if each.line[0] is cell.line[0]]
        self._payloads = dict([*related, (cell, payload)][-MOST_CELLS:])
        return payload

    def close(self) -> None:
        """Calls off the batches that nobody has waited for."""
        for future in self._under_way:
            future.release()

    def _wait_for(self, future: "distributed.Future[tuple[Runs, list[str]]]") -> Runs:
        with _failures_explained():
            runs, notes = future.result()
        self._under_way.remove(future)
        for note in notes:
            self._tell_once(note)
        return runs

    def _tell_once(self, note: str) -> None:
        if note not in self._told:
            self._told.add(note)
            self._notify(note)


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except distributed.KilledWorker:
        raise OSError("every Dask worker that tried a batch of runs died. They may need more memory.") from None
    except (CancelledError, ClosedClientError, CommClosedError):
        raise OSError("the Dask scheduler was lost, or called the work off.") from None


def _same(payload: Payload) -> Payload:
    return payload


@frozen
class _Work:
    """A `Batch` without its cell, which is sent only once."""

    runs: range
    inherits: dict[int, Checkpoint]
    hands_on: bool


_prepared: dict[str, tuple[Cell, Kernel | None, list[str]]] = {}
"""On a worker: the latest cells, unpacked and compiled, each with what the compiler had to say."""
_one_thread = threading.Lock()


def _compute(name: str, payload: Payload, work: _Work, plain: bool) -> tuple[Runs, list[str]]:
    """Computes a batch on a worker. Returns its runs, with any checkpoints, and notes for the user."""
    with _one_thread:
        if name not in _prepared:
            scratch, notes = Path(distributed.get_worker().local_directory) / "coordtui", list[str]()
            cell = unpack(payload, scratch)
            _prepared[name] = cell, Threads(plain=plain, notify=notes.append).kernel(cell), notes
            if len(_prepared) > MOST_CELLS:
                del _prepared[next(iter(_prepared))]
        cell, kernel, notes = _prepared[name]
    with nullcontext() if kernel else _one_thread:  # plain code may wrap objects with state
        runs = Threads(1).compute(Batch(cell, work.runs, work.inherits, work.hands_on), kernel)
    curves = {metric: runs.read_curves(metric) for metric in runs.final}  # a few arrays travel faster than many
    return runs.with_curves_from(curves.__getitem__), notes
