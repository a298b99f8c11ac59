"""Keeps the text of an editor that was closed before the user could save it."""

import tempfile
from itertools import count
from pathlib import Path

from .editing import Draft


def recover(draft: Draft, text: str) -> str:
    """Writes the text to a new file, beside the draft's if it can, and returns a message that says where."""
    for folder in (draft.free_name().parent, Path(tempfile.gettempdir())):
        try:
            return f"The unsaved edits are in {_write_new(folder, f'{draft.path.stem}-unsaved', text)}."
        except OSError:
            continue
    return f"The unsaved edits to {draft.path} could not be written anywhere. This is the text:\n{text}"


def _write_new(folder: Path, stem: str, text: str) -> Path:
    path, numbers = folder / f"{stem}.toml", count(2)
    while True:
        try:
            with path.open("xb") as file:
                file.write(text.encode())
            return path
        except FileExistsError:
            path = folder / f"{stem}-{next(numbers)}.toml"
