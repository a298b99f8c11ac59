"""The user's data folder, and what the app remembers there about how it was left."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import platformdirs
from attrs import Factory, asdict, define

from coordtui.engine import InputError, atomically, user_path
from coordtui.engine.scenario import Reader

T = TypeVar("T")


def data_folder() -> Path:
    return user_path(os.environ.get("COORDTUI_DATA") or platformdirs.user_data_dir("coordtui")).absolute()


def read_record(kind: type[T], path: Path) -> T | None:
    """Returns the attrs record in a JSON file, or None if the file is missing or damaged."""
    try:
        reader = Reader(lambda text, *_: float(text), lambda _: Path())
        record: T = reader.value(kind, json.loads(path.read_bytes()), ())
    except (OSError, ValueError, RecursionError, InputError):
        return None
    return record


def write_record(record: Any, path: Path) -> None:
    """Writes an attrs record as JSON, if the disk allows it. No result depends on one."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomically(path) as file:
            file.write(json.dumps(asdict(record), indent=1).encode())


@define
class Preferences:
    theme: str = "dark"
    place: str = ""
    """The key of the library's row that the cursor was on."""
    unfolded: list[str] = Factory(list)
    """The keys of the library's rows that were unfolded."""

    @classmethod
    def read(cls) -> "Preferences":
        return read_record(cls, data_folder() / "preferences.json") or cls()

    def write(self) -> None:
        write_record(self, data_folder() / "preferences.json")
