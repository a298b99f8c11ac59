"""Finds the scenario files and stored results in a folder and below it, within limits that keep it quick."""

import os
from collections import deque
from contextlib import suppress
from itertools import islice
from pathlib import Path
from time import monotonic

from attrs import Factory, define

from coordtui.engine import InputError, registry
from coordtui.engine.scenario import built_in, environment_for, read_layer
from coordtui.plugins.storage.layout import MANIFEST, SHARDS

from .preferences import data_folder

MOST_FOUND, MOST_FOLDERS, MOST_NAMES, DEEPEST = 500, 2000, 20_000, 5
"""The limits on what is found, the folders that are read, the names that are read in each, and how deep they lie."""
SECONDS = 0.5
"""No further subfolder is read after this long."""
SKIPPED = ("node_modules", "site-packages", "__pycache__")


@define
class Found:
    scenarios: list[Path] = Factory(list)
    results: list[Path] = Factory(list)
    is_complete: bool = True
    """False if a limit ended the search."""


def search(top: Path) -> Found:
    """Reads the nearest folders first. Hidden ones, links and Python's environments are passed over."""
    found, waiting, deadline = Found(), deque([(top, 0)]), monotonic() + SECONDS
    suffixes = {".toml", ".gz", *(f".{plugin.name.lower()}" for plugin in registry.plugins("environment"))}
    listed_elsewhere = {data_folder(), *(path.absolute() for path in built_in().values())}
    for _ in range(MOST_FOLDERS):
        folder, depth = waiting.popleft()
        files, folders = _contents(folder)
        found.is_complete &= len(files) + len(folders) < MOST_NAMES
        if depth and MANIFEST in files and SHARDS in folders:
            found.results.append(folder)
        elif not depth or "pyvenv.cfg" not in files:
            for path in (folder / name for name in files if os.path.splitext(name)[1].lower() in suffixes):
                if len(found.scenarios) >= MOST_FOUND or (depth and monotonic() > deadline):
                    found.is_complete = False
                    break
                if path.absolute() not in listed_elsewhere and _is_scenario(path):
                    found.scenarios.append(path)
            below = (folder / name for name in folders[:MOST_FOLDERS] if depth < DEEPEST and name not in SKIPPED)
            waiting += ((path, depth + 1) for path in below if path.absolute() not in listed_elsewhere)
        if not waiting or (depth and monotonic() > deadline) or len(found.results) >= MOST_FOUND:
            break
    found.is_complete &= not waiting
    return found


def _contents(folder: Path) -> tuple[list[str], list[str]]:
    """Returns the names of a folder's files and of its subfolders. A link to results counts as a subfolder."""
    files, folders = [], []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in (entry for entry in islice(entries, MOST_NAMES) if not entry.name.startswith(".")):
            with suppress(OSError):
                if entry.is_file():
                    files.append(entry.name)
                elif entry.is_dir(follow_symlinks=False) or os.path.isfile(os.path.join(entry.path, MANIFEST)):
                    folders.append(entry.name)
    return sorted(files), sorted(folders)


def _is_scenario(path: Path) -> bool:
    """A file that cannot be read is listed, so that it can be mended. Some other tool's TOML is not."""
    if path.suffix.lower() != ".toml":
        return environment_for(path) is not None
    try:
        return bool({"agents", "extends", "environment"} & set(read_layer(path).document))
    except InputError:
        return True
