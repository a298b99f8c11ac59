"""Results as tidy CSV, written a piece at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from ..files import atomically
from ..running.results import Results

TABLES = ("curves", "final", "summary")
_FORMULA = r"^([=@\t\r]|[+-].*[^0-9.e+-])"


def write_csv(results: Results, path: str | Path, table: str = "curves") -> None:
    """The tables are those of `Results.to_arrow`. A file that is there already is replaced only by a whole one."""
    with replacing(Path(path)) as file:
        stream_csv(results, file, table)


def stream_csv(results: Results, file: BinaryIO, table: str = "curves") -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    import pyarrow as pa
    from pyarrow import compute, csv

    from .tables import pieces

    def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
        return compute.replace_substring_regex(column, _FORMULA, r"'\1")

    texts = results.to_arrow("summary")  # it has every text that the longer tables have
    risky = [f.name for f in texts.schema if f.type == pa.string() and as_text(texts[f.name]) != texts[f.name]]
    tables = pieces(results, table)
    schema = next(tables).schema
    names = as_text(pa.array(schema.names)).to_pylist()
    with csv.CSVWriter(file, schema.empty_table().rename_columns(names).schema) as writer:
        for piece in tables:
            columns = [as_text(piece[name]) if name in risky else piece[name] for name in schema.names]
            writer.write_table(pa.table(columns, names))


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
