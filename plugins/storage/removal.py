"""Measures and deletes a folder of results. Only the files that a writer makes are counted or touched."""

import os
from contextlib import suppress
from pathlib import Path

from .layout import LOCK, MANIFEST, SHARDS, is_draft
from .locking import locked


def stored_bytes(folder: Path) -> int:
    """Returns how much room the results in a folder take."""
    total = 0
    for path in _stored_files(folder):
        with suppress(OSError):  # a writer has just renamed it
            total += path.stat().st_size
    return total


def remove_results(folder: Path) -> None:
    """Deletes the results, and the folder if that empties it. Raises `InputError` if they are being written."""
    with locked(folder):
        for path in _stored_files(folder):
            path.unlink(missing_ok=True)
    (folder / LOCK).unlink(missing_ok=True)
    for emptied in (folder / SHARDS, folder):
        with suppress(OSError):
            emptied.rmdir()


def _stored_files(folder: Path) -> list[Path]:
    """Returns the manifest last, so that a folder that is half deleted is still known as one of results."""
    shards = [] if os.path.islink(folder / SHARDS) else list((folder / SHARDS).glob("*-*-*-*.parquet"))
    return [*shards, *(path for path in folder.glob(".*") if is_draft(path.name)), folder / MANIFEST]
