"""Results as tidy CSV, written a piece at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from ..running.results import Results
from .files import atomically

TABLES = ("curves", "final", "summary")


def write_csv(results: Results, path: str | Path, table: str = "curves") -> None:
    """The tables are those of `Results.to_arrow`. A file that is there already is replaced only by a whole one."""
    with replacing(Path(path)) as file:
        stream_csv(results, file, table)


def stream_csv(results: Results, file: BinaryIO, table: str = "curves") -> None:
    from pyarrow import csv

    from .tables import pieces

    tables = pieces(results, table)
    with csv.CSVWriter(file, next(tables).schema) as writer:
        for piece in tables:
            writer.write_table(piece)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that the user named, which may be a link, a pipe or a device."""
    try:
        special = path.exists() and not path.is_file()
        with path.open("wb") if special else atomically(path.resolve()) as file:
            yield file
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OSError(f"{path} cannot be written: {error.strerror or error}.") from None
