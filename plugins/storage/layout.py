"""The names of the files that make up a folder of results."""

import os
import re
from pathlib import Path

from coordtui.engine import shell_quote
from coordtui.engine.scenario import built_in

MANIFEST = "manifest.json"
SHARDS = "shards"
LOCK = ".lock"
"""It is locked by the system, and stays in place."""
LOCK_MARKER = ".lock-marker"
"""On a disk that has no locks, it exists while a process is writing."""


def is_results(path: str | Path) -> bool:
    """Returns whether a path is a folder of results."""
    return os.path.isfile(Path(path) / MANIFEST)


def draft_name() -> str:
    """Returns a name for a file until it is whole. Each writer has its own, since locks may not cross machines."""
    return f".draft-{os.urandom(6).hex()}"


def is_draft(name: str) -> bool:
    return bool(re.fullmatch(r"\.draft(-[0-9a-f]{12})?", name))


def is_temporary(name: str) -> bool:
    """Returns whether a file is one of the locks or drafts that a writer makes."""
    return name in (LOCK, LOCK_MARKER) or is_draft(name)


def is_part_of_results(path: Path) -> bool:
    """Returns whether a path is, or leads by links to, a folder's manifest or lock, or a place among its shards."""
    for spelling in (Path(os.path.abspath(path)), Path(os.path.realpath(path))):
        for place in (spelling, *spelling.parents):
            name = place.name.lower()  # some disks ignore case
            if (name in (MANIFEST, SHARDS) or is_temporary(name)) and is_results(place.parent):
                return True
    return False


def folder_argument(folder: Path) -> str:
    """Returns a folder's name as a command must be given it."""
    return f"./{folder}" if str(folder) in built_in() else shell_quote(folder)
