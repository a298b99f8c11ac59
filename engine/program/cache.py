"""The folder of compiled programs. Each has a sub-folder named by its content, and any of them may be deleted."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

MAX_PROGRAMS = 400


def folder() -> Path:
    return Path(os.environ.get("COORDTUI_CACHE") or platformdirs.user_cache_dir("coordtui")) / "programs"


def has(key: str) -> bool:
    return os.path.exists(folder() / key / "ready")


def store(key: str, source: str) -> Path | None:
    """The source as a file, beside which Numba keeps the machine code. None if nothing can be written."""
    file = folder() / key / "program.py"
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=file.parent, delete=False) as draft:
                draft.write(source)
            os.replace(draft.name, file)
            _trim()
        os.utime(file.parent)
    except OSError:
        return None
    return file


def mark_ready(key: str) -> None:
    with suppress(OSError):
        (folder() / key / "ready").touch()


def discard(key: str) -> None:
    shutil.rmtree(folder() / key, ignore_errors=True)


def _trim() -> None:
    with suppress(OSError):  # another process may be trimming too
        for stale in sorted(folder().iterdir(), key=lambda path: -path.stat().st_mtime)[MAX_PROGRAMS:]:
            discard(stale.name)
