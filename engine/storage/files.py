"""Writes a file so that it is either whole or absent, whenever the process or the machine stops."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomically(path: Path, draft: Path | None = None) -> Iterator[BinaryIO]:
    """The `draft` must be on the same file system."""
    draft = draft or path.with_name(f".coordtui-{os.urandom(6).hex()}")
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
