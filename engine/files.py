"""Paths as people type them, and the one way in which a file is written."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def user_path(name: str | Path) -> Path:
    """Returns the path that a user means: a leading `~` is the home folder, even where no shell has expanded it."""
    return Path(os.path.expanduser(name))


def shell_quote(word: str | Path) -> str:
    """Returns a word as it must be written in a printed command, so that the command can be pasted into a shell."""
    text = str(word)
    if isinstance(word, Path) and text.startswith("-"):  # it would be taken for an option
        text = os.path.join(os.curdir, text)
    return subprocess.list2cmdline([text]) if os.name == "nt" else shlex.quote(text)


@contextmanager
def atomically(path: Path, draft: Path | None = None) -> Iterator[BinaryIO]:
    """Opens a file that takes the place of `path` only once it is whole, whenever the process or the machine stops.

    A link is written through, and a file that is replaced keeps its permissions. The bytes go first to `draft`,
    which must be on the same file system.
    """
    path = Path(os.path.realpath(path))
    draft = draft or path.with_name(f".coordtui-{os.urandom(6).hex()}")
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            with suppress(OSError):  # there is no older file, or the disk has no permissions
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
