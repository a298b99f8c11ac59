"""Threads for work that must not hold up the screen.

They are daemons, so that quitting does not wait for them, as it would for those of a `ThreadPoolExecutor`.
"""

from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Semaphore, Thread
from typing import Any, TypeVar

T = TypeVar("T")

_jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
_idle = Semaphore(0)


def start(job: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    _jobs.put((job, future))
    if not _idle.acquire(blocking=False):
        Thread(target=_serve, daemon=True).start()
    return future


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
