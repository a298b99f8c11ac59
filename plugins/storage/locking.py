"""Lets one process at a time write a folder of results."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import filelock

from coordtui.engine import InputError, shell_quote

from .layout import LOCK, LOCK_MARKER

_NO_LOCKS = {errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL}
"""The ways in which disks say that they have no `flock`."""
_MARKER_SECONDS = 0.5
"""filelock removes a dead process's marker on one try, and takes the lock on the next."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds the system's lock, which ends with its process, or else a marker file, which a kill leaves behind."""
    with ExitStack() as locks:
        try:
            has_locks = _take_system_lock(folder, locks)
            if not has_locks or os.path.lexists(folder / LOCK_MARKER):  # another machine may lack them
                _take_marker(folder, locks)
        except OSError as error:
            reason = error.strerror or error
            raise InputError(f"{folder} cannot be locked for writing: {reason}. Choose another folder.") from None
        yield


def _take_system_lock(folder: Path, locks: ExitStack) -> bool:
    """Takes the system's lock on the folder. Returns false if its disk has no locks."""
    try:
        # filelock's own fallback would mistake the lock file that another machine has left for a marker.
        locks.enter_context(filelock.FileLock(folder / LOCK, timeout=0, fallback_to_soft=False))
    except filelock.Timeout:
        raise InputError(f"another process is writing {folder}. Wait for it, or choose another folder.") from None
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        return False
    return True


def _take_marker(folder: Path, locks: ExitStack) -> None:
    marker = folder / LOCK_MARKER
    try:
        locks.enter_context(filelock.SoftFileLock(marker, timeout=_MARKER_SECONDS))
    except filelock.Timeout:
        raise InputError(
            f"{folder} is marked as being written, by a process that may be on another machine. Its disk has no "
            "locks, so the mark outlives a kill. If that process has ended, remove the mark and repeat this command: "
            f"{'del' if os.name == 'nt' else 'rm'} {shell_quote(marker)}"
        ) from None
