"""What there is to open: built-in scenarios, and the scenario files and stored results in a folder."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from attrs import frozen

from coordtui.engine import InputError
from coordtui.engine.scenario import built_in, environment_for, read_layer
from coordtui.plugins.storage.folder import is_results

MOST_ENTRIES = 500


@frozen
class LibraryEntry:
    kind: Literal["in this folder", "stored results", "built in"]
    name: str
    """As it would be typed on the command line."""


def entries(folder: Path) -> list[LibraryEntry]:
    found: list[LibraryEntry] = []
    with suppress(OSError):
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        found += [LibraryEntry("in this folder", str(path)) for path in paths if _is_scenario(path)][:MOST_ENTRIES]
        stored = (f"./{path}" if str(path) in built_in() else str(path) for path in paths if is_results(path))
        found += [LibraryEntry("stored results", name) for name in stored][:MOST_ENTRIES]
    return found + [LibraryEntry("built in", name) for name in sorted(built_in())]


def _is_scenario(path: Path) -> bool:
    """A file that cannot be read is listed, so that it can be mended. Some other tool's TOML is not."""
    if not path.is_file():
        return False
    if path.suffix.lower() != ".toml":
        return environment_for(path) is not None
    try:
        return bool({"agents", "extends", "environment"} & set(read_layer(path).document))
    except InputError:
        return True
