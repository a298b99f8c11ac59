"""The signals that ask a process to end: SIGTERM, as from `kill` or a job scheduler, and SIGHUP, from a terminal."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
GRACE_SECONDS = 5.0


class Terminated(KeyboardInterrupt):
    """A signal asked the command to end. It unwinds as Ctrl-C does, so finished runs are stored."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.status = 128 + number


@contextmanager
def handling_termination(handle: Callable[[int], None]) -> Iterator[None]:
    """Calls `handle` with the number of each such signal. One that is ignored, as under `nohup`, stays ignored."""
    previous = {}
    if threading.current_thread() is threading.main_thread():  # no other may set a handler
        for number in SIGNALS:
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                previous[number] = signal.signal(number, lambda received, _: handle(received))
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def interrupt_once() -> Callable[[int], None]:
    """Returns a handler that raises `Terminated`, and then leaves a few seconds for the runs to be stored.

    A shell or `timeout` often sends its signal twice: to the process, and to its group.
    """
    deaf_until = 0.0

    def interrupt(number: int) -> None:
        nonlocal deaf_until
        if monotonic() >= deaf_until:
            deaf_until = monotonic() + GRACE_SECONDS
            raise Terminated(number)

    return interrupt
