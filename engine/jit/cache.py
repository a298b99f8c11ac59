"""The folder of compiled programs. Each has a sub-folder named by its content, and any of them may be deleted."""

import os
import platform
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import platformdirs

from ..files import atomically

MAX_PROGRAMS = 400


def folder() -> Path:
    return Path(os.environ.get("COORDTUI_CACHE") or platformdirs.user_cache_dir("coordtui")) / "programs"


def has(key: str) -> bool:
    """Whether this machine has used the program before, and so is likely to find it compiled for its processor."""
    return os.path.exists(_ready_mark(key))


def is_writable() -> bool:
    """Whether programs can be kept. It makes the folder if need be."""
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
    return os.access(folder(), os.W_OK)


def store(key: str, source: str, processor: str) -> Path | None:
    """Returns the source as a file, beside which Numba keeps the machine code, or None if nothing can be written.

    Each processor has a file of its own. Numba numbers the variants of one file as they come, without a lock, so two
    that were compiled at once could be swapped.
    """
    file = folder() / key / f"program_{_short_hash(processor)}.py"
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            with atomically(file) as draft:
                draft.write(source.encode())
            _trim()
        os.utime(file.parent)
    except OSError:
        return None
    return file


def mark_ready(key: str) -> None:
    with suppress(OSError):
        _ready_mark(key).touch()


def discard(key: str) -> None:
    shutil.rmtree(folder() / key, ignore_errors=True)


def _ready_mark(key: str) -> Path:
    """Returns a file that is named after the machine, since naming the processor would mean importing Numba."""
    return folder() / key / f"ready_{_short_hash(platform.node())}"


def _short_hash(text: str) -> str:
    return sha256(ascii(text).encode()).hexdigest()[:16]


def _trim() -> None:
    with suppress(OSError):  # another process may be trimming too
        for stale in sorted(folder().iterdir(), key=lambda path: -path.stat().st_mtime)[MAX_PROGRAMS:]:
            discard(stale.name)
