"""The terminal that the app runs in, which may be closed under it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from io import TextIOWrapper

from ..streams import tolerate_any_text
from ..termination import Terminated, handling_termination

SIGHUP = 1  # Windows has no name for it


class Terminal:
    """Knows whether the app must end although the user has not quit."""

    def __init__(self) -> None:
        self._signals: list[int] = []

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Meanwhile a signal is only noted, so that the app can end in good order, and no write can fail."""
        original = sys.__stderr__
        with _Output(open(2, "wb", closefd=False), encoding="utf-8") as output:
            tolerate_any_text(output)
            sys.__stderr__ = output  # type: ignore[misc]  # where Textual draws
            try:
                with redirect_stderr(output), handling_termination(self._signals.append):
                    yield
            finally:
                sys.__stderr__ = original  # type: ignore[misc]

    def exit_status(self) -> int | None:
        """Returns the status with which the app must end, or None if it may go on."""
        if self._signals:
            return Terminated(self._signals[0]).status
        if not os.isatty(0):  # closed, and no signal came: it was ignored, or went to another process
            return Terminated(SIGHUP).status
        return None


class _Output(TextIOWrapper):
    """Drops what it cannot write. After an error Textual's writing thread would die, and the app wait for it."""

    def write(self, text: str) -> int:
        with suppress(OSError):
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            super().flush()

    def close(self) -> None:
        with suppress(OSError):
            super().close()
