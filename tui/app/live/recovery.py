"""Keeps the text of an editor that was closed before the user could save it."""

import tempfile
from pathlib import Path

from .editing import Draft, free_path


def recover(draft: Draft, text: str) -> str:
    """Writes the text to a new file, beside the draft's if it can, and returns a message that says where."""
    for folder in (draft.free_name().parent, Path(tempfile.gettempdir())):
        try:
            return f"The unsaved edits are in {_write_new(folder, f'{draft.path.stem}-unsaved', text)}."
        except OSError:
            continue
    return f"The unsaved edits to {draft.path} could not be written anywhere. This is the text:\n{text}"


def _write_new(folder: Path, stem: str, text: str) -> Path:
    path = free_path(folder, stem, ".toml")
    with path.open("xb") as file:
        file.write(text.encode())
    return path
