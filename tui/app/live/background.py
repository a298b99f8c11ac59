"""Threads for work that must not hold up the screen.

They are daemons, so that quitting does not wait for them, as it would for those of a `ThreadPoolExecutor`.
"""

from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from threading import Semaphore, Thread
from typing import Any, TypeVar

T = TypeVar("T")

_jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
_idle = Semaphore(0)
_unfinished: set[Future[Any]] = set()


def start(job: Callable[[], T]) -> Future[T]:
    """Starts a job at once, on an idle thread or a new one."""
    future: Future[T] = Future()
    _unfinished.add(future)
    future.add_done_callback(_unfinished.discard)
    _jobs.put((job, future))
    if not _idle.acquire(blocking=False):
        Thread(target=_serve, daemon=True).start()
    return future


def wait_for_all(seconds: float) -> bool:
    """Waits at most that long for every job to end, and returns whether they have."""
    return not wait(_unfinished.copy(), seconds).not_done


def _serve() -> None:
    while True:
        _do(*_jobs.get())
        _idle.release()


def _do(job: Callable[[], T], future: Future[T]) -> None:
    try:
        future.set_result(job())
    except Exception as error:
        future.set_exception(error)
    except SystemExit as error:  # a plugin cannot end the app
        future.set_exception(RuntimeError(f"a plugin asked to exit: {error}"))
