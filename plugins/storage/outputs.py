"""The one rule for everything that writes a file that a user names.

It never replaces a file that was read to make it, a part of a folder of results, or a file of another kind.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from coordtui.engine import InputError, atomically

from .layout import is_part_of_results

_SIGNATURES = {".csv": b'"cell","condition"', ".dpomdp": b"# Written by coordtui.", ".npz": b"PK"}
"""How our own files begin, so that one can be written again even if its name has no suffix."""


def check_outside_results(path: Path) -> None:
    """Raises `InputError` if a new file or folder at `path` would be part of a folder of results."""
    if is_part_of_results(path):
        raise InputError(f"{path} is part of the results in its folder. Choose another name.")


def check_output(path: Path, suffix: str, inputs: Iterable[Path] = ()) -> None:
    """Raises `InputError` unless a file of the kind that `suffix` stands for may be written at `path`."""
    check_outside_results(path)
    if not os.path.isfile(path):
        return
    advice = "so it is left as it is. Choose another name."
    if any(os.path.isfile(each) and os.path.samefile(each, path) for each in inputs):
        raise InputError(f"{path} is the scenario itself or a file that it reads, {advice}")
    if not _is_of_kind(path.resolve(), suffix):
        raise InputError(f"{path} exists and is not a {suffix} file, {advice}")


def _is_of_kind(path: Path, suffix: str) -> bool:
    if path.suffix.lower() == suffix:
        return True
    try:
        with path.open("rb") as file:
            beginning = file.read(64)
    except OSError:
        return False
    return not beginning or (suffix in _SIGNATURES and beginning.startswith(_SIGNATURES[suffix]))


def check_report_folder(folder: Path) -> None:
    """Raises `InputError` unless the page and the figures of a report may be written in a folder."""
    for path in (folder / "report.html", *folder.glob("figures/[0-9][0-9]*-*.*")):
        if path.suffix in (".html", ".svg", ".pdf"):
            check_output(path, path.suffix)
    check_outside_results(folder / "figures")


@contextmanager
def open_output(path: Path, suffix: str, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """Opens a file that `check_output` allows, to be written whole or not at all. It may be a pipe or a device."""
    check_output(path, suffix, inputs)
    try:
        is_special = path.exists() and not path.is_file()
        with path.open("wb") if is_special else atomically(path) as file:
            yield file
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OSError(f"{path} cannot be written: {error.strerror or error}.") from None
